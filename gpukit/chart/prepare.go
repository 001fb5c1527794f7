package chart

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// A panel is one plot of a figure, with its defaults filled in and its axes scaled.
type panel struct {
	Figure
	x, y             scale
	sharedX, sharedY bool

	colours      scale // of a Grid
	hasColourBar bool
	places       graphLayout // of a Graph
}

// A preparedFigure holds a figure's panels and legend. The image, HTML and text renderers all
// draw from it.
type preparedFigure struct {
	panels []panel
	legend []Series
}

const maxPanels = 64

// prepare checks a figure, fills in its defaults and scales its axes.
func (f Figure) prepare() (preparedFigure, error) {
	if f.Grid != nil {
		return f.prepareGrid()
	} else if f.Graph != nil {
		return f.prepareGraph()
	}
	var sc preparedFigure
	figures := f.Panels
	if len(figures) == 0 {
		figures = []Figure{{Series: f.Series}}
	} else if len(figures) > maxPanels {
		return sc, fmt.Errorf("chart: %d panels are over the limit of %d", len(figures), maxPanels)
	}
	for _, figure := range figures {
		if figure.Grid != nil || figure.Graph != nil {
			return sc, errors.New("chart: a heat map, an image or a network cannot be a panel; show it as a figure of its own")
		}
		p := panel{Figure: figure, sharedX: figure.X.Label == "" && figure.X.Categories == nil, sharedY: figure.Y.Label == ""}
		if p.sharedX {
			p.X = f.X
		}
		if p.sharedY {
			p.Y = f.Y
		}
		p.Stacked, p.Rules, p.Series = p.Stacked || f.Stacked, slices.Concat(f.Rules, p.Rules), slices.Clone(p.Series)
		for i := range p.Series {
			if err := p.completeSeries(&p.Series[i]); err != nil {
				return sc, fmt.Errorf("chart: series %s %w", cmp.Or(p.Series[i].Name, fmt.Sprint(i+1)), err)
			}
		}
		if p.Stacked && p.isBarChart() {
			p.stack()
		}
		p.dropCrowdedMarkers()
		sc.panels = append(sc.panels, p)
	}
	sc.dropEmptySeries()
	sc.assignColours()
	for i := range sc.panels {
		p := &sc.panels[i]
		var xs, ys dataRange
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

func (p panel) isBarChart() bool { return len(p.X.Categories) > 0 }

// completeSeries checks the lengths of a series' slices and fills in its X values. For Bars, X
// becomes the edges of the bins.
func (p panel) completeSeries(s *Series) error {
	n := len(s.Y)
	switch {
	case p.isBarChart() && n != len(p.X.Categories):
		return fmt.Errorf("has %d values for %d categories", n, len(p.X.Categories))
	case len(s.Low) != len(s.High) || len(s.Low) != 0 && len(s.Low) != n:
		return fmt.Errorf("has %d values, %d low ones and %d high ones", n, len(s.Low), len(s.High))
	case len(s.Labels) != 0 && len(s.Labels) != n:
		return fmt.Errorf("has %d values and %d labels", n, len(s.Labels))
	case p.isBarChart():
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

// stack sets the Low and High of each stacked bar to where the bar starts and ends.
func (p *panel) stack() {
	length := func(v float64) float64 {
		if v > 0 && v < math.Inf(1) {
			return v
		}
		return 0
	}
	n := len(p.X.Categories)
	totals, ends := make([]float64, n), make([]float64, n)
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

// dropEmptySeries removes each series of stacked bars that is zero in every panel.
func (sc *preparedFigure) dropEmptySeries() {
	used := map[string]bool{}
	for _, p := range sc.panels {
		for _, s := range p.Series {
			used[s.Name] = used[s.Name] || !p.Stacked || !p.isBarChart() || slices.Max(s.Y) > 0
		}
	}
	for i, p := range sc.panels {
		sc.panels[i].Series = slices.DeleteFunc(p.Series, func(s Series) bool { return !used[s.Name] })
	}
}

// assignColours gives every series a colour, and lists the named ones in the legend.
func (sc *preparedFigure) assignColours() {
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
func (sc preparedFigure) columns() int {
	n := len(sc.panels)
	switch {
	case sc.panels[0].isBarChart():
		return min(n, 2)
	case n <= 3:
		return n
	}
	return min(int(math.Ceil(math.Sqrt(float64(n)))), 4)
}

// A line with at most fewPoints values gets a marker at each value.
const fewPoints = 24

func (s Series) hasMarkers() bool {
	return s.Mark == Points || s.Mark == Line && len(s.Y) > 0 && len(s.Y) <= fewPoints
}

// plainLine is the Mark of a prepared line that gets no markers.
const plainLine Mark = -1

// dropCrowdedMarkers takes the markers off the lines if there are so many that the markers would hide them.
func (p *panel) dropCrowdedMarkers() {
	const manyLines = 24
	for i, s := range p.Series {
		if s.Mark == Line && len(p.Series) > manyLines {
			p.Series[i].Mark = plainLine
		}
	}
}
