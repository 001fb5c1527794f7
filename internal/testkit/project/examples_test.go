package project

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// destructive matches code that deletes a path, or writes reads or a reference
// over a path whose variable is not plainly a fresh temporary folder.
var destructive = regexp.MustCompile(`os\.(Remove|RemoveAll|Truncate|Create|WriteFile|Rename)\(|\brm +-|rmtree|unlink\(|` +
	`Write(Folder|Reference)\((filepath\.Join\()?(dir|folder|path|reads|data|input|reference)\b`)

// Readers copy an example and point its paths at their own data.
func TestExamplesDestroyNothing(t *testing.T) {
	for _, code := range []string{"defer os.RemoveAll(dir)", "rm -r reads", "c.WriteFolder(dir, 1, 9)"} {
		if !destructive.MatchString(code) {
			t.Errorf("%q passes for harmless", code)
		}
	}
	for _, pattern := range []string{"README.md", "docs/*.md", "notebooks/*.ipynb", "*/*example_test.go", "gpukit/*/*example_test.go"} {
		paths := devtest.Must(filepath.Glob(filepath.Join(root, pattern)))
		if paths == nil {
			t.Errorf("no file matches %s", pattern)
		}
		for _, path := range paths {
			if code := destructive.Find(devtest.Must(os.ReadFile(path))); code != nil {
				t.Errorf("%s holds %q, which could destroy a reader's files", path, code)
			}
		}
	}
}
