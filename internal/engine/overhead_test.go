package engine_test

import (
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/kernel"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// BenchmarkOverhead measures what a device costs apart from its kernels: opening it, launching,
// transferring and allocating. GPUKIT_TEST_DEVICES chooses the devices.
func BenchmarkOverhead(b *testing.B) {
	const large = 64 << 20 // float32 values
	increment := devtest.Must(kernel.New(`func increment(i int, y []float32) { y[i]++ }`))
	noPoison := func(c *engine.Config) { c.Poison = false }
	for _, variant := range devtest.Variants() {
		b.Run(variant, func(b *testing.B) {
			ctx, s := b.Context(), devtest.Open(b, variant, noPoison)
			small, big := devtest.Must(s.Zeros(ctx, gpukit.Float32, 256)), devtest.Must(s.Zeros(ctx, gpukit.Float32, large))
			host := make([]float32, large)
			for i := range host {
				host[i] = float32(i)
			}
			measure := func(name string, bytes int64, step func() error) {
				b.Run(name, func(b *testing.B) {
					must := func(err error) {
						if err != nil {
							b.Fatal(err)
						}
					}
					must(step())
					must(s.Wait(ctx))
					b.SetBytes(bytes)
					b.ResetTimer()
					for range b.N {
						must(step())
					}
					must(s.Wait(ctx))
				})
			}
			measure("launch", 0, func() error { return increment.Run(ctx, s, 256, small) })
			measure("small read", 0, func() error { return small.Read(ctx, 0, host[:1]) })
			measure("launch and read", 0, func() error {
				if err := increment.Run(ctx, s, 256, small); err != nil {
					return err
				}
				return small.Read(ctx, 0, host[:1])
			})
			measure("new tensor and launch", 0, func() error {
				t, err := s.Empty(ctx, gpukit.Float32, 256)
				if err != nil {
					return err
				}
				defer t.Release()
				return increment.Run(ctx, s, 256, t)
			})
			measure("small write", 0, func() error { return small.Write(ctx, 0, host[:256]) })
			measure("large launch", 8*large, func() error { return increment.Run(ctx, s, large, big) })
			measure("upload", 4*large, func() error { return big.Write(ctx, 0, host) })
			measure("read", 4*large, func() error { return big.Read(ctx, 0, host) })
			measure("zeros of 2 GiB", 2<<30, func() error {
				t, err := s.Zeros(ctx, gpukit.Float32, 1<<29)
				t.Release()
				return err
			})
			measure("open", 0, func() error {
				again, err := gpukit.Open(ctx, append(devtest.Options(variant), noPoison)...)
				if err != nil {
					return err
				}
				return again.Close()
			})
		})
	}
}
