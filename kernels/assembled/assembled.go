//go:build cuda

// Package assembled holds the built-in CUDA kernels as machine code for common
// cards, which spares the driver seconds of compiling at their first use.
package assembled

import (
	"crypto/sha256"
	"embed"
	"fmt"
)

// The make targets that build with CUDA fill this folder. A build that leaves it
// empty works all the same, from the PTX.
//
//go:embed cubins
var cubins embed.FS

// Capabilities are those of the cards to assemble for, as 10·major + minor:
// Turing; Ampere and Ada; Hopper; and Blackwell's two kinds.
var Capabilities = []int{75, 80, 90, 100, 120}

// Name returns the file for a PTX text. It holds a hash, so that code assembled
// from an older text is never found.
func Name(ptx string, capability int) string {
	return fmt.Sprintf("cubins/%.8x.sm_%d.cubin", sha256.Sum256([]byte(ptx)), capability)
}

// For returns machine code that a card can run, or nil. Code runs on later cards
// of the same major version.
func For(ptx string, capability int) []byte {
	for _, c := range Capabilities {
		if c/10 == capability/10 && c <= capability {
			code, _ := cubins.ReadFile(Name(ptx, c))
			return code
		}
	}
	return nil
}
