package kernel

import (
	"cmp"
	"context"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/compiler/gofrontend"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/kernels/gokernel"
)

// queue runs a launch. If the kernel calls println, it adds the log to the outputs, waits for the kernel
// and prints the log. It does so even if the kernel fails, which is when the output is most wanted.
func (k *Kernel) queue(ctx context.Context, s *gpukit.Session, p gokernel.Params, in, out []*gpukit.Tensor) error {
	if k.lowered.Prints == nil {
		return s.Run(ctx, gokernel.Run.With(p), in, out)
	}
	words := make([]uint32, gofrontend.LogWords)
	log, err := s.Upload(ctx, words)
	if err != nil {
		return err
	}
	defer log.Release()
	if p.Log, _ = k.lowered.Program.Access(len(in) + len(out)); p.Log {
		out = append(out, log)
	} else { // no call of println can be reached
		in = append(in, log)
	}
	ctx = engine.WithNewCaller(ctx)
	failure := s.Run(ctx, gokernel.Run.With(p), in, out)
	if failure == nil {
		failure = s.Wait(ctx)
	}
	if err := s.Read(ctx, log.Into(0, words)); err != nil {
		return cmp.Or(failure, err)
	}
	progress.Print(ctx, k.lowered.Printed(words))
	return failure
}
