package gpukit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/metrics"
	"slices"
	"strings"
	"time"

	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/text/layout"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

// A Profile says where the time of one call went. Host and Phases add up to Wall.
type Profile struct {
	// Device is the device's name, as [Info.Label] gives it.
	Device string        `json:"device"`
	Wall   time.Duration `json:"wall_ns"`
	// Host is the time spent outside the session, in the caller's own code.
	Host time.Duration `json:"host_ns"`
	// Phases is the time spent in each phase inside the session. If the calls of several goroutines
	// overlapped, the times are scaled down to fit in Wall.
	Phases Phases `json:"phases"`
	// Stats counts what the call did. Its DeviceTime is measured by the GPU's own clock.
	Stats Stats `json:"stats"`
	// Bottleneck is the name of the longest part; see [Profile.Parts].
	Bottleneck string `json:"bottleneck"`
	// WeakPoints are the parts that take at least 5% of Wall, longest first.
	WeakPoints []WeakPoint `json:"weak_points"`
	// Operations holds the counts and the rates of each operation, slowest first.
	Operations []Operation `json:"operations,omitempty"`
	// Peaks are the device's measured peak rates. Peaks is nil on the device reference, on an
	// emulator, and on the device auto if a GPU did some of the work.
	Peaks *Peaks `json:"peaks,omitempty"`
	// Collections counts the garbage collections that were forced during the call. Their time is part
	// of Host.
	Collections int `json:"collections,omitempty"`
}

// A Part is one phase of a profile. Share is its fraction of the wall time, from 0 to 1.
type Part struct {
	Name  string        `json:"name"`
	Time  time.Duration `json:"time_ns"`
	Share float64       `json:"share"`
}

// A WeakPoint is a part that takes much of the time. Evidence quotes the counters that explain it, and
// Remedy says what to do about it.
type WeakPoint struct {
	Part
	Evidence string `json:"evidence"`
	Remedy   string `json:"remedy"`
}

// Profile calls f, waits for the work that f queued, and reports the time of each phase. It also counts
// the bytes and the arithmetic of each operation, and compares them with the device's peak rates. The
// counting is left out of the times. The first profile on a device measures its peaks afterwards, which
// takes about a second, and stores them in the user's cache folder.
//
// The first call on a new session includes one-off costs such as compiling. Whatever other goroutines do
// on the session meanwhile is counted too.
func (s *Session) Profile(ctx context.Context, f func(context.Context) error) (Profile, error) {
	if engine.PhasesOnly(ctx) {
		return s.timePhases(ctx, f, new(recording))
	}
	p, operations, err := s.recordOperations(ctx, f, false)
	if err != nil {
		return Profile{}, err
	}
	p.setOperations(s.Info(), operations, p.Stats.Dispatches == 0)
	peaks, err := s.peaks(ctx, p)
	p.setPeaks(s.Info(), peaks)
	return p, err
}

// Itemise adds the time of each operation to profiles, which must come from calls of f. A GPU's
// profile lacks these times, because a GPU runs a queue of operations as a whole. Itemise calls f
// once more, and waits for the device after each operation to time it. It then divides each
// profile's compute time among the operations, in proportion to the measured times.
func (s *Session) Itemise(ctx context.Context, f func(context.Context) error, profiles []Profile) error {
	_, operations, err := s.recordOperations(ctx, f, true)
	if err != nil {
		return err
	}
	for i := range profiles {
		p := &profiles[i]
		p.setOperations(s.Info(), operations, true)
		peaks, err := s.peaks(ctx, *p)
		if err != nil {
			return err
		}
		p.setPeaks(s.Info(), peaks)
	}
	return nil
}

func (s *Session) recordOperations(ctx context.Context, f func(context.Context) error, wait bool) (Profile, []Operation, error) {
	rec := s.recorder.start(wait)
	p, err := func() (Profile, error) {
		defer s.recorder.stop(rec)
		return s.timePhases(ctx, f, rec)
	}()
	return p, rec.operations, err
}

// timePhases profiles f, and subtracts the time that rec spent counting operations.
func (s *Session) timePhases(ctx context.Context, f func(context.Context) error, rec *recording) (Profile, error) {
	if f == nil {
		return Profile{}, s.fail("profile", errors.New("the function is nil"))
	}
	if engine.CallerOf(ctx) == 0 { // neither earlier work nor another goroutine's may fail the profile
		ctx = engine.WithNewCaller(ctx)
	}
	if err := s.Wait(ctx); err != nil {
		return Profile{}, err
	}
	s.recorder.profiling.Add(1)
	defer s.recorder.profiling.Add(-1)
	before, collections, start := s.engine.Stats(), garbageCollections(), time.Now()
	if err := f(ctx); err != nil {
		return Profile{}, err
	}
	if err := s.Wait(ctx); err != nil {
		return Profile{}, err
	}
	wall := time.Since(start)
	collections = garbageCollections() - collections
	stats := s.engine.Stats().Since(before)

	s.recorder.mu.Lock()
	wall, stats = max(wall-rec.countingTime, 1), stats.Since(rec.countingStats)
	s.recorder.mu.Unlock()
	p := newProfile(s.Info(), wall, statsOf(stats))
	if collections > 0 {
		p.Collections = collections
		p.setWeakPoints(s.Info())
	}
	return p, nil
}

// garbageCollections returns the number of garbage collections that the program has forced. Unlike
// an automatic collection, a forced collection blocks its caller until it is done.
func garbageCollections() int {
	sample := []metrics.Sample{{Name: "/gc/cycles/forced:gc-cycles"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

func newProfile(info Info, wall time.Duration, stats Stats) Profile {
	p := Profile{Device: info.Label(), Wall: wall, Phases: stats.Phases, Stats: stats}
	if total := stats.Phases.Total(); total > wall {
		for _, phase := range p.phaseTable()[1:] {
			*phase.time = time.Duration(math.Floor(float64(*phase.time) / float64(total) * float64(wall)))
		}
	}
	p.Host = wall - p.Phases.Total()
	p.setWeakPoints(info)
	return p
}

func (p *Profile) setWeakPoints(info Info) {
	parts := p.Parts()
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(b.Time, a.Time) })
	p.Bottleneck, p.WeakPoints = parts[0].Name, nil
	for _, part := range parts {
		if part.Share >= 0.05 {
			evidence, remedy := p.diagnose(part.Name, info)
			p.WeakPoints = append(p.WeakPoints, WeakPoint{part, evidence, remedy})
		}
	}
}

type profilePhase struct {
	name string
	time *time.Duration
}

func (p *Profile) phaseTable() []profilePhase {
	t := &p.Phases
	return []profilePhase{
		{"host code", &p.Host}, {"prepare", &t.Prepare}, {"allocate", &t.Allocate}, {"upload", &t.Upload},
		{"compile", &t.Compile}, {"bind", &t.Bind}, {"submit", &t.Submit}, {"compute", &t.Compute},
		{"read back", &t.ReadBack}, {"transport", &t.Transport},
	}
}

// Parts lists Host and the Phases in the order of a call: "host code",
// "prepare", "allocate", "upload", "compile", "bind", "submit", "compute",
// "read back" and "transport".
func (p Profile) Parts() []Part {
	var parts []Part
	for _, phase := range p.phaseTable() {
		parts = append(parts, Part{phase.name, *phase.time, float64(*phase.time) / float64(max(p.Wall, 1))})
	}
	return parts
}

// diagnose returns the counters that explain a part's time, and the remedy that they suggest.
func (p Profile) diagnose(part string, info Info) (evidence, remedy string) {
	st := p.Stats
	operations := units.Of(st.Operations, "operations")
	switch part {
	case "host code":
		return p.diagnoseHost()
	case "prepare":
		return operations + " planned", "Pass larger batches, so that fewer operations are planned."
	case "allocate":
		evidence = units.Of(st.Allocations, "new buffers") + ", " + units.Count(st.Reuses) + " from the pool"
		if st.Allocations > 0 {
			return evidence, "Keep one session, and Release tensors when done so that the pool can serve the next call."
		}
		return evidence, "The pool serves them all; make fewer, larger tensors, or Write into one that exists."
	case "upload":
		return engine.FormatBytes(st.BytesUploaded) + " uploaded", "Leave inputs that do not change on the device, with Session.Keep."
	case "compile":
		if st.PipelinesCompiled == 0 {
			return "waiting for the C compiler", "This is paid once for each kernel or expression, whose compiled code is then cached: profile the call again."
		}
		return units.Of(st.PipelinesCompiled, "pipelines") + " compiled", "This is paid once per session: keep the session, and call Session.Warm ahead of time."
	case "bind":
		return units.Of(st.BindGroupsCreated, "bind groups") + " made, " + units.Count(st.BindGroupsReused) + " reused",
			"Write into the same tensors on each call, so that their bind groups are reused."
	case "submit":
		evidence = units.Of(st.Dispatches, "dispatches") + " in " + units.Of(st.Submissions, "submissions")
		if st.Submissions > 1 {
			return evidence, "Queue several operations before reading: every read ends a submission."
		}
		return evidence, "A submission has a fixed cost: pass a larger batch, or run work this small on cpu."
	case "read back":
		return engine.FormatBytes(st.BytesRead) + " in " + units.Of(st.ReadBacks, "read-backs"),
			"Reduce results on the device first (Argmax), and fetch several tensors in one Session.Read."
	case "transport":
		evidence = engine.FormatBytes(st.BytesUploaded+st.BytesRead) + " and " + operations + " crossed the worker's socket"
		if info.Device == "webgpu" || info.Device == "cuda" {
			return evidence, "Make fewer, larger calls, or link the driver into the program (import gpukit/" + info.Device + ")."
		}
		return evidence, "Make fewer, larger calls."
	}
	if evidence = operations; st.DeviceTime > 0 {
		evidence += ", " + units.Duration(st.DeviceTime) + " by the device's clock"
	}
	slowest, timed := p.slowest()
	if timed {
		evidence += "; " + slowest.verdict()
	}
	switch {
	case st.PipelinesCompiled > 0:
		remedy = "A driver may finish compiling at a pipeline's first launch: call Session.Warm ahead of time, and judge the kernel by a warm run."
	case info.Software || info.Emulated:
		remedy = "This device only imitates a GPU on the CPU: use cpu, or a hardware GPU."
	case info.Device == "reference":
		remedy = "The reference is plain on purpose: use cpu."
	case st.Fallbacks > 0:
		remedy = "Work meant for the GPU fell back to the CPU: `gpukit devices` and the session's notes say why."
	case st.DeviceTime > 0 && 2*st.DeviceTime < st.Phases.Compute:
		remedy = "The GPU idles for most of the wait: pass a larger batch, or Prefetch one result while the next runs."
	case timed && slowest.Share < nearLimit && st.Allocations > 0 && st.Dispatches == 0:
		remedy = "The first write to a new buffer is slow, because the system must supply its pages: judge the kernel by a warm run, which reuses buffers."
	case timed && (slowest.Limit != "" || slowest.Uncounted):
		remedy = slowest.remedy()
	default:
		remedy = "To see which limit binds each operation, profile warm runs on one named device, as `gpukit profile` does."
	}
	return evidence, remedy
}

// hostIsCallOverhead reports whether gpukit's own fixed cost of each call could account for all of p.Host.
func (p Profile) hostIsCallOverhead() bool {
	const callOverhead = 30 * time.Microsecond // the most host time that the shell and package array spend on one operation
	return p.Host < time.Duration(p.Stats.Operations)*callOverhead
}

// diagnoseHost is diagnose for the time spent outside the session. Besides the caller's code, that
// time includes gpukit's work of checking arguments, building array expressions and freeing unused
// arrays.
func (p Profile) diagnoseHost() (evidence, remedy string) {
	switch {
	case p.Collections > 0:
		return "spent outside the session, with " + units.Of(p.Collections, "forced garbage collections"),
			"gpukit collects garbage to free the memory of unused tensors, which need not happen in every call: judge by several runs, or release tensors when done."
	case p.hostIsCallOverhead():
		return units.Duration(p.Host/time.Duration(p.Stats.Operations)) + " for each operation, outside the session",
			"That is about gpukit's own fixed cost of a call: pass more work per call."
	}
	return "spent outside the session", "No device speeds this up. Prepare inputs once, outside the loop, or move the work into operations."
}

// String formats the profile as a bar chart of its parts, followed by its operations, and the weak
// points with their remedies.
func (p Profile) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s on %s; the bottleneck is %s", units.Duration(p.Wall), p.Device, p.Bottleneck)
	for _, part := range p.Parts() {
		if part.Time > 0 {
			line := fmt.Sprintf("\n  %-9s %9s %5s %s", part.Name, units.Duration(part.Time), units.Percent(part.Share), strings.Repeat("█", int(40*part.Share+0.5)))
			b.WriteString(strings.TrimRight(line, " "))
		}
	}
	if header, rows := p.OperationTable(); rows != nil {
		b.WriteString("\n" + strings.TrimRight(layout.Table{Header: header, Rows: rows, Indent: "  "}.Text(), "\n"))
	}
	for i, w := range p.WeakPoints {
		fmt.Fprintf(&b, "\n%d. %s, %s: %s.\n   %s", i+1, w.Name, units.Percent(w.Share), w.Evidence, w.Remedy)
	}
	return b.String()
}
