// Command cell times a warm notebook cell that uses the session and draws a chart, beside a
// cell that draws with gonum/plot alone. It also times what carrying variables adds to a cell.
// Its argument is the gpukit command.
//
// The kinds of cell take turns in one notebook, on one kernel, with two cells at each turn. Each
// cell's source is unique, as after an edit, and each cell prints the clock as it ends. The time
// between the two thus covers saving variables, Jupyter, GoNB, compiling, linking, loading and running.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gpukit-go/gpukit/internal/notebook/jupyter"
)

var (
	rounds = flag.Int("rounds", 11, "how often to time each kind of cell")
	only   = flag.String("only", "", "time only the charts, or only the variables")
)

// A kind is the statements of a timed cell, which may use the constant title. before and after are
// whole cells that are not timed.
type kind struct{ name, code, before, after string }

const imports = `import (
	"bytes"
	"fmt"
	"time"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
	"github.com/gpukit-go/gpukit/gpukit/chart"
	"github.com/gpukit-go/gpukit/gpukit/nb"
	"github.com/janpfeifer/gonb/gonbui"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
)`

const useSession = `ctx, s := nb.Start()
w := nb.Must(s.Keep(ctx, "w", func() (*gpukit.Tensor, error) { return s.Upload(ctx, []float64{1, 2, 3, 4}, 2, 2) }))
y := nb.Must(nb.Must(s.GEMM(ctx, w, w)).Float64s(ctx))
`

const makePlot = `p := plot.New()
p.Title.Text = title
line, _ := plotter.NewLine(plotter.XYs{{1, y[0]}, {2, y[1]}, {3, y[2]}, {4, y[3]}})
p.Add(line)
`

var chartKinds = []kind{
	{name: "gonum/plot alone", code: "y := []float64{7, 10, 15, 22}\n" + makePlot + `image, _ := p.WriterTo(6*vg.Inch, 3.6*vg.Inch, "png")
var b bytes.Buffer
image.WriteTo(&b)
gonbui.DisplayPNG(b.Bytes())
gonbui.Sync()`},
	{name: "session alone", code: useSession + "nb.Show(title, y)"},
	{name: "session and gonum/plot", code: useSession + makePlot + "nb.Show(p)"},
	{name: "session and chart.Figure", code: useSession + "nb.Show(chart.Figure{Title: title, Series: []chart.Series{{Y: y}}})"},
}

func main() {
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() != 1 || *rounds < 1 {
		log.Fatal("usage: cell [-rounds N] [-only charts|variables] GPUKIT")
	}
	if *only != "variables" {
		report("A warm, edited notebook cell", chartKinds)
	}
	if *only != "charts" {
		report("Carrying variables", variableKinds())
	}
}

func report(title string, kinds []kind) {
	ends, err := execute(flag.Arg(0), notebook(kinds))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: median of %d\n", title, *rounds)
	var first time.Duration
	for k, kind := range kinds {
		var times []time.Duration
		for i := 2 * (len(kinds) + k); i < len(ends); i += 2 * len(kinds) { // the first round warms up
			times = append(times, ends[i+1]-ends[i])
		}
		slices.Sort(times)
		median := times[len(times)/2]
		if k == 0 {
			first = median
		}
		fmt.Printf("  %-26s %6.3f s  (%.3f to %.3f)  %.2f×  %+4d ms\n", kind.name, median.Seconds(), times[0].Seconds(), times[len(times)-1].Seconds(),
			median.Seconds()/first.Seconds(), (median - first).Milliseconds())
	}
}

// execute runs the notebook, and returns the time at which each timed cell ended.
func execute(gpukit string, notebook []byte) ([]time.Duration, error) {
	dir, err := os.MkdirTemp("", "gpukit-bench-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "cells.ipynb")
	if err := os.WriteFile(path, notebook, 0o666); err != nil {
		return nil, err
	}
	if out, err := exec.Command(gpukit, "notebook", "execute", path).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, out)
	}
	executed, err := jupyter.ReadNotebook(path)
	if err != nil {
		return nil, err
	}
	var ends []time.Duration
	for _, c := range executed.Cells {
		if !strings.HasSuffix(string(c.Source), printClock) {
			continue
		}
		if len(c.Outputs) < 2 || c.Outputs[0].Type != "display_data" {
			return nil, fmt.Errorf("this cell did not show a result and then the clock:\n%s", c.Source)
		}
		clock, err := strconv.ParseInt(strings.TrimSpace(string(c.Outputs[len(c.Outputs)-1].Text)), 10, 64)
		if err != nil {
			return nil, err
		}
		ends = append(ends, time.Duration(clock))
	}
	return ends, nil
}

const printClock = "fmt.Println(time.Now().UnixNano())"

func notebook(kinds []kind) []byte {
	sources := []string{imports}
	for i := range (*rounds + 1) * len(kinds) {
		k := kinds[i%len(kinds)]
		timed := func(n int) string {
			return fmt.Sprintf("%%%%\nconst title = \"cell %d\"\n%s\n%s", n, k.code, printClock)
		}
		sources = append(sources, k.before, timed(2*i), timed(2*i+1), k.after)
	}
	var cells []any
	for _, source := range sources {
		cells = append(cells, map[string]any{"cell_type": "code", "source": source, "metadata": struct{}{}, "outputs": []any{}, "execution_count": nil})
	}
	data, _ := json.Marshal(map[string]any{"nbformat": 4, "nbformat_minor": 4, "metadata": struct{}{}, "cells": cells})
	return data
}
