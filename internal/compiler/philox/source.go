// Package philox is the random number generator of Go kernels. The Go compiler builds random.go for plain
// Go, and package gofrontend lowers the same text for the devices, so it may use only what a kernel may.
package philox

import _ "embed"

// Source is the text of random.go.
//
//go:embed random.go
var Source string
