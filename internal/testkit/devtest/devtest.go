// Package devtest runs a test on every device, locally and through a worker.
package devtest

import (
	"context"
	"errors"
	"log"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	_ "github.com/gpukit-go/gpukit/gpukit/webgpu" // links the driver, for the variants without +worker
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/engine/device"
	"github.com/gpukit-go/gpukit/internal/engine/remote"
)

// variants are the configurations that Each covers, unless GPUKIT_TEST_DEVICES
// lists others, separated by commas. A variant is a device with any of these:
//
//	+worker  the session runs in a child process
//	+small   buffers hold 64 KiB, so that modest tensors span many, and a launch binds eight
//	+nof64   the device's float64 is hidden
//	+older   a CUDA card runs the PTX for cards before Hopper
//	+fxc     a WebGPU adapter runs the shaders for D3D12
//	+any     auto sends all work to whatever adapter there is
const variants = "reference,cpu,cpu+worker,webgpu,webgpu+small+worker,auto+any+nof64"

// Variants returns the configurations that Each covers.
func Variants() []string {
	if list := os.Getenv("GPUKIT_TEST_DEVICES"); list != "" {
		return strings.Split(list, ",")
	}
	return strings.Split(variants, ",")
}

// Main is the TestMain of a package that uses devtest. It lets the test binary
// serve as the worker executable.
func Main(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == remote.WorkerCommand {
		if err := device.RunWorker(os.Args[2], os.Stdin, os.Stdout); err != nil {
			log.Fatal(err)
		}
		os.Exit(0)
	}
	code := m.Run()
	for _, s := range shared {
		_ = s.Close()
	}
	os.Exit(code)
}

// Missing is called when a test lacks a tool or a device. It skips the test, or fails it if
// the environment has CI=true.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Options returns the session options of a variant. New memory is filled with 0xFF, so that a test
// notices a read of memory that was never written.
func Options(variant string) []gpukit.Option {
	name, _, _ := strings.Cut(variant, "+")
	return []gpukit.Option{gpukit.On(name), func(c *engine.Config) {
		c.Poison = true
		c.NoF64 = strings.Contains(variant, "+nof64")
		c.NoHopper = strings.Contains(variant, "+older")
		c.FXC = strings.Contains(variant, "+fxc")
		c.AnyAdapter = strings.Contains(variant, "+any")
		if strings.Contains(variant, "+small") {
			c.MaxBinding, c.FewRegions = 64<<10, true
		}
		if strings.Contains(variant, "+worker") {
			c.Worker, _ = os.Executable()
			c.CPUInWorker = name != "auto"
		}
	}}
}

func open(t testing.TB, variant string, more []gpukit.Option) *gpukit.Session {
	t.Helper()
	s, err := gpukit.Open(context.Background(), append(Options(variant), more...)...)
	if errors.Is(err, gpukit.ErrUnavailable) {
		Missing(t, "%v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	return s
}

// Open returns a new session that closes with the test.
func Open(t testing.TB, variant string, more ...gpukit.Option) *gpukit.Session {
	t.Helper()
	s := open(t, variant, more)
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

var (
	mu     sync.Mutex
	shared = map[string]*gpukit.Session{}
)

// Shared returns the session of a variant that all tests of a package share,
// so that each pipeline compiles once.
func Shared(t testing.TB, variant string) *gpukit.Session {
	t.Helper()
	mu.Lock()
	defer mu.Unlock()
	if shared[variant] == nil {
		shared[variant] = open(t, variant, nil)
	}
	return shared[variant]
}

// Each runs f as a subtest on the shared session of every variant.
func Each(t *testing.T, f func(t *testing.T, s *gpukit.Session)) {
	t.Helper()
	for _, variant := range Variants() {
		t.Run(variant, func(t *testing.T) { f(t, Shared(t, variant)) })
	}
}

// Must returns v, and ends the test run with a stack trace if err is not nil.
// It is for steps that a test takes for granted.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
