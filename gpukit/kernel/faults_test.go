package kernel_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/kernel"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

var pickKernel = devtest.Must(kernel.New(`func pick(i int, y, x, at []int32) { y[i] = x[at[i]] }`))

// picked returns a new tensor that holds x[at].
func picked(ctx context.Context, s *gpukit.Session, x *gpukit.Tensor, at int32) (*gpukit.Tensor, error) {
	y := devtest.Must(s.Zeros(ctx, gpukit.Int32, 1))
	return y, pickKernel.Run(ctx, s, 1, y, x, []int32{at})
}

// eachGPU runs f on the devices that report a kernel's fault only after Run has returned.
func eachGPU(t *testing.T, f func(t *testing.T, s *gpukit.Session, x *gpukit.Tensor)) {
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		if s.Info().MaxBinding == 0 {
			t.Skip("a CPU returns a fault at once")
		}
		x := devtest.Must(s.Upload(t.Context(), []int32{10, 11, 12}))
		defer x.Release()
		f(t, s, x)
	})
}

func outOfRange(at int32) string { return fmt.Sprintf("index %d is out of range", at) }

func TestEachGoroutineGetsOnlyItsOwnErrors(t *testing.T) {
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		ctx := t.Context()
		x := devtest.Must(s.Upload(ctx, []int32{10, 11, 12}))
		defer x.Release()
		var both sync.WaitGroup
		for caller, failsEvery := range []int{2, 3} {
			both.Go(func() {
				for try := 0; try < 1000 && !t.Failed(); try++ {
					at, bad := int32(try%3), try%failsEvery == 0
					if bad {
						at = int32(10000*(caller+1) + try)
					}
					var got []int32
					y, err := picked(ctx, s, x, at)
					if err == nil {
						got, err = y.Int32s(ctx)
					}
					y.Release()
					if bad && (err == nil || !strings.Contains(err.Error(), outOfRange(at))) || !bad && (err != nil || got[0] != 10+at) {
						t.Errorf("caller %d, x[%d]: got %v, %v", caller, at, got, err)
					}
				}
			})
		}
		both.Wait()
	})
}

func TestAFaultStaysWithTheResultsThatDependOnIt(t *testing.T) {
	eachGPU(t, func(t *testing.T, s *gpukit.Session, x *gpukit.Tensor) {
		ctx, before := t.Context(), s.Stats()
		first, second := devtest.Must(picked(ctx, s, x, 7)), devtest.Must(picked(ctx, s, x, 8))
		derived, good := devtest.Must(picked(ctx, s, first, 0)), devtest.Must(picked(ctx, s, x, 2))
		if n := s.Stats().Since(before).Submissions; n != 0 {
			t.Errorf("four launches that nobody read took %d submissions", n)
		}
		wantError(t, second.Read(ctx, 0, []int32{}), outOfRange(8))
		late := devtest.Must(picked(ctx, s, second, 0))
		for range 2 {
			if got, err := good.Int32s(ctx); err != nil || got[0] != 12 {
				t.Errorf("an independent result: %v, %v", got, err)
			}
			for y, at := range map[*gpukit.Tensor]int32{first: 7, derived: 7, second: 8, late: 8} {
				wantError(t, errors.Join(y.Prefetch(ctx), y.Read(ctx, 0, []int32{0})), outOfRange(at))
			}
		}
		if err := s.Wait(ctx); err != nil {
			t.Errorf("Wait repeated an error: %v", err)
		}
	})
}

func TestOnlyWritingAllOfATensorClearsItsFault(t *testing.T) {
	eachGPU(t, func(t *testing.T, s *gpukit.Session, x *gpukit.Tensor) {
		ctx := t.Context()
		y := devtest.Must(s.Zeros(ctx, gpukit.Int32, 2))
		if err := errors.Join(pickKernel.Run(ctx, s, 2, y, x, []int32{0, 5}), y.Write(ctx, 0, []int32{1})); err != nil {
			t.Fatal(err)
		}
		wantError(t, s.Wait(ctx), outOfRange(5))
		wantError(t, y.Read(ctx, 0, []int32{0}), outOfRange(5))
		err := y.Write(ctx, 1, []int32{2})
		if got, read := y.Int32s(ctx); errors.Join(err, read) != nil || !slices.Equal(got, []int32{1, 2}) {
			t.Errorf("got %v, %v, %v", got, err, read)
		}
	})
}

func TestAKernelMayBeTriedAgainOnTheSameOutput(t *testing.T) {
	increment := devtest.Must(kernel.New(`func increment(i int, y []int32) { y[i]++ }`))
	eachGPU(t, func(t *testing.T, s *gpukit.Session, x *gpukit.Tensor) {
		ctx := t.Context()
		y := devtest.Must(picked(ctx, s, x, 5))
		retry := func() ([]int32, error) {
			if err := pickKernel.Run(ctx, s, 1, y, x, []int32{1}); err != nil {
				t.Fatal(err)
			}
			return y.Int32s(ctx)
		}
		_, err := retry() // the error has not been returned yet, so it must not be lost
		wantError(t, err, outOfRange(5))
		wantError(t, errors.Join(increment.Run(ctx, s, 1, y), y.Read(ctx, 0, []int32{0})), outOfRange(5))
		if got, err := retry(); err != nil || got[0] != 11 {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestProfilesAndPrintingKernelsGetOnlyTheirOwnErrors(t *testing.T) {
	show := devtest.Must(kernel.New(`func show(i int, x, at []int32) { println(x[at[i]]) }`))
	eachGPU(t, func(t *testing.T, s *gpukit.Session, x *gpukit.Tensor) {
		outer := t.Context()
		// another fails as another goroutine might.
		another := func() { devtest.Must(picked(outer, s, x, 99)) }
		profile := func(x *gpukit.Tensor, at int32, meanwhile func()) error {
			_, err := s.Profile(outer, func(ctx context.Context) error {
				defer meanwhile()
				_, err := picked(ctx, s, x, at)
				return err
			})
			return err
		}
		another()
		if err := errors.Join(profile(x, 1, another), show.Run(outer, s, 1, x, []int32{1})); err != nil {
			t.Errorf("good work failed: %v", err)
		}
		wantError(t, show.Run(outer, s, 1, x, []int32{6}), outOfRange(6))
		wantError(t, s.Wait(outer), outOfRange(99))
		wantError(t, profile(x, 7, func() { _ = s.Wait(outer) }), outOfRange(7))
		wantError(t, profile(devtest.Must(picked(outer, s, x, 8)), 0, func() {}), outOfRange(8))
	})
}

func TestFaultsAreKeptOverThousandsOfUnreadLaunches(t *testing.T) {
	eachGPU(t, func(t *testing.T, s *gpukit.Session, x *gpukit.Tensor) {
		ctx := t.Context()
		early, good, at := devtest.Must(picked(ctx, s, x, 3)), devtest.Must(s.Zeros(ctx, gpukit.Int32, 1)), devtest.Must(s.Upload(ctx, []int32{1}))
		for range 2100 {
			if err := pickKernel.Run(ctx, s, 1, good, x, at); err != nil {
				t.Fatal(err)
			}
		}
		late := devtest.Must(picked(ctx, s, x, 4))
		if got, err := good.Int32s(ctx); err != nil || got[0] != 11 {
			t.Errorf("an independent result: %v, %v", got, err)
		}
		wantError(t, early.Read(ctx, 0, []int32{0}), outOfRange(3))
		wantError(t, late.Read(ctx, 0, []int32{0}), outOfRange(4))
	})
}

func TestAKernelWithALoopIsTimedOnceForEachSizeOfItsBound(t *testing.T) {
	k := devtest.Must(kernel.New(`func count(i int, y []int32, turns int) {
	for j := range turns {
		y[i] += int32(j)
	}
}`))
	eachGPU(t, func(t *testing.T, s *gpukit.Session, _ *gpukit.Tensor) {
		if info := s.Info(); !info.Software && !info.Emulated {
			t.Skip("a large card takes this many indices in its first launch")
		}
		const n = 16000 // fits in the smallest binding
		ctx, want := t.Context(), int32(0)
		y := devtest.Must(s.Zeros(ctx, gpukit.Int32, n))
		launches := func(turns int) int64 {
			before := s.Stats()
			if err := k.Run(ctx, s, n, y, turns); err != nil {
				t.Fatal(err)
			}
			want += int32(turns * (turns - 1) / 2)
			return s.Stats().Since(before).Dispatches
		}
		if first := launches(2); first < 2 {
			t.Errorf("the first run was one launch")
		}
		for try := 0; launches(3) != 1; try++ { // a busy machine may need several runs
			if try == 50 {
				t.Fatal("a short kernel is still divided")
			}
		}
		if longer := launches(9); longer < 2 {
			t.Errorf("a run with a longer loop was one launch")
		}
		if got := devtest.Must(y.Int32s(ctx)); slices.Min(got) != want || slices.Max(got) != want {
			t.Errorf("the sums are %d to %d; want %d", slices.Min(got), slices.Max(got), want)
		}
	})
}
