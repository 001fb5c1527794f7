// Package source embeds the library and the example notebooks, so that an
// installed gpukit command needs no checkout to compile a notebook's cells. Only
// that command imports it; the library is in the folder gpukit.
package source

import "embed"

// Files holds what cells may import, and the examples.
//
//go:embed go.mod go.sum LICENSE gpukit kernels internal notebooks/*.ipynb
var Files embed.FS
