package peak_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/engine/device"
	"github.com/gpukit-go/gpukit/internal/engine/peak"
	"github.com/gpukit-go/gpukit/internal/files/usercache"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestMain(m *testing.M) { devtest.Main(m) }

func TestProbesGiveEveryRate(t *testing.T) {
	for _, name := range devtest.Variants() {
		t.Run(name, func(t *testing.T) {
			var r peak.Rates
			var err error
			switch name {
			case "cpu":
				r, err = peak.MeasureCPU(t.Context(), 3)
			case "webgpu", "cuda":
				devtest.Open(t, name) // skips the test if the device is missing
				e := devtest.Must(device.Open(t.Context(), engine.Config{Device: name, MaxBinding: 1 << 17}))
				defer func() { _ = e.Close() }()
				r, err = peak.MeasureGPU(t.Context(), e)
			default:
				return
			}
			if errors.Is(err, errors.ErrUnsupported) {
				devtest.Missing(t, "%v", err)
			}
			if err != nil || r.Float32 <= 0 || len(r.Memory) == 0 {
				t.Fatalf("%+v, %v", r, err)
			}
			for i, level := range r.Memory {
				if level.Bandwidth <= 0 || level.RandomAccesses <= 0 || i > 0 && level.Bandwidth > r.Memory[i-1].Bandwidth {
					t.Errorf("level %d of %+v", i, r.Memory)
				}
			}
		})
	}
}

func TestAStoppedClockGivesNoRates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if r, err := peak.MeasureCPU(t.Context(), 1); err == nil {
			t.Errorf("%+v", r)
		}
	})
}

func TestADeviceIsMeasuredOnce(t *testing.T) {
	t.Setenv(usercache.Variable, t.TempDir())
	info := driver.Info{Device: "cpu", Adapter: "test", Threads: 2}
	// get stands for a new process, whose measurement would give these rates.
	get := func(plausible bool, flops, bandwidth float64) (r peak.Rates, measured bool) {
		peak.ForgetMeasured()
		return devtest.Must(peak.Of(info, func(peak.Rates) bool { return plausible }, func() (peak.Rates, error) {
			measured = true
			return peak.Rates{Float32: flops, Launch: 5, Memory: []peak.Level{{Bytes: 1, Bandwidth: bandwidth, RandomAccesses: 1}}}, nil
		})), measured
	}
	get(true, 10, 20)
	if r, measured := get(true, 30, 5); measured || r.Float32 != 10 {
		t.Errorf("the stored rates were not used: %+v", r)
	}
	if r, _ := get(false, 30, 5); r.Float32 != 30 || r.Memory[0].Bandwidth != 20 {
		t.Errorf("beaten rates became %+v, want the better of each", r)
	}
	files := devtest.Must(filepath.Glob(filepath.Join(devtest.Must(peak.Cache.Folder()), "*"+peak.Cache.Extension)))
	for _, damaged := range []string{"{", `{"float32_flops": 1, "memory": [{}]}`} {
		if err := os.WriteFile(files[0], []byte(damaged), 0o600); err != nil {
			t.Fatal(err)
		}
		if r, _ := get(true, 7, 7); r.Float32 != 7 {
			t.Errorf("after %s: %+v", damaged, r)
		}
	}
	other := filepath.Join(filepath.Dir(files[0]), "notes.txt")
	if err := errors.Join(os.WriteFile(other, nil, 0o600), peak.Cache.Clear()); err != nil {
		t.Fatal(err)
	}
	if left := devtest.Must(os.ReadDir(filepath.Dir(other))); len(left) != 1 || left[0].Name() != "notes.txt" {
		t.Errorf("clearing the cache left %v", left)
	}
	info.Threads = 4
	if _, measured := get(true, 1, 1); !measured {
		t.Error("another thread count was not measured")
	}
	again := 0
	for range 3 { // in the process that has just measured them, the rates are exceeded
		devtest.Must(peak.Of(info, func(peak.Rates) bool { return false }, func() (peak.Rates, error) {
			again++
			return peak.Rates{Float32: 1, Memory: []peak.Level{{Bytes: 1, Bandwidth: 1, RandomAccesses: 1}}}, nil
		}))
	}
	if again != 1 {
		t.Errorf("exceeded rates were measured again %d times, want once", again)
	}
}
