package chart

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// maxNames is the most names that an image writes in a panel. More would hide the data.
const maxNames = 24

// A namedSpot is a point, or the end of a line, with its label.
type namedSpot struct {
	spot
	name string
}

// names returns the labels that a report would show on hover, and an image must write.
func (p panel) names() (all []namedSpot) {
	for _, s := range p.Series {
		var named []namedSpot
		for i, name := range s.Labels {
			x, hasX := p.x.at(s.X[i])
			y, hasY := p.y.at(s.Y[i])
			if hasX && hasY && (spot{x, y}).inside() && name != "" {
				named = append(named, namedSpot{spot{x, y}, name})
			}
		}
		switch {
		case s.Mark == Points:
			all = append(all, named...)
		case s.Mark != Bars && len(named) > 1 && len(slices.Compact(slices.Clone(s.Labels))) == 1:
			all = append(all, named[len(named)-1])
		}
	}
	return all
}

// drawNames writes each name beside its spot, unless it would lie on another.
func (m marks) drawNames(c draw.Canvas, taken []vg.Rectangle) {
	if m.bars() {
		return
	}
	names := m.names()
	if len(names) > maxNames {
		return
	}
	const height, gap = 10, 8
	style := lettering(8.5, ink)
	for _, n := range names {
		name := shorten(n.name, style, c.Size().X/3)
		x, y, width := c.X(n.x), c.Y(n.y), style.Width(name)
		corners := []vg.Point{
			{X: x + gap, Y: y - height/2}, {X: x - gap - width, Y: y - height/2},
			{X: x - width, Y: y + gap/2}, {X: x - width, Y: y - gap/2 - height},
			{X: x, Y: y + gap/2}, {X: x, Y: y - gap/2 - height},
		}
		box := m.clearest(c, corners, vg.Point{X: width, Y: height}, taken)
		if !slices.ContainsFunc(taken, func(other vg.Rectangle) bool { return overlap(box, other) }) {
			c.FillText(style, box.Min, name)
			taken = append(taken, box)
		}
	}
}
