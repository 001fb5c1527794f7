package compare

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/files/atomicfile"
)

const resultFormat = 2

// ErrParity is what [Result.Err] wraps when a device gave a wrong answer.
var ErrParity = errors.New("parity failed")

// A Result is all that one sweep measured. Its JSON form is result.json.
type Result struct {
	Format   int    `json:"format"`
	Workload string `json:"workload"`
	About    string `json:"about,omitempty"`
	Unit     string `json:"unit"`
	Sizes    []int  `json:"sizes"`
	// Profiled marks the result of [Profile], which checks no answers.
	Profiled bool `json:"profiled,omitempty"`
	// EndToEnd reports that times include host code and transport, and HostCode that
	// they include host code alone, because one side does its work there.
	EndToEnd bool `json:"end_to_end,omitempty"`
	HostCode bool `json:"host_code,omitempty"`
	// Interpreted is the workload's.
	Interpreted bool `json:"interpreted,omitempty"`
	// Against names the source of the expected answers, "reference" or "go", and
	// Baseline the device that speed is measured against: cpu, if it ran. It is
	// empty if there is no time to beat.
	Against  string `json:"against,omitempty"`
	Baseline string `json:"baseline,omitempty"`

	Versions   map[string]string `json:"versions"`
	Parameters map[string]any    `json:"parameters,omitempty"`
	Seed       uint64            `json:"seed"`
	Inputs     []Input           `json:"inputs,omitempty"`
	Repeats    int               `json:"repeats"`
	Budget     time.Duration     `json:"budget_ns"`
	// Expected is the SHA-256 of the expected answer at the smallest size.
	Expected string `json:"expected_sha256,omitempty"`

	Devices []Device `json:"devices"`
	// Caution is that of the workload's [Answer].
	Caution string `json:"caution,omitempty"`
	// Histograms come with the workload denoise, from the largest size.
	Histograms []Histogram `json:"histograms,omitempty"`
	// Earlier is set by the option [Against].
	Earlier *Earlier `json:"earlier,omitempty"`
}

// A Histogram is a distribution that a workload found.
type Histogram struct {
	// Title states the finding, Unit what the values measure ("alignments per
	// centre") and Of what is counted ("centres").
	Title string `json:"title"`
	Unit  string `json:"unit"`
	Of    string `json:"of"`
	// Values are finite. Log bins them on a logarithmic axis.
	Values []float64 `json:"values"`
	Log    bool      `json:"log,omitempty"`
	// Marks are labelled thresholds to draw.
	Marks map[string]float64 `json:"marks,omitempty"`
}

// A Status says how far a device got.
type Status string

// The statuses. With all but Complete, the device's Problem gives the reason.
const (
	Complete    Status = "complete"
	Partial     Status = "partial"     // it skipped sizes, for lack of time or memory
	Unavailable Status = "unavailable" // it is not on this machine
	Unsupported Status = "unsupported" // it cannot run this workload
	Failed      Status = "failed"      // it stopped with an error
)

// A Device holds the measurements of one device, by rising size.
type Device struct {
	gpukit.Info
	Status  Status  `json:"status"`
	Problem string  `json:"problem,omitempty"`
	Points  []Point `json:"points,omitempty"`
	// Parity has an entry for each output, over all sizes that were checked.
	Parity []Parity `json:"parity,omitempty"`
	// Explanation is the workload's account of a failed check.
	Explanation string `json:"explanation,omitempty"`
	// Crossover is the size from which the device beat the baseline, beyond the
	// noise, at every size that both ran. It is zero if there is none.
	Crossover int `json:"crossover"`
}

// A Point is one size on one device. Its times leave out transport to a worker,
// unless the workload is EndToEnd.
type Point struct {
	Size int `json:"size"`
	// Median, the quartiles Low and High, and Fastest are over Runs warm runs. If
	// Runs is zero the budget left no time for any, and they repeat the first run.
	Median  time.Duration `json:"median_ns"`
	Low     time.Duration `json:"low_ns"`
	High    time.Duration `json:"high_ns"`
	Fastest time.Duration `json:"fastest_ns"`
	Runs    int           `json:"runs"`
	// First is the set-up and the first run. It is wholly cold at the smallest
	// size, and under [Profile] at all; later sizes find pipelines compiled.
	First time.Duration `json:"first_ns"`
	// SetUp is the time that Prepare spent in host code.
	SetUp time.Duration `json:"set_up_ns,omitempty"`
	// Resident is Median without a run's uploads and read-backs. WithTransfers is
	// Median and the upload of what stays on the device between runs.
	Resident      time.Duration `json:"resident_ns,omitempty"`
	WithTransfers time.Duration `json:"with_transfers_ns,omitempty"`
	// Speedup is the baseline's median over this one, or zero without either.
	// [Point.Beats] tells whether it is beyond the noise.
	Speedup float64 `json:"speedup"`
	// Interpreted marks times that are only an interpreter's. No verdict uses them.
	Interpreted bool `json:"interpreted,omitempty"`
	// Pace is how fast the machine ran a fixed loop on all cores just afterwards, and
	// CorePace on one core just before and after, in steps per microsecond. They tell a
	// slower program from a busier machine.
	Pace     float64 `json:"pace,omitempty"`
	CorePace float64 `json:"core_pace,omitempty"`

	// Against names what the answer was checked against: the result's Against,
	// or cpu at sizes which that skipped. It is empty if nothing was checked.
	Against string `json:"against,omitempty"`
	// Wrong reports that the check failed.
	Wrong  bool    `json:"wrong,omitempty"`
	Counts []Count `json:"counts,omitempty"`

	// Cold is the profile behind First, and Warm that of the median run.
	Cold gpukit.Profile `json:"cold"`
	Warm gpukit.Profile `json:"warm"`
}

// Device returns the device of that name, or nil.
func (r *Result) Device(name string) *Device {
	if i := slices.IndexFunc(r.Devices, func(d Device) bool { return d.Device == name }); i >= 0 {
		return &r.Devices[i]
	}
	return nil
}

// Passed reports that no answer was out of bounds on this device.
func (d *Device) Passed() bool {
	return !slices.ContainsFunc(d.Points, func(p Point) bool { return p.Wrong })
}

// Passed reports that no answer was out of bounds on any device.
func (r *Result) Passed() bool { return !errors.Is(r.Err(), ErrParity) }

// Err is nil unless a device gave a wrong answer ([ErrParity]), failed, or has
// slowed down since an earlier run ([ErrSlower]).
func (r *Result) Err() error {
	var errs []error
	for _, d := range r.Devices {
		if !d.Passed() {
			errs = append(errs, fmt.Errorf("%s: %w on %s", r.Workload, ErrParity, d.Label()))
		}
		if d.Status == Failed {
			errs = append(errs, fmt.Errorf("%s: %s failed %s", r.Workload, d.Label(), d.Problem))
		}
	}
	return errors.Join(append(errs, r.earlierErr())...)
}

// Save writes the result as JSON.
func (r *Result) Save(path string) error { return atomicfile.Write(path, atomicfile.JSON(r)) }
