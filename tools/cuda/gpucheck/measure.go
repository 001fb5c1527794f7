package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gpukit-go/gpukit/gpukit"
)

// measureCommand is the subcommand that performs one measuring step. Its arguments are the
// measurement, the device and the scale.
const measureCommand, smallScale = "measure", "small"

// A scale holds the sizes of the measurements.
type scale struct {
	gemm       []int
	values     int // the number of float32 values in an array
	width      int // the length of that array's rows
	runs       int // how often an array expression is timed
	networks   int
	alignments int
	// A study has this many samples, each with longReads long reads or shortReads read pairs.
	samples, longReads, shortReads int
}

var (
	fullScale = scale{gemm: []int{1024, 4096, 8192}, values: 1 << 25, width: 4096, runs: 10, networks: 2048, alignments: 1e6, samples: 6, longReads: 5000, shortReads: 20000}
	// standInScale is small enough for a software adapter or the emulator.
	standInScale = scale{gemm: []int{48}, values: 1 << 12, width: 64, runs: 1, networks: 2, alignments: 64, samples: 1, longReads: 12, shortReads: 60}
)

// A bench measures one device. On an error its helper methods panic, which ends the step as failed.
type bench struct {
	scale
	ctx            context.Context
	device, gpukit string
	out            io.Writer
	peers          bool // whether to time CuPy and PyTorch too
	failed         bool
}

type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func must[T any](value T, err error) T {
	if err != nil {
		panic(failure{err})
	}
	return value
}

func ok(err error) { must(0, err) }

func measureMain(ctx context.Context, bundle string, args []string) int {
	if len(args) != 3 || measurements[args[0]] == nil {
		return exitUsage
	}
	b := &bench{scale: fullScale, ctx: ctx, device: args[1], gpukit: filepath.Join(bundle, "gpukit"), out: os.Stdout, peers: args[1] == "cuda"}
	if args[2] == smallScale {
		b.scale, b.peers = standInScale, false
	}
	if err := b.try(measurements[args[0]]); err != nil {
		fmt.Println(err)
		return exitFailed
	}
	return 0
}

var measurements = map[string]func(*bench){
	"kernels": (*bench).kernels, "own": (*bench).own, "study": (*bench).study, "auto": (*bench).auto,
}

func (b *bench) try(measure func(*bench)) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r
		default:
			panic(r)
		}
	}()
	if measure(b); b.failed {
		return errors.New("some answers were wrong")
	}
	return nil
}

// open opens a session on the named device. For a GPU, the bundle's gpukit command serves as the
// worker process, because it links the drivers.
func (b *bench) open(device string) *gpukit.Session {
	return must(gpukit.Open(b.ctx, gpukit.On(device), gpukit.GPUsInWorker(b.gpukit)))
}

func (b *bench) figure(format string, args ...any) {
	fmt.Fprintf(b.out, figureMark+format+"\n", args...)
}

// wrong reports a wrong answer. The step will fail, but goes on to its other measurements.
func (b *bench) wrong(format string, args ...any) {
	b.figure("WRONG: "+format, args...)
	b.failed = true
}
