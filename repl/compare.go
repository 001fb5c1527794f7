package repl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/chart"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/files/atomicfile"
	"github.com/gpukit-go/gpukit/internal/report"
)

// sweep holds the options that compare and profile share.
type sweep struct {
	Sizes   []int
	Devices []string
	Repeats int
	Budget  float64
	Prepare starlark.Value
	Card    string
}

func (o sweep) options(c *call) []compare.Option {
	return []compare.Option{
		compare.Session(c.Options...), compare.Sizes(o.Sizes...), compare.Devices(o.Devices...),
		compare.Repeats(o.Repeats), compare.Budget(budgetOf(o.Budget)), compare.Card(o.Card),
	}
}

func budgetOf(seconds float64) time.Duration {
	return time.Duration(min(seconds, 1e9) * float64(time.Second))
}

func sweepKeywords() string { return keywords(sweep{Repeats: 9, Budget: 15}) }

func init() {
	shared := sweepKeywords()
	define(topicMeasure, "compare(what, *data, "+shared+", expect=None, within=None, baseline=None, against=None, parity_budget=None, **settings)", `Run something on every device: is it the same answer, and from what size is it faster?
what is a workload's name, a call, or your function of the size. See workloads() for names, data and settings.
    compare("gemm", sizes=[64, 256])
    compare("align", read_fastq("reads.fastq.gz"), band=32)
    compare(gemm(a, b))
    compare(lambda x: gemm(x, x), prepare=lambda n: random(n, n), sizes=[64, 256, 1024])
    compare(f, prepare=random, sizes=[100000], baseline="numpy")
baseline="numpy" also runs f, or expect if you give it, in the python3 on the PATH, with the same inputs and threads.
NumPy then gives both the right answer and the time to beat.
Your function returns tensors, tables, numbers or lists, or changes its arrays in place. prepare(size) makes its argument and is left out of the
warm times. A float may differ from reference's as far as rounding explains, or by within. For a kernel that only a GPU can run,
expect, called like your function, gives the right answer, and baseline the time to beat: it runs on cpu, and
must do the same work with tensor operations, since Starlark's own time is never compared. against is an
earlier comparison or its .json file, to look for a slowdown. budget is each device's time in seconds, or 0 for no limit.
parity_budget is the time for checking the answers: 30 seconds, or no limit if budget is 0.
card adds the most that a card could gain, such as card="h100" or card="bandwidth=900,float32=30,float64=15,bus=32".`,
		runCompare).lazyArgument = true
	define(topicMeasure, "profile(what, *data, "+shared+", **settings)", `Show where the time goes, and what to do about it.
A call is run once on the current device. With a workload's name, sizes or devices, it sweeps as compare does.
    profile(gemm(a, b).tolist())
    plot(profile("gemm", sizes=[64, 512]))`, runProfile).lazyArgument = true

	type result = *compare.Result
	defineRecord("comparison", "What compare or profile measured. plot() draws it.", result.String, fields[result]{
		"workload": func(r result) any { return r.Workload },
		"sizes":    func(r result) any { return r.Sizes },
		"passed":   func(r result) any { return r.Passed() },
		"slower":   func(r result) any { return errors.Is(r.Err(), compare.ErrSlower) },
		"findings": func(r result) any { return r.Findings() },
		"notes":    func(r result) any { return r.Notes() },
		"ceilings": func(r result) any { return r.Ceilings() },
		"timings":  func(r result) any { return timings(r) },
		"parity":   func(r result) any { return parity(r) },
		"crossover": func(r result) any {
			sizes := map[string]any{}
			for _, d := range r.Devices {
				if sizes[d.Device] = nil; d.Crossover > 0 {
					sizes[d.Device] = d.Crossover
				}
			}
			return sizes
		},
	})
	showRecordWith(showResult)
	define(topicMeasure, "comparison.save(path)", "Write a self-contained report (.html), or all the measurements (.json).", saveResult)

	defineRecord("profile", "Where the time of one call went. plot() draws it.", gpukit.Profile.String,
		exportedFields[gpukit.Profile]().with(fields[gpukit.Profile]{"parts": func(p gpukit.Profile) any { return p.Parts() }}))
	showRecordWith(func(c *call, p gpukit.Profile) error { return c.emit(p, p.String()) })
	define(topicMeasure, "profile.save(path)", "Write the profile as JSON.", func(_ *call, p gpukit.Profile, name path) error {
		return atomicfile.Write(string(name), atomicfile.JSON(p))
	})
}

func runCompare(c *call, what starlark.Value, data starlark.Tuple, o sweep, expect starlark.Value, within *float64, baseline, against starlark.Value, parityBudget *float64, settings *starlark.Dict) (*compare.Result, error) {
	earlier, err := c.earlierResult(against)
	if err != nil {
		return nil, fmt.Errorf("against: %w", err)
	}
	if earlier != nil && o.Sizes == nil && !slices.Equal(earlier.Sizes, []int{1}) { // a workload without sizes runs at size 1
		o.Sizes = earlier.Sizes
	}
	w, err := c.workload(what, data, o, settings)
	if err != nil {
		return nil, err
	}
	racesNumPy := baseline == starlark.String("numpy")
	switch {
	case racesNumPy:
		var finish func()
		if w, finish, err = c.withNumPy(w, what, expect, o); err == nil {
			defer finish()
		}
	case expect != starlark.None:
		w, err = c.withExpect(w, what, expect, o)
	}
	if err != nil {
		return nil, err
	}
	if baseline != starlark.None && !racesNumPy {
		if w, err = c.withBaseline(w, baseline, o); err != nil {
			return nil, err
		}
		if o.Devices != nil {
			o.Devices = append([]string{"cpu"}, o.Devices...)
		}
	}
	options := o.options(c)
	if earlier != nil {
		options = append(options, compare.Against(earlier))
	}
	if within != nil {
		options = append(options, compare.Within(*within))
	}
	if parityBudget != nil {
		options = append(options, compare.ParityBudget(budgetOf(*parityBudget)))
	}
	r, err := compare.Run(c.ctx, w, options...)
	if err != nil {
		return nil, err
	}
	failed := slices.ContainsFunc(r.Devices, func(d compare.Device) bool { return d.Status == compare.Failed })
	switch {
	case errors.Is(r.Err(), compare.ErrParity) || errors.Is(r.Err(), compare.ErrUnjudged):
		c.parityFailed = true
	case !failed && errors.Is(r.Err(), compare.ErrSlower):
		c.slowedDown = true
	case r.Err() != nil:
		return nil, errors.Join(c.show(toStarlark(r)), r.Err()) // return the error, so that a script stops when a device fails
	}
	return r, nil
}

// withExpect returns a copy of w whose expected answer comes from the Starlark function expect. The
// parameter what is the code under test (the first argument of compare), and must also be a
// function. Any tensor operations in expect run on the reference device.
func (c *call) withExpect(w compare.Workload, what, expect starlark.Value, o sweep) (compare.Workload, error) {
	f, ok := expect.(starlark.Callable)
	if _, own := what.(starlark.Callable); !ok || !own {
		return w, errors.New("expect is a function, and goes with a function of your own")
	}
	prepare := c.preparer(function{Callable: f}, o.Prepare, c.draws)
	w.PrepareExpect = func(ctx context.Context, size int) (compare.Trial, error) {
		s, err := gpukit.Open(ctx, append(slices.Clone(c.Options), gpukit.On("reference"), gpukit.Private())...)
		if err != nil {
			return compare.Trial{}, err
		}
		trial, err := prepare(ctx, s, size)
		if err != nil {
			return trial, errors.Join(err, s.Close())
		}
		release := trial.Release
		trial.Release = func() {
			release()
			_ = s.Close() // the reference has no queued work that could fail
		}
		return trial, nil
	}
	w.VaryExpect = func(ctx context.Context, s *gpukit.Session, size, _ int) (compare.Trial, error) {
		return prepare(ctx, s, size)
	}
	return w, nil
}

// earlierResult returns the earlier run that compare's argument "against" selects. v is None
// (no earlier run), a comparison, or the name of a result.json file.
func (c *call) earlierResult(v starlark.Value) (*compare.Result, error) {
	if v == starlark.None {
		return nil, nil
	}
	if r, err := convertTo[*compare.Result](c, v); err == nil {
		return r, nil
	}
	name, err := convertTo[path](c, v)
	if err != nil {
		return nil, typeMismatch(v, "a comparison, or the name of its .json file")
	}
	return compare.Load(string(name))
}

func runProfile(c *call, what starlark.Value, data starlark.Tuple, o sweep, settings *starlark.Dict) (any, error) {
	if f, ok := what.(starlark.Callable); ok && o.Sizes == nil && o.Devices == nil && o.Prepare == starlark.None && o.Card == "" && settings.Len() == 0 {
		s, err := c.session(c.ctx)
		if err != nil {
			return nil, err
		}
		return s.Profile(c.ctx, func(ctx context.Context) error {
			defer func(outer context.Context) { c.ctx = outer }(c.ctx)
			c.ctx = ctx
			result, err := starlark.Call(c.thread, f, data, nil)
			if err != nil {
				return err
			}
			return materializeTensors(result)
		})
	}
	w, err := c.workload(what, data, o, settings)
	if err != nil {
		return nil, err
	}
	return compare.Profile(c.ctx, w, o.options(c)...)
}

func showResult(c *call, r *compare.Result) error {
	text := c.resultText(r)
	if c.interactive {
		text += "\n\n" + c.hangingIndent("plot(_, kind) draws: ", strings.Join(figureNames(chart.Of(r)), ", "))
	}
	return c.emit(r, text)
}

func saveResult(c *call, r *compare.Result, name path) error {
	check := report.Step{Text: `To check it later, also save the result as "result.json", and then give the same call of compare against="result.json". ` +
		"A script then exits with status 3 for a wrong answer, and 4 for a slowdown beyond the noise."}
	return c.saveMeasured(name, r.Workload, r.Save, func(page *report.Page) { page.Result(r) }, check)
}

// timings returns a table with a row for each device and size.
func timings(r *compare.Result) any {
	type row struct {
		Device                            string
		Size                              int
		Median, Low, High, Fastest, First time.Duration
	}
	var rows []row
	for _, d := range r.Devices {
		for _, p := range d.Points {
			rows = append(rows, row{d.Label(), p.Size, p.Median, p.Low, p.High, p.Fastest, p.First})
		}
	}
	return rows
}

func parity(r *compare.Result) any {
	type row struct {
		Device, Output                          string
		Passed                                  bool
		Compared, Identical, Close, Tied, Wrong int64
		MaxError, MeanError                     float64
		Swamped                                 int64
		MaxUlps                                 float64
	}
	var rows []row
	for _, d := range r.Devices {
		for _, p := range d.Parity {
			rows = append(rows, row{d.Device, p.Output, p.Passed, p.Compared, p.Identical, p.Close, p.Tied, p.Wrong, p.MaxError, p.MeanError, p.Swamped, p.MaxULPs})
		}
	}
	return rows
}
