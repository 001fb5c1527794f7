// Package jupyter sets up and runs what notebooks need: GoNB and goimports, the
// library's source, JupyterLab, and the kernel process whose sessions outlive
// cells.
package jupyter

import (
	"bytes"
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"

	"github.com/gpukit-go/gpukit/internal/notebook/variables"
	"github.com/gpukit-go/gpukit/internal/progress"
)

// Environment variables that the kernel spec sets. A user may set them too.
const (
	HomeEnv = "GPUKIT_NOTEBOOK_HOME" // the folder of a Home
	goEnv   = "GPUKIT_GO"            // the real go command, to which shim.sh passes commands
)

var (
	//go:embed pins/tools.mod
	toolsMod []byte
	//go:embed pins/tools.sum
	toolsSum []byte
)

// A Home is the private folder of everything installed for notebooks. The folders
// of tools and source are named by a hash of their contents, so several versions
// of gpukit can share a Home.
type Home struct {
	dir        string
	executable string // the gpukit command, which runs the kernel and its workers
	source     fs.FS  // the source of gpukit's module
	goCommand  string // empty if Go cells cannot run here
	noGo       error  // the reason why goCommand is empty
}

// NewHome returns the home named by HomeEnv, or the one in the user's cache. It
// installs nothing yet.
func NewHome(executable string, source fs.FS) (*Home, error) {
	dir := os.Getenv(HomeEnv)
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("%w; set %s to a folder for the notebook tools", err, HomeEnv)
		}
		dir = filepath.Join(cache, "gpukit", "notebook")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	h := &Home{dir: dir, executable: executable, source: source}
	h.goCommand, h.noGo = findGo()
	return h, nil
}

// findGo returns the go command that compiles cells.
func findGo() (string, error) {
	if runtime.GOOS == "windows" {
		return "", errors.New("notebooks in Go run only on Linux and macOS; on Windows, use WSL")
	}
	for _, name := range []string{os.Getenv(goEnv), "go"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("notebooks in Go compile their cells, and there is no go command on PATH; install it from https://go.dev/dl")
}

// installOnce returns the path of the named folder in the Home. It first calls fill to
// create the folder, unless an earlier call completed. A file lock keeps concurrent
// processes from filling it together. The folder is filled in place, not renamed into
// place, because a Python environment cannot be moved.
func (h *Home) installOnce(name string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(h.dir, name)
	complete := filepath.Join(dir, ".complete")
	if exists(complete) {
		return dir, nil
	}
	if err := os.MkdirAll(h.dir, 0o700); err != nil {
		return "", err
	}
	// NFS grants an exclusive lock only on a file that is open for writing.
	lock := flock.New(dir+".lock", flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	if err := lock.Lock(); err != nil {
		return "", fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer func() { _ = lock.Unlock() }()
	if exists(complete) {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(complete, nil, 0o666)
}

// buildTools builds gonb and goimports if necessary, and returns their folder.
func (h *Home) buildTools(ctx context.Context) (string, error) {
	return h.build(ctx, pinnedModule{folderPrefix: "tools", programs: "GoNB and goimports", mod: toolsMod, sum: toolsSum, patches: []patch{gonbPatch, goimportsPatch}})
}

// A pinnedModule is a go.mod and go.sum whose tool directives name programs at fixed
// versions.
type pinnedModule struct {
	folderPrefix, programs string
	mod, sum               []byte
	patches                []patch
}

// folder returns the name of the programs' folder. The name includes a hash of the go.mod
// and the patches, so a change to either rebuilds the programs.
func (p pinnedModule) folder() string {
	hash := sha256.New()
	hash.Write(p.mod)
	for _, patch := range p.patches {
		_, _ = fmt.Fprintf(hash, "%q", patch) // a hash never fails to write
	}
	return fmt.Sprintf("%s-%x", p.folderPrefix, hash.Sum(nil)[:6])
}

// build builds p's programs if necessary, and returns their folder.
func (h *Home) build(ctx context.Context, p pinnedModule) (string, error) {
	if h.noGo != nil {
		return "", h.noGo
	}
	return h.installOnce(p.folder(), func(dir string) error {
		progress.Note(ctx, "building %s in %s; this takes a minute or two, once", p.programs, dir)
		if err := writeFiles(dir, map[string][]byte{"go.mod": p.mod, "go.sum": p.sum}); err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(filepath.Join(dir, patchedCopies)) }() // the copy of GoNB takes 66 MB
		for _, patch := range p.patches {
			if err := h.applyPatch(ctx, dir, patch); err != nil {
				return err
			}
		}
		return h.runGo(ctx, dir, "build", "-o", dir+string(filepath.Separator), "tool")
	})
}

// Prepare installs what the kernels need, and returns those that can run here. Without Go that is
// the shell's kernel alone, and a note says so.
func (h *Home) Prepare(ctx context.Context) ([]Kernel, error) {
	if h.noGo != nil {
		progress.Note(ctx, "only the kernel %q is available: %v", ShellKernel.DisplayName, h.noGo)
		return []Kernel{ShellKernel}, nil
	}
	return []Kernel{GoKernel, ShellKernel}, h.prepareGo(ctx)
}

// prepareGo installs GoNB, goimports and the library, and compiles the library so
// that the first cell is as quick as the rest and needs no network.
func (h *Home) prepareGo(ctx context.Context) error {
	if _, err := h.buildTools(ctx); err != nil {
		return err
	}
	library, err := h.unpackLibrary()
	if err != nil {
		return err
	}
	compiled := filepath.Join(library, ".compiled")
	if exists(compiled) {
		return nil
	}
	progress.Note(ctx, "compiling the library for notebooks")
	for _, tags := range variables.TagSets {
		if err := h.runGo(ctx, library, "build", "-tags="+tags, "./gpukit/nb"); err != nil {
			return err
		}
	}
	return os.WriteFile(compiled, nil, 0o666)
}

// Versions returns the versions of GoNB and Go, which compile and run cells.
func (h *Home) Versions(ctx context.Context) (map[string]string, error) {
	tools, err := h.buildTools(ctx)
	if err != nil {
		return nil, err
	}
	// Read the build information, because GoNB's -V flag prints the wrong version.
	info, err := buildinfo.ReadFile(filepath.Join(tools, "gonb"))
	if err != nil {
		return nil, err
	}
	goVersion, err := exec.CommandContext(ctx, h.goCommand, "env", "GOVERSION").Output()
	if err != nil {
		return nil, fmt.Errorf("go env GOVERSION: %w", err)
	}
	return map[string]string{"gonb": info.Main.Version, "go for cells": string(bytes.TrimSpace(goVersion))}, nil
}

// cellGoEnv is the environment in which Go builds cells. It turns cgo off, because
// linking it would double each cell's time.
var cellGoEnv = []string{"CGO_ENABLED=0", "GOWORK=off"}

func (h *Home) runGo(ctx context.Context, dir string, args ...string) error {
	cmd := exec.CommandContext(ctx, h.goCommand, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), cellGoEnv...)
	return runQuietly(ctx, cmd)
}

// runQuietly shows a command's output only if it fails.
func runQuietly(ctx context.Context, cmd *exec.Cmd) error {
	out, err := cmd.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return fmt.Errorf("%s: %w\n%s", cmd, err, lastLines(string(out), 20))
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// writeFiles writes files, named by slash-separated paths, under dir.
func writeFiles(dir string, files map[string][]byte) error {
	for name, data := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o666); err != nil {
			return err
		}
	}
	return nil
}
