//go:build full

package project

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit/sample"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

const archiveScript = `
print(gemm(tensor([[6]]), tensor([[7]])).tolist())
t = table(name=["é"], n=[1])
t.save("t.tsv")
print(read_table("t.tsv").name, len(denoise(simulate().reads(300)).table) > 3)
`

// The archives for macOS can only be built here. The others are run, and must
// write the table that this system's command does.
func TestArchivesForOtherSystems(t *testing.T) {
	for _, tool := range []string{"wine", "qemu-aarch64", "aarch64-linux-gnu-gcc", "x86_64-w64-mingw32-gcc", "unzip"} {
		if _, err := exec.LookPath(tool); err != nil {
			devtest.Missing(t, "%v", err)
		}
	}
	work := t.TempDir()
	made := run(t, root, []string{"VERSION=v9", "DIST=" + work}, "bash", "tools/dist.sh")
	for _, line := range []string{
		"linux-amd64.tar.gz: cpu, webgpu and cuda", "linux-arm64.tar.gz: cpu, webgpu and cuda", "windows-amd64.zip: cpu and webgpu",
		"darwin-arm64-cpu.tar.gz: cpu only", "darwin-amd64-cpu.tar.gz: cpu only",
	} {
		if !strings.Contains(made, line) {
			t.Fatalf("want %q in:\n%s", line, made)
		}
	}
	run(t, work, nil, "sh", "-ec", `for a in *linux*.tar.gz; do tar -xzf "$a"; done; unzip -q *.zip`)
	write(t, work, "script.star", []byte(archiveScript))
	if err := sample.MiSeq(1).WriteFolder(filepath.Join(work, "reads"), 2, 300); err != nil {
		t.Fatal(err)
	}

	// Wine's helpers would otherwise offer downloads, and outlive the test.
	env := []string{"WINEPREFIX=" + filepath.Join(work, "wine"), "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml="}
	t.Cleanup(func() {
		stop := exec.Command("sh", "-c", "wineserver -k; wineserver -w")
		stop.Env = append(stop.Environ(), env...)
		_ = stop.Run()
	})
	run(t, work, env, "wine", "wineboot")
	run(t, ".", nil, "sh", "-ec", `[ -e "$0" ] || x86_64-w64-mingw32-gcc -shared -o "$0" testdata/bcryptprimitives.c`,
		filepath.Join(work, "wine/drive_c/windows/system32/bcryptprimitives.dll"))
	var want string
	for _, command := range [][]string{
		{"./gpukit-v9-linux-amd64/gpukit"},
		{"qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "gpukit-v9-linux-arm64/gpukit"},
		{"wine", "gpukit-v9-windows-amd64/gpukit.exe"},
	} {
		gpukit := func(args ...string) string { return run(t, work, env, append(command, args...)...) }
		if got := gpukit("run", "script.star", "--no-gpu"); !strings.Contains(got, "[[42.0]]\n[\"é\"] True") {
			t.Errorf("%s printed %q", command[0], got)
		}
		gpukit("amplicon", "reads", "--no-gpu", "--restart", "--out", "results")
		table := run(t, work, nil, "cat", "results/table.tsv")
		if want == "" {
			want = table
			if got := gpukit("devices"); strings.Contains(got, "built without") {
				t.Errorf("the archive for Linux lacks a back end:\n%s", got)
			}
		}
		if table != want || len(table) < 1000 {
			t.Errorf("%s wrote another table:\n%s", command[0], table)
		}
	}
}
