// Package inputlog names the log of the files that a report has read. Package textio writes the log. The
// name is apart so that a notebook's cell can tell that it runs in a report without linking the readers.
package inputlog

// Env is the environment variable that names the input log. While it is set, this process
// and its children append every input file that they open to the log. A report reads the log to
// learn which files a notebook's cells have read.
const Env = "GPUKIT_INPUT_LOG"
