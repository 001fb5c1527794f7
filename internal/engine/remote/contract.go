package remote

import (
	"fmt"

	"github.com/gpukit-go/gpukit/internal/version"
	"github.com/gpukit-go/gpukit/kernels"
)

// firstSchemas are those of the first release, whose handshake carries none.
// They record what its programs and workers do, and so never change.
var firstSchemas = map[string]string{
	"activate.run":      "66e41fcb67a8a086",
	"align.compare":     "988f0f95bedcc2c6",
	"align.keep":        "97c019c7f4311359",
	"align.lambda":      "fc95caf8b743efee",
	"align.pairs":       "fc95caf8b743efee",
	"align.transitions": "fc95caf8b743efee",
	"custom.launch":     "64f5a27aa276f034",
	"gemm.argmax":       "aa25d64453b3ad73",
	"gemm.braycurtis":   "aa25d64453b3ad73",
	"gemm.gather":       "b756b29244c57d62",
	"gemm.multiply":     "aa25d64453b3ad73",
	"reduce.argmax":     "efcc2e5abaa9dc79",
	"reduce.summarize":  "efcc2e5abaa9dc79",
}

// A contract is the outcome of the handshake. It holds the reason for refusing
// each of this process's operations that the other process lacks, or defines
// differently. All other operations still run.
type contract map[string]error

// newContract compares this process's schemas with those of the other process,
// which the messages call other.
func newContract(theirs map[string]string, other string) contract {
	if theirs == nil {
		theirs = firstSchemas
	}
	advice := fmt.Sprintf("use one release of gpukit for both (this is %s)", version.String())
	c := contract{}
	for op, ours := range kernels.Schemas() {
		switch theirs[op] {
		case ours:
		case "":
			c[op] = kernels.Unsupported("the %s does not have the operation %s; %s", other, op, advice)
		default:
			c[op] = kernels.Unsupported("the %s has another version of the operation %s; %s", other, op, advice)
		}
	}
	return c
}
