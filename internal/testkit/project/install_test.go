//go:build full

package project

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// Both ways install the last commit, whose clone is then moved away.
func TestInstalledCommandNeedsNoCheckout(t *testing.T) {
	work := t.TempDir()
	clone, moved := filepath.Join(work, "clone"), filepath.Join(work, "moved")
	run(t, work, nil, "git", "clone", "-q", "file://"+devtest.Must(filepath.Abs(root)), clone)
	run(t, clone, []string{"GOBIN=" + filepath.Join(work, "gobin")}, "go", "install", "./cmd/gpukit")
	run(t, clone, []string{"VERSION=v9.9.9", "DIST=" + work, "TARGETS=" + runtime.GOOS + "/" + runtime.GOARCH}, "make", "dist")
	unpacked := filepath.Join(work, "unpacked")
	run(t, work, nil, "sh", "-ec", `mkdir unpacked; tar -xzf gpukit-v9.9.9-*.tar.gz -C unpacked --strip-components 1`)
	notebook := devtest.Must(os.ReadFile(filepath.Join(clone, "notebooks", "tour.ipynb")))
	if err := os.Rename(clone, moved); err != nil {
		t.Fatal(err)
	}

	if got := run(t, work, nil, filepath.Join(unpacked, "gpukit"), "--version"); !strings.Contains(got, "v9.9.9") {
		t.Errorf("the archive's version is %q", got)
	}
	run(t, unpacked, nil, "bash", "-n", "completions/gpukit.bash")
	for _, bin := range []string{unpacked, filepath.Join(work, "gobin")} {
		dir, gpukit := t.TempDir(), filepath.Join(bin, "gpukit")
		run(t, dir, nil, gpukit, "demo", "--out", "demo")
		if got := run(t, dir, nil, "sh", "-c", `echo 'use("webgpu"); print(gemm(tensor([[6]]), tensor([[7]])).tolist())' | "$0" repl`, gpukit); !strings.Contains(got, "42") {
			t.Errorf("the REPL printed %q", got)
		}
		write(t, dir, "tour.ipynb", notebook)
		run(t, dir, nil, gpukit, "report", "tour.ipynb", "--out", "tour")
		for _, page := range []string{"demo/report.html", "tour/report.html"} {
			if !strings.Contains(string(devtest.Must(os.ReadFile(filepath.Join(dir, page)))), "data-plot") {
				t.Errorf("%s of %s has no chart", page, gpukit)
			}
		}
	}
	runGoSnippet(t, moved)
}
