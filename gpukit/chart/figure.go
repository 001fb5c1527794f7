// Package chart draws a [Figure] as PNG or SVG through gonum/plot, or as text
// for a terminal. [Of] gives the figures of a comparison.
//
// Legends sit above the data. Colours are safe for colour-blind readers, and
// markers tell lines apart without them.
package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// A Figure describes a chart: lines, points and histograms over two axes, bars
// over categories, or a grid of panels.
type Figure struct {
	// Name is a stem for file names, such as "timing".
	Name string
	// Title states the finding, and Caption what is drawn.
	Title, Caption string
	X, Y           Axis
	Series         []Series
	Rules          []Rule
	// Stacked lays the bars of a category end to end. If Y's unit is Percent,
	// each category is scaled to a whole.
	Stacked bool
	// Panels are drawn in a grid, under one legend, instead of Series. A panel
	// whose axis has no Label shares this figure's, range included.
	Panels []Figure
	// Timed marks a figure of measured times, which differ from run to run.
	Timed bool
}

// An Axis says how one dimension is scaled and labelled.
type Axis struct {
	Label string
	Unit  Unit
	// Log makes it logarithmic. Values that are not positive are left out.
	Log bool
	// Min and Max fix the range, unless they are equal.
	Min, Max float64
	// Categories, on X, makes a bar chart with a row for each. The series' Y
	// values then run across the page.
	Categories []string
}

// A Unit says how an axis writes its values.
type Unit int

// The units.
const (
	Plain   Unit = iota
	Seconds      // 0.002 reads "2 ms"
	Bytes        // 2000 reads "2 kB"
	Percent      // 0.2 reads "20%"
	Ratio        // 2 reads "2×"
)

// A Series is one set of values. NaNs and infinities are left out.
type Series struct {
	// Name goes in the legend. Series of one name share a colour.
	Name string
	Mark Mark
	// X defaults to 1, 2, 3 and so on. For Bars it may hold the edges, one more
	// than Y.
	X, Y []float64
	// Low and High, if set, give a range around each Y.
	Low, High []float64
	// Color picks from the palette, from 1, or is Grey. Zero takes the next free one.
	Color int
}

// Grey is the Color of a series that only gives context.
const Grey = -1

// A Mark says how a series is drawn.
type Mark int

// The marks.
const (
	Line Mark = iota
	Dashed
	Points
	Bars
)

// A Rule is a labelled line across the chart at a value of Y, or with OnX of X.
type Rule struct {
	Label string
	At    float64
	OnX   bool
}

// Histogram bins values, evenly or on a logarithmic axis.
func Histogram(name string, values []float64, log bool) Series {
	s, axis := Series{Name: name, Mark: Bars}, Axis{Log: log}
	lo, hi, whole := math.Inf(1), math.Inf(-1), !log
	for _, v := range values {
		if t, ok := axis.transform(v); ok {
			lo, hi, whole = min(lo, t), max(hi, t), whole && v == math.Round(v)
		}
	}
	if lo > hi {
		return s
	}
	step := roundStep(max(hi-lo, 1e-9*math.Abs(hi), 1e-300) / 30)
	if lo == hi && !whole {
		step = roundStep(cmp.Or(math.Abs(hi), 1) / 10)
	}
	first := math.Floor(lo/step) * step
	if whole && step <= 1 {
		step, first = 1, lo-0.5
	}
	s.Y = make([]float64, max(int((hi-first)/step), 0)+1)
	for _, v := range values {
		if t, ok := axis.transform(v); ok {
			s.Y[min(max(int((t-first)/step), 0), len(s.Y)-1)]++
		}
	}
	for i := range len(s.Y) + 1 {
		edge := first + float64(i)*step
		if log {
			edge = math.Pow(10, edge)
		}
		s.X = append(s.X, edge)
	}
	return s
}

// A panel is a figure made ready to draw, by either renderer.
type panel struct {
	Figure
	x, y             scale
	sharedX, sharedY bool
}

// A scene is the panels of a figure and its legend.
type scene struct {
	panels []panel
	legend []Series
}

const maxPanels = 64

// compose checks a figure, fills in its defaults and scales its axes.
func (f Figure) compose() (scene, error) {
	var sc scene
	figures := f.Panels
	if len(figures) == 0 {
		figures = []Figure{{Series: f.Series}}
	} else if len(figures) > maxPanels {
		return sc, fmt.Errorf("chart: %d panels are over the limit of %d", len(figures), maxPanels)
	}
	for _, figure := range figures {
		p := panel{Figure: figure, sharedX: figure.X.Label == "" && figure.X.Categories == nil, sharedY: figure.Y.Label == ""}
		if p.sharedX {
			p.X = f.X
		}
		if p.sharedY {
			p.Y = f.Y
		}
		p.Stacked, p.Rules, p.Series = p.Stacked || f.Stacked, slices.Concat(f.Rules, p.Rules), slices.Clone(p.Series)
		for i := range p.Series {
			if err := p.complete(&p.Series[i]); err != nil {
				return sc, fmt.Errorf("chart: series %s %w", cmp.Or(p.Series[i].Name, fmt.Sprint(i+1)), err)
			}
		}
		if p.Stacked && p.bars() {
			p.stack()
		}
		sc.panels = append(sc.panels, p)
	}
	sc.paint()
	for i := range sc.panels {
		p := &sc.panels[i]
		var xs, ys extent
		for j, other := range sc.panels {
			if i == j || p.sharedX && other.sharedX {
				other.extendX(&xs)
			}
			if i == j || p.sharedY && other.sharedY {
				other.extendY(&ys)
			}
		}
		p.x, p.y = newScale(p.X, xs), newScale(p.Y, ys)
	}
	return sc, nil
}

func (p panel) bars() bool { return len(p.X.Categories) > 0 }

// complete checks a series' lengths, and gives it X values; for Bars, edges.
func (p panel) complete(s *Series) error {
	n := len(s.Y)
	switch {
	case p.bars() && n != len(p.X.Categories):
		return fmt.Errorf("has %d values for %d categories", n, len(p.X.Categories))
	case len(s.Low) != len(s.High) || len(s.Low) != 0 && len(s.Low) != n:
		return fmt.Errorf("has %d values, %d low ones and %d high ones", n, len(s.Low), len(s.High))
	case p.bars():
		s.Mark, s.X, s.Low, s.High = Bars, nil, nil, nil
		return nil
	case len(s.X) == 0:
		for i := range n {
			s.X = append(s.X, float64(i+1))
		}
	case len(s.X) != n && (s.Mark != Bars || len(s.X) != n+1):
		return fmt.Errorf("has %d x values and %d y values", len(s.X), n)
	}
	if s.Mark == Bars && len(s.X) == n && n > 0 {
		edges := []float64{s.X[0] - 0.5, s.X[0] + 0.5}
		if n > 1 {
			edges = []float64{s.X[0] - (s.X[1]-s.X[0])/2}
			for i := 1; i < n; i++ {
				edges = append(edges, (s.X[i-1]+s.X[i])/2)
			}
			edges = append(edges, 2*s.X[n-1]-edges[n-1])
		}
		s.X = edges
	}
	return nil
}

// stack sets each bar's Low and High to its ends, and drops empty series.
func (p *panel) stack() {
	length := func(v float64) float64 {
		if v > 0 && v < math.Inf(1) {
			return v
		}
		return 0
	}
	n := len(p.X.Categories)
	totals, ends := make([]float64, n), make([]float64, n)
	p.Series = slices.DeleteFunc(p.Series, func(s Series) bool {
		return !slices.ContainsFunc(s.Y, func(v float64) bool { return length(v) > 0 })
	})
	for _, s := range p.Series {
		for i, v := range s.Y {
			totals[i] += length(v)
		}
	}
	for k := range p.Series {
		s := &p.Series[k]
		s.Low, s.Y = slices.Clone(ends), slices.Clone(s.Y)
		for i, v := range s.Y {
			if s.Y[i] = length(v); p.Y.Unit == Percent && totals[i] > 0 {
				s.Y[i] /= totals[i]
			}
			ends[i] += s.Y[i]
		}
		s.High = slices.Clone(ends)
	}
	if p.Y.Log = false; p.Y.Unit == Percent {
		p.Y.Min, p.Y.Max = 0, 1
	}
}

// paint gives every series a colour, and lists the named ones in the legend.
func (sc *scene) paint() {
	taken := map[int]bool{}
	for _, p := range sc.panels {
		for _, s := range p.Series {
			taken[s.Color] = true
		}
	}
	chosen, next := map[string]int{}, 1
	for _, p := range sc.panels {
		for i := range p.Series {
			s := &p.Series[i]
			key := cmp.Or(s.Name, fmt.Sprint("\x00", i))
			if _, seen := chosen[key]; !seen {
				if chosen[key] = s.Color; s.Color == 0 {
					for taken[next] {
						next++
					}
					chosen[key], taken[next] = next, true
				}
				if s.Name != "" {
					sc.legend = append(sc.legend, Series{Name: s.Name, Mark: s.Mark, Y: s.Y, Color: chosen[key]})
				}
			}
			s.Color = cmp.Or(s.Color, chosen[key])
		}
	}
}

// columns returns how many panels go side by side.
func (sc scene) columns() int {
	n := len(sc.panels)
	switch {
	case sc.panels[0].bars():
		return min(n, 2)
	case n <= 3:
		return n
	}
	return min(int(math.Ceil(math.Sqrt(float64(n)))), 4)
}

// fewPoints is the most that a line may have and still show a marker at each.
const fewPoints = 24

func (s Series) marked() bool { return s.Mark == Points || s.Mark == Line && len(s.Y) <= fewPoints }
