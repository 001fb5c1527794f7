package devtest

import (
	"os"

	"github.com/gpukit-go/gpukit/gpukit/sample"
)

// SimulatedFolder writes reads into a new temporary folder, which done removes.
// Examples use it so that their own text deletes nothing: readers copy them, and
// put in paths of their own.
func SimulatedFolder(community *sample.Community, samples, reads int) (dir string, done func()) {
	dir = Must(os.MkdirTemp("", "gpukit-reads-"))
	if err := community.WriteFolder(dir, samples, reads); err != nil {
		panic(err)
	}
	return dir, func() { _ = os.RemoveAll(dir) }
}
