package gpukit

import (
	"context"

	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/progress"
)

// An Option configures Open. If two options set the same thing, the later one wins.
type Option func(*engine.Config)

// On names the device: "auto" (the default), "cpu", "reference", "webgpu" or
// "cuda". Only auto ever falls back to another device.
func On(device string) Option { return func(c *engine.Config) { c.Device = device } }

// Threads sets how many cores one CPU operation uses. Zero means all.
func Threads(n int) Option { return func(c *engine.Config) { c.Threads = n } }

// MemoryBudget limits the bytes that the session holds on each device. Tensors and the scratch memory
// of operations count at their own size, rounded up to 16 bytes. Zero means no limit.
func MemoryBudget(bytes int64) Option { return func(c *engine.Config) { c.Budget = bytes } }

// GPUsInWorker runs the session's GPU in a child process of the given gpukit executable. The
// program then needs no cgo, and it survives a driver that crashes. CPU work stays in this process.
func GPUsInWorker(executable string) Option {
	return func(c *engine.Config) { c.Worker, c.CPUInWorker = executable, false }
}

// Private makes Open in a notebook return a new session that ends at Close, instead of the shared
// session that outlives the cells. Outside a notebook every session is private.
func Private() Option { return func(c *engine.Config) { c.Private = true } }

// WithProgress returns a context under which long computations report their progress. Each call of
// report says that done out of total units of the named stage are finished. Calls may come from
// several goroutines.
func WithProgress(ctx context.Context, report func(stage string, done, total int)) context.Context {
	return progress.WithSteps(ctx, report)
}

// WithNotes returns a context that passes warnings and notices to note, such as the notice that auto
// has fallen back to the CPU. Calls may come from several goroutines.
func WithNotes(ctx context.Context, note func(text string)) context.Context {
	return progress.WithNotes(ctx, note)
}

// WithOutput returns a context that passes what your kernels print to output. Otherwise that text goes
// to the standard output.
func WithOutput(ctx context.Context, output func(text string)) context.Context {
	return progress.WithOutput(ctx, output)
}
