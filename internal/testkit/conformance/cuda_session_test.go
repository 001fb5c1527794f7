//go:build cuda

package conformance

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/internal/simulate"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestCUDADenoisesAsTheCPUDoes(t *testing.T) {
	var sequences, qualities []string
	for read := range simulate.New(simulate.Config{Seed: 1, Variants: 8}).Sample(0).Reads(600) {
		sequences, qualities = append(sequences, string(read.Sequence)), append(qualities, string(read.Quality))
	}
	denoise := func(s *gpukit.Session) (*amplicon.Learned, *amplicon.Denoised) {
		samples := []*amplicon.Uniques{devtest.Must(amplicon.Dereplicate(sequences, qualities))}
		d := devtest.Must(amplicon.NewDenoiser(s, amplicon.DefaultOptions()))
		defer d.Release(samples...)
		learned := devtest.Must(d.Learn(t.Context(), samples))
		return learned, devtest.Must(d.Denoise(t.Context(), samples, learned.Errors))[0]
	}
	cudaEach(t, func(t *testing.T, s *gpukit.Session) {
		before := s.Stats()
		gotErrors, got := denoise(s)
		wantErrors, want := denoise(devtest.Shared(t, "cpu"))
		if launches := s.Stats().Since(before).Dispatches; len(want.Variants) < 4 || launches == 0 {
			t.Fatalf("%d variants from %d launches prove little", len(want.Variants), launches)
		}
		if !reflect.DeepEqual(gotErrors, wantErrors) || !reflect.DeepEqual(got, want) {
			t.Errorf("the error rates or the variants differ:\n got %+v\nwant %+v", got.Variants, want.Variants)
		}
	})
}

// cudaEmulator opens a session of its own, for a test that provokes faults.
func cudaEmulator(t *testing.T, variant string) *gpukit.Session {
	if !slices.Contains(devtest.Variants(), "cuda") || !devtest.Shared(t, "cuda").Info().Emulated {
		t.Skip("needs the emulator: run make test-cuda")
	}
	return devtest.Open(t, variant)
}

func cudaSquare(t *testing.T, s *gpukit.Session) error {
	c, err := gpukit.Multiply(t.Context(), s, []float32{3}, []float32{3}, 1, 1, 1)
	if err == nil && c[0] != 9 {
		t.Errorf("3 × 3 = %v", c[0])
	}
	return err
}

func TestCUDASessionOutlivesAFullDevice(t *testing.T) {
	s := cudaEmulator(t, "cuda")
	t.Setenv("GPUKIT_EMULATOR_FAULT", "small-memory")
	if _, err := s.Zeros(t.Context(), gpukit.Float32, 4<<20); !errors.Is(err, gpukit.ErrOutOfMemory) {
		t.Errorf("16 MiB on a device of 8: %v", err)
	}
	if err := cudaSquare(t, s); err != nil {
		t.Error(err)
	}
}

func TestCUDAFailedLaunchIsALostDevice(t *testing.T) {
	s := cudaEmulator(t, "cuda")
	t.Setenv("GPUKIT_EMULATOR_FAULT", "launch")
	if err := cudaSquare(t, s); !errors.Is(err, gpukit.ErrDeviceLost) {
		t.Errorf("got %v, want ErrDeviceLost", err)
	}
}

func TestCUDAAutoMovesToTheCPUAfterAFailedLaunch(t *testing.T) {
	s := cudaEmulator(t, "auto+any")
	t.Setenv("GPUKIT_EMULATOR_FAULT", "launch")
	if err := cudaSquare(t, s); err != nil && !errors.Is(err, gpukit.ErrDeviceLost) {
		t.Errorf("got %v, want ErrDeviceLost or the answer", err)
	}
	if err := cudaSquare(t, s); err != nil || s.Stats().Fallbacks == 0 {
		t.Errorf("after the loss: %v and %d fallbacks", err, s.Stats().Fallbacks)
	}
}
