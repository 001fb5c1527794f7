package jupyter

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/engine/device"
	"github.com/gpukit-go/gpukit/internal/engine/remote"
	"github.com/gpukit-go/gpukit/internal/notebook/relay"
	"github.com/gpukit-go/gpukit/internal/notebook/variables"
)

//go:embed shim.sh
var shim []byte

// RunKernel runs the kernel process that Jupyter starts. It serves the sessions that cells
// attach to, and runs GoNB as a child process behind a message relay. It removes its child
// processes and files when it ends, unless it is killed with SIGKILL.
func (h *Home) RunKernel(ctx context.Context, connectionFile string, log io.Writer) error {
	if _, err := os.Stat(connectionFile); err != nil {
		return fmt.Errorf("%w; Jupyter starts this command, with its connection file", err)
	}
	ctx, stop := KernelContext(ctx)
	defer stop()

	tools, err := h.buildTools(ctx)
	if err != nil {
		return err
	}
	scratch, err := newScratch()
	if err != nil {
		return err
	}
	defer scratch.remove()
	listener, err := remote.Listen(scratch.dir)
	if err != nil {
		return err
	}
	gopls, hasGopls := h.findGopls()
	store, err := variables.New(variables.Config{Dir: scratch.dir, Sessions: listener.Addr().String(), HasGopls: hasGopls})
	if err != nil {
		return err
	}
	shimDir := filepath.Join(scratch.dir, "bin")
	if err := h.writeShim(shimDir, store.Requirement()); err != nil {
		return err
	}

	path := []string{shimDir, tools, os.Getenv("PATH")}
	if hasGopls {
		path = append(path, filepath.Dir(gopls))
	}
	messageRelay, err := relay.New(relay.Config{ConnectionFile: connectionFile, Dir: scratch.dir, HasGopls: hasGopls, Log: log})
	if err != nil {
		return err
	}

	gonb := exec.CommandContext(ctx, filepath.Join(tools, "gonb"), "--kernel", messageRelay.ConnectionFile())
	gonb.Stdout, gonb.Stderr = log, log
	gonb.Env = append(slices.Concat(gonb.Environ(), cellGoEnv, messageRelay.Environ(), store.Environ()),
		"PATH="+strings.Join(path, string(filepath.ListSeparator)),
		"TMPDIR="+scratch.dir,
		goEnv+"="+h.goCommand,
		device.SessionVariable+"="+listener.Addr().String(),
	)

	killOrphans := adoptOrphans()
	defer killOrphans()
	services := []func() error{
		func() error { return device.Serve(ctx, listener, h.executable) },
		func() error { return messageRelay.Run(ctx) },
		func() error { return store.Serve(ctx) },
	}
	served := make(chan error, len(services))
	for _, serve := range services {
		go func() {
			failure := serve()
			if ctx.Err() != nil {
				failure = nil
			}
			served <- failure
			stop()
		}()
	}
	if err = runChild(gonb); err != nil && ctx.Err() == nil {
		err = fmt.Errorf("GoNB: %w", err)
	} else {
		err = nil
	}
	stop()
	for range services {
		err = errors.Join(err, <-served)
	}
	return err
}

// writeShim writes the stand-in for the go command to dir. requirement is added to the cells' go.mod.
func (h *Home) writeShim(dir, requirement string) error {
	library, err := h.unpackLibrary()
	if err != nil {
		return err
	}
	mod, sum, err := cellModule(library)
	if err != nil {
		return err
	}
	if err := writeFiles(dir, map[string][]byte{"go": shim, "cell.mod": append(mod, requirement...), "cell.sum": sum}); err != nil {
		return err
	}
	return os.Chmod(filepath.Join(dir, "go"), 0o700)
}
