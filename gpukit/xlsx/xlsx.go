// Package xlsx lets every function that reads a table read an Excel workbook too:
//
//	import _ "github.com/gpukit-go/gpukit/gpukit/xlsx"
//
// The first sheet with any cells is read. A path such as "book.xlsx#Counts" names
// another. The import is separate because the workbook library is large, and would
// slow the linking of every notebook cell. The command and the REPL include it.
package xlsx

import _ "github.com/gpukit-go/gpukit/internal/files/workbook" // registers itself
