package chart

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gpukit-go/gpukit/internal/files/table"
	"github.com/gpukit-go/gpukit/internal/text/layout"
	"github.com/gpukit-go/gpukit/internal/text/units"
)

// A Graph is a network's named nodes and its connections. [Network] makes one.
type Graph struct {
	Names       []string // by position; the first Inputs of them are the inputs
	Inputs      int
	Outputs     []int // positions
	Connections []Connection
}

// A Connection joins two nodes of a Graph, which it names by position.
type Connection struct {
	From, To int
	Weight   float64
	Gater    int // the node whose activation multiplies the weight, or 0 for none
}

// A larger graph could not be read on a page.
const maxGraphNodes, maxGraphConnections = 200, 2000

// styleOf returns the legend's entry for a connection.
func styleOf(c Connection) Series {
	s := Series{Name: "positive weight", Color: blue}
	if c.Weight < 0 {
		s.Name, s.Color = "negative weight", vermilion
	}
	if c.From >= c.To {
		s.Name, s.Mark = s.Name+", from the previous step", Dashed
	}
	return s
}

func (f Figure) prepareGraph() (preparedFigure, error) {
	g := f.Graph
	if len(g.Names) == 0 || len(g.Names) > maxGraphNodes || len(g.Connections) > maxGraphConnections {
		return preparedFigure{}, fmt.Errorf("chart: a network of %s and %s cannot be drawn; the limits are %d and %s",
			units.Of(len(g.Names), "nodes"), units.Of(len(g.Connections), "connections"), maxGraphNodes, units.Count(maxGraphConnections))
	}
	sc := preparedFigure{}
	for _, c := range g.Connections {
		if min(c.From, c.To) < 0 || max(c.From, c.To, c.Gater) >= len(g.Names) {
			return sc, fmt.Errorf("chart: a connection from %d to %d joins nodes that the graph does not have", c.From, c.To)
		}
		if s := styleOf(c); !slices.ContainsFunc(sc.legend, func(entry Series) bool { return entry.Name == s.Name }) {
			sc.legend = append(sc.legend, s)
		}
	}
	slices.SortFunc(sc.legend, func(a, b Series) int { return cmp.Or(cmp.Compare(a.Mark, b.Mark), a.Color-b.Color) })
	sc.panels = []panel{{Figure: Figure{Graph: g}, places: g.layOut()}}
	return sc, nil
}

// A slot is a place in a layer. It holds a node, or a connection that passes through the layer. Lines run only between
// the layers and through their own slots, so that none crosses a node's name.
type slot struct {
	layer  int
	isNode bool
	before []*slot   // the slots of the previous layer that lead here
	y      vg.Length // of its middle, downwards from the middle of the drawing
}

const nodeSlot, passingSlot, nodeHeight vg.Length = 34, 7, 17

func (s *slot) height() vg.Length {
	if s.isNode {
		return nodeSlot
	}
	return passingSlot
}

// A graphLayout has a slot for each node, and for each connection the slots along it from left to right.
type graphLayout struct {
	nodes  []*slot
	routes [][]*slot
	layers int
	height vg.Length
}

// depths returns each node's layer, which is one after the deepest of the earlier nodes that it is connected with.
// An output that is connected with no later node goes in the last layer.
func (g *Graph) depths() []int {
	depths, leadsOn := make([]int, len(g.Names)), make([]bool, len(g.Names))
	for node := max(g.Inputs, 0); node < len(depths); node++ {
		depths[node] = 1
		for _, c := range g.Connections {
			if earlier := min(c.From, c.To); max(c.From, c.To) == node && earlier < node {
				depths[node], leadsOn[earlier] = max(depths[node], depths[earlier]+1), true
			}
		}
	}
	last := slices.Max(depths)
	for node := range depths {
		if slices.Contains(g.Outputs, node) && !leadsOn[node] {
			depths[node] = last
		}
	}
	return depths
}

func (g *Graph) layOut() (l graphLayout) {
	depths := g.depths()
	layers := make([][]*slot, slices.Max(depths)+1)
	add := func(s *slot) *slot {
		layers[s.layer] = append(layers[s.layer], s)
		return s
	}
	for _, depth := range depths {
		l.nodes = append(l.nodes, add(&slot{layer: depth, isNode: true}))
	}
	for _, c := range g.Connections {
		route, end := []*slot{l.nodes[min(c.From, c.To)]}, l.nodes[max(c.From, c.To)]
		for layer := route[0].layer + 1; layer <= end.layer; layer++ {
			next := end
			if layer < end.layer {
				next = add(&slot{layer: layer})
			}
			next.before, route = append(next.before, route[len(route)-1]), append(route, next)
		}
		l.routes = append(l.routes, route)
	}
	for _, layer := range layers {
		// Sorting a layer by the mean height of what leads to each slot avoids most crossings.
		var height vg.Length
		for _, s := range layer {
			for _, earlier := range s.before {
				s.y += earlier.y / vg.Length(len(s.before))
			}
			height += s.height()
		}
		slices.SortStableFunc(layer, func(a, b *slot) int { return cmp.Compare(a.y, b.y) })
		top := -height / 2
		for _, s := range layer {
			s.y, top = top+s.height()/2, top+s.height()
		}
		l.height = max(l.height, height)
	}
	l.layers = len(layers)
	return l
}

func (p panel) drawGraph(c draw.Canvas) {
	g, l := p.Graph, p.places
	style := aligned(textStyle(9, ink), text.XCenter, text.YCenter)
	var widest vg.Length
	for _, name := range g.Names {
		widest = max(widest, style.Width(layout.Plain(name)))
	}
	width := min(widest+6, 0.7*c.Size().X/vg.Length(l.layers)) // of a node's box
	style.Font.Size = max(style.Font.Size*min((width-4)/widest, 1), 5)
	pitch := (c.Size().X - width) / vg.Length(max(l.layers-1, 1))
	leftOf := func(s *slot) vg.Point { return vg.Point{X: c.Min.X + pitch*vg.Length(s.layer), Y: c.Center().Y - s.y} }

	heaviest := math.SmallestNonzeroFloat64
	for _, connection := range g.Connections {
		if isFinite(connection.Weight) {
			heaviest = max(heaviest, math.Abs(connection.Weight))
		}
	}
	for i, route := range l.routes {
		var path vg.Path
		at := leftOf(route[0]).Add(vg.Point{X: width})
		if len(route) == 1 { // a loop over the node's box
			top := at.Add(vg.Point{X: -width / 2, Y: nodeHeight / 2})
			path.Move(top.Add(vg.Point{X: -5}))
			path.CubeTo(top.Add(vg.Point{X: -9, Y: 10}), top.Add(vg.Point{X: 9, Y: 10}), top.Add(vg.Point{X: 5}))
		} else {
			path.Move(at)
		}
		for _, s := range route[1:] {
			to, bend := leftOf(s), vg.Point{X: (pitch - width) / 2}
			path.CubeTo(at.Add(bend), to.Sub(bend), to)
			if at = to.Add(vg.Point{X: width}); !s.isNode {
				path.Line(at)
			}
		}
		line, share := styleOf(g.Connections[i]).stroke(), math.Abs(g.Connections[i].Weight)/heaviest
		if line.Width = 3; share < 1 {
			line.Width = vg.Length(0.5 + 2.5*share)
		}
		c.SetLineStyle(line)
		c.Stroke(path)
	}
	for i, s := range l.nodes {
		box := vg.Rectangle{Min: leftOf(s).Sub(vg.Point{Y: nodeHeight / 2}), Max: leftOf(s).Add(vg.Point{X: width, Y: nodeHeight / 2})}
		var fill color.Color = color.White
		if i < g.Inputs || slices.Contains(g.Outputs, i) {
			fill = faint
		}
		fillBox(c, fill, box.Min.X, box.Min.Y, box.Max.X, box.Max.Y)
		c.SetLineStyle(axisLine)
		c.Stroke(box.Path())
		c.FillText(style, leftOf(s).Add(vg.Point{X: width / 2, Y: 1}), shorten(g.Names[i], style, width-2))
	}
}

// writeGraph writes the graph as a picture, without the title and the legend that the page already has.
func (h *htmlRenderer) writeGraph(p panel) {
	svg := Figure{}.svg(preparedFigure{panels: []panel{p}}, twoColumns)
	h.printf(`<img alt="%s" src="data:image/svg+xml;base64,%s">`, "A network of "+units.List(p.Graph.Names), safeHTML(base64.StdEncoding.EncodeToString(svg)))
}

// graphLines lists what each node receives, since lines between the nodes cannot be drawn clearly with characters.
func graphLines(g *Graph, width int) (lines []string) {
	for node, name := range g.Names {
		var terms []string
		for _, c := range g.Connections {
			if c.To == node {
				terms = append(terms, units.Number(c.Weight)+" × "+g.Names[c.From]+map[bool]string{true: " (previous step)"}[c.From >= c.To])
			}
		}
		if terms != nil {
			lines = append(lines, layout.WrapAt(name+" ← "+units.List(terms), width)...)
		}
	}
	return lines
}

func (g *Graph) writeTSV(w *table.Writer) {
	w.Row("from", "to", "weight", "gate")
	for _, c := range g.Connections {
		gate := ""
		if c.Gater > 0 {
			gate = g.Names[c.Gater]
		}
		w.Text(g.Names[c.From], g.Names[c.To]).Float(c.Weight).Text(gate).End()
	}
}
