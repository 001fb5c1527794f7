//go:build !unix

package peak

import "os"

// Bytes returns 0: this system does not say.
func Bytes(*os.ProcessState) int64 { return 0 }
