// Package project tests the repository as a whole: its layers, its README and
// its installation.
package project

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

const (
	module = "github.com/gpukit-go/gpukit"
	root   = "../../.."
)

// run returns the output of a command that must succeed. env adds variables.
func run(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// layers runs from the bottom up. A package belongs to its longest prefix here,
// and depends on nothing in a later layer. Every package must be placed.
var layers = [][]string{
	{"internal/progress", "internal/sparse", "internal/hostslice", "internal/version", "internal/text", "internal/addresses", "internal/snapshot", "internal/cellsource", "internal/primer"},
	{"internal/files"},
	{"internal/simulate", "internal/numpyprocess", "kernels", "internal/compiler"},
	{"internal/driver"},
	{"internal/engine"},
	{"internal/engine/remote"},
	{"internal/engine/device"},
	{"gpukit"},
	{"gpukit/array", "internal/alignlaunch"},
	{"gpukit/amplicon", "gpukit/taxonomy", "gpukit/diversity", "gpukit/neat", "gpukit/sample", "gpukit/matrix"},
	{"internal/option", "internal/study", "internal/workload"},
	{"gpukit/compare"},
	{"gpukit/kernel"},
	{"gpukit/chart", "internal/workload/tune"},
	{"internal/report", "internal/notebook", "internal/study/summary"},
	{"gpukit/nb", "internal/notebook/carry/library", "gpukit/study"},
	{"internal/python"},
	{"repl"},
	{"internal/report/publish", "internal/notebook/shellkernel"},
	{module, "cmd", "tools", "internal/testkit"},
}

func layerOf(pkg string) int {
	pkg = strings.TrimPrefix(pkg, module+"/")
	layer, longest := -1, 0
	for i, prefixes := range layers {
		for _, p := range prefixes {
			if (pkg == p || strings.HasPrefix(pkg, p+"/")) && len(p) > longest {
				layer, longest = i, len(p)
			}
		}
	}
	return layer
}

func TestImportsPointDown(t *testing.T) {
	list := run(t, root, nil, "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
	edges := 0
	for line := range strings.Lines(list) {
		pkgs := strings.Fields(line)
		layer := layerOf(pkgs[0])
		if layer < 0 {
			t.Errorf("%s is in no layer", pkgs[0])
		}
		for _, imported := range pkgs[1:] {
			if !strings.HasPrefix(imported, module) {
				continue
			}
			edges++
			if layerOf(imported) > layer {
				t.Errorf("%s depends on %s, which is above it", pkgs[0], imported)
			}
			if imported == module && !strings.HasPrefix(pkgs[0], module+"/cmd/") {
				t.Errorf("%s imports the embedded source, which is for the command alone", pkgs[0])
			}
		}
	}
	if edges == 0 {
		t.Errorf("no imports were found in:\n%s", list)
	}
}

func TestEveryFolderIsDescribed(t *testing.T) {
	page := string(devtest.Must(os.ReadFile(root + "/docs/architecture.md")))
	list := run(t, root, nil, "go", "list", "-tags", "cuda", "./internal/...", "./gpukit/...", "./kernels/...")
	var folders []string
	for _, row := range regexp.MustCompile("(?m)^\\| `((?:internal|gpukit|kernels)[a-z/]*)` \\|").FindAllStringSubmatch(page, -1) {
		folders = append(folders, module+"/"+row[1])
	}
	for _, pkg := range strings.Fields(list) {
		if !slices.Contains(folders, pkg) {
			t.Errorf("docs/architecture.md has no row for %s", pkg)
		}
	}
	for _, folder := range folders {
		if !slices.Contains(strings.Fields(list), folder) {
			t.Errorf("docs/architecture.md describes %s, which is no package", folder)
		}
	}
}

func TestOnlyDriversLinkCgo(t *testing.T) {
	list := run(t, root, []string{"CGO_ENABLED=1"}, "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./gpukit/...")
	for line := range strings.Lines(list) {
		pkgs := strings.Fields(line)
		links := slices.Contains(pkgs, "github.com/cogentcore/webgpu/wgpu")
		if links != (pkgs[0] == module+"/gpukit/webgpu") {
			t.Errorf("%s links the WebGPU library: %v", pkgs[0], links)
		}
	}
}
