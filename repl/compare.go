package repl

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/app/report"
	"github.com/gpukit-go/gpukit/internal/files/atomicfile"
	"github.com/gpukit-go/gpukit/internal/text/layout"
)

// sweep holds the options that compare and profile share.
type sweep struct {
	Sizes   []int
	Devices []string
	Repeats int
	Budget  float64
	Prepare starlark.Value
}

func (o sweep) options(c *call) []compare.Option {
	return []compare.Option{
		compare.Session(c.Options...), compare.Sizes(o.Sizes...), compare.Devices(o.Devices...),
		compare.Repeats(o.Repeats), compare.Budget(time.Duration(min(o.Budget, 1e9) * float64(time.Second))),
	}
}

func init() {
	shared := keywords(sweep{Repeats: 9, Budget: 15})
	define(topicMeasure, "compare(what, *data, "+shared+", expect=None, within=None, **settings)", `Run something on every device: is it the same answer, and from what size is it faster?
what is a workload's name, a call, or your function of the size. See workloads() for names, data and settings.
    compare("gemm", sizes=[64, 256])
    compare("align", read_fastq("reads.fastq.gz"), band=32)
    compare(gemm(a, b))
    compare(lambda x: gemm(x, x), prepare=lambda n: random(n, n), sizes=[64, 256, 1024])
Your function returns tensors, tables, numbers or lists. prepare(size) makes its argument and is left out of the
warm times. Reals may differ from reference's by 1e-4, or by within. For a kernel that only a GPU can run,
expect, called like your function, gives the right answer. budget is each device's time in seconds, or 0 for no limit.`,
		runCompare).defers = true
	define(topicMeasure, "profile(what, *data, "+shared+", **settings)", `Show where the time goes, and what to do about it.
A call is run once on the current device. With a workload's name, sizes or devices, it sweeps as compare does.
    profile(gemm(a, b).tolist())
    plot(profile("gemm", sizes=[64, 512]))`, runProfile).defers = true

	type result = *compare.Result
	describe("comparison", "What compare or profile measured. plot() draws it.", result.String, fields[result]{
		"workload": func(r result) any { return r.Workload },
		"sizes":    func(r result) any { return r.Sizes },
		"passed":   func(r result) any { return r.Passed() },
		"findings": func(r result) any { return r.Findings() },
		"notes":    func(r result) any { return r.Notes() },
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
	shownBy(showResult)
	define(topicMeasure, "comparison.save(path)", "Write a self-contained report (.html), or all the measurements (.json).", saveResult)

	describe("profile", "Where the time of one call went. plot() draws it.", gpukit.Profile.String,
		exported[gpukit.Profile]().with(fields[gpukit.Profile]{"parts": func(p gpukit.Profile) any { return p.Parts() }}))
	shownBy(func(c *call, p gpukit.Profile) error { return c.emit(p, p.String()) })
	define(topicMeasure, "profile.save(path)", "Write the profile as JSON.", func(_ *call, p gpukit.Profile, name path) error {
		return atomicfile.Write(string(name), atomicfile.JSON(p))
	})
}

func runCompare(c *call, what starlark.Value, data starlark.Tuple, o sweep, expect starlark.Value, within *float64, settings *starlark.Dict) (*compare.Result, error) {
	w, err := c.workload(what, data, o, settings)
	if err != nil {
		return nil, err
	}
	if expect != starlark.None {
		if w.Expect, err = c.expectation(what, expect, o); err != nil {
			return nil, err
		}
	}
	options := o.options(c)
	if within != nil {
		options = append(options, compare.Within(*within))
	}
	r, err := compare.Run(c.ctx, w, options...)
	if err == nil && !r.Passed() {
		c.parityFailed = true
	} else if err == nil && r.Err() != nil {
		return nil, errors.Join(c.show(toStarlark(r)), r.Err()) // a device failed, which a script must not pass over
	}
	return r, err
}

func runProfile(c *call, what starlark.Value, data starlark.Tuple, o sweep, settings *starlark.Dict) (any, error) {
	if f, ok := what.(starlark.Callable); ok && o.Sizes == nil && o.Devices == nil && o.Prepare == starlark.None && settings.Len() == 0 {
		s, err := c.session(c.ctx)
		if err != nil {
			return nil, err
		}
		return s.Profile(c.ctx, func(context.Context) error {
			_, err := starlark.Call(c.thread, f, data, nil)
			return err
		})
	}
	w, err := c.workload(what, data, o, settings)
	if err != nil {
		return nil, err
	}
	return compare.Profile(c.ctx, w, o.options(c)...)
}

func showResult(c *call, r *compare.Result) error {
	var parts []string
	for _, t := range r.Tables() {
		parts = append(parts, t.String())
	}
	width := min(c.width(), layout.PageWidth)
	if notes := r.Notes(); len(notes) > 0 {
		parts = append(parts, "Notes"+layout.Bullets(notes, width))
	}
	parts = append(parts, "Findings"+layout.Bullets(r.Findings(), width))
	if c.interactive {
		parts = append(parts, c.hang("plot(_, kind) draws: ", strings.Join(figureNames(r), ", ")))
	}
	return c.emit(r, strings.Join(parts, "\n\n"))
}

func saveResult(_ *call, r *compare.Result, name path) error {
	switch strings.ToLower(filepath.Ext(string(name))) {
	case ".json":
		return r.Save(string(name))
	case ".html":
		page := report.New("gpukit: " + r.Workload)
		page.Result(r)
		return page.Save(string(name))
	}
	return fmt.Errorf("%s does not end in .html or .json", name)
}

// timings has a row for each device and size.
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
	}
	var rows []row
	for _, d := range r.Devices {
		for _, p := range d.Parity {
			rows = append(rows, row{d.Device, p.Output, p.Passed, p.Compared, p.Identical, p.Close, p.Tied, p.Wrong, p.MaxError, p.MeanError})
		}
	}
	return rows
}
