//go:build full && linux

package main

import (
	"errors"
	"flag"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

var ownMounts = flag.Bool("own-mounts", false, "this process has a mount namespace of its own")

const page = 4096

// Each command replaces earlier results on a small file system, with more and
// more room, until it succeeds.
func TestAFullDiskLeavesEarlierResults(t *testing.T) {
	if !*ownMounts {
		againWithOwnMounts(t)
		return
	}
	amongInputs(t)
	if err := errors.Join(os.Mkdir("disk", 0o700), syscall.Mount("tmpfs", "disk", "tmpfs", 0, "size=8m")); err != nil {
		devtest.Missing(t, "cannot mount a tmpfs: %v", err)
	}
	defer func() { _ = syscall.Unmount("disk", 0) }()
	run := func(line string) outcome { return runCLI(t, "", strings.Fields(line+" --no-gpu --out disk/out")...) }
	for line, change := range map[string]string{
		"compare gemm --sizes 8":        " --type float64",
		"diversity counts.tsv":          " --transpose",
		"denoise reads/S01_R1.fastq.gz": " --trunc-len 200",
		"amplicon reads --ref ref.fa":   " --trunc-len 230,150",
	} {
		if got := run(line); got.status != 0 {
			t.Fatalf("%s: %+v", line, got)
		}
		earlier, failures := results(t), 0
		for room := 0; ; room += page + room/2 {
			leaveRoom(t, room)
			got := run(line + change)
			if got.status == 0 {
				break
			}
			if failures++; got.status != exitFailure || !strings.Contains(got.stderr, "no space left") || !strings.Contains(got.stderr, "disk/out/") {
				t.Fatalf("%s, with %d bytes free: %+v", line, room, got)
			}
			if !maps.Equal(results(t), earlier) {
				t.Errorf("%s, with %d bytes free, changed the earlier results", line, room)
			}
		}
		if failures < 2 || maps.Equal(results(t), earlier) {
			t.Errorf("%s failed %d times, or then wrote nothing new", line, failures)
		}
		if err := errors.Join(os.RemoveAll("disk/out"), os.Remove("disk/filler")); err != nil {
			t.Fatal(err)
		}
	}
}

func againWithOwnMounts(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), devtest.Must(os.Executable()), "-test.run=^"+t.Name()+"$", "-test.v", "-own-mounts")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	switch out, err := cmd.CombinedOutput(); {
	case cmd.ProcessState == nil:
		devtest.Missing(t, "this system gives no user namespace: %v", err)
	case err != nil:
		t.Errorf("%v\n%s", err, out)
	case strings.Contains(string(out), "--- SKIP"):
		t.Skipf("%s", out)
	}
}

// leaveRoom fills the disk but for so many bytes.
func leaveRoom(t *testing.T, room int) {
	var disk syscall.Statfs_t
	err := errors.Join(os.RemoveAll("disk/filler"), syscall.Statfs("disk", &disk))
	if err == nil {
		err = os.WriteFile("disk/filler", make([]byte, int(disk.Bavail)*int(disk.Bsize)-room), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// results returns every file in the output folder but the finished checkpoints.
func results(t *testing.T) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir("disk/out", func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() && (!strings.Contains(path, ".checkpoints") || filepath.Ext(path) != ".json") {
			files[path] = string(devtest.Must(os.ReadFile(path)))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
