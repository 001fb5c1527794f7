package chart

import (
	"image/color"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A hue is a colour of the palette, with its nearest among a terminal's 256.
type hue struct {
	rgb      uint32
	terminal int
}

// palette holds the colours of Okabe and Ito, then some of Paul Tol's.
var palette = []hue{
	{0x0072B2, 32}, {0xD55E00, 166}, {0x009E73, 36}, {0xCC79A7, 175}, {0xE69F00, 214}, {0x56B4E9, 74},
	{0x332288, 62}, {0xF0E442, 227}, {0x882255, 125}, {0x999933, 142}, {0x99DDCC, 116}, {0x663300, 94},
}

// Colours that figures of results pick by name.
const (
	blue = iota + 1
	vermilion
	green
	pink
	orange
	sky
	indigo
	yellow
	wine
)

func hueOf(colour int) hue {
	if colour < 1 {
		return hue{0x8C9196, 245}
	}
	return palette[(colour-1)%len(palette)]
}

func (h hue) alpha(a uint8) color.NRGBA {
	return color.NRGBA{R: uint8(h.rgb >> 16), G: uint8(h.rgb >> 8), B: uint8(h.rgb), A: a}
}

func (h hue) solid() color.NRGBA { return h.alpha(255) }

// lettering is the colour of text that lies on h.
func (h hue) lettering() color.Color {
	if c := h.solid(); 3*int(c.R)+6*int(c.G)+int(c.B) > 1350 {
		return ink
	}
	return color.White
}

var (
	ink   = color.Gray{Y: 0x20}
	muted = color.Gray{Y: 0x5a}
	faint = color.Gray{Y: 0xe6}
)

func lettering(size vg.Length, c color.Color) text.Style {
	return text.Style{Color: c, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

func bold(size vg.Length) text.Style {
	style := lettering(size, ink)
	style.Font.Weight = xfont.WeightBold
	return style
}

func aligned(style text.Style, x text.XAlignment, y text.YAlignment) text.Style {
	style.XAlign, style.YAlign = x, y
	return style
}

// shapeOf picks one of four markers: circle, triangle, square, diamond.
func shapeOf(colour int) int {
	if colour < 1 {
		return 3
	}
	return (colour - 1) % 4
}

func drawMarker(c draw.Canvas, colour int, fill color.Color, at vg.Point, r vg.Length) {
	corners := [][]vg.Point{
		nil,
		{{Y: 1.25}, {X: -1.15, Y: -0.8}, {X: 1.15, Y: -0.8}},
		{{X: -0.88, Y: -0.88}, {X: 0.88, Y: -0.88}, {X: 0.88, Y: 0.88}, {X: -0.88, Y: 0.88}},
		{{Y: 1.25}, {X: 1.1}, {Y: -1.25}, {X: -1.1}},
	}[shapeOf(colour)]
	if corners == nil {
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: fill, Radius: r, Shape: draw.CircleGlyph{}}, at)
		return
	}
	for i, corner := range corners {
		corners[i] = at.Add(corner.Scale(r))
	}
	c.FillPolygon(fill, corners)
}

func fillBox(c draw.Canvas, fill color.Color, x0, y0, x1, y1 vg.Length) {
	c.FillPolygon(fill, []vg.Point{{X: x0, Y: y0}, {X: x1, Y: y0}, {X: x1, Y: y1}, {X: x0, Y: y1}})
}

func (s Series) stroke() draw.LineStyle {
	style := draw.LineStyle{Color: hueOf(s.Color).solid(), Width: 1.7}
	if s.Mark == Dashed {
		style.Width, style.Dashes = 1.2, []vg.Length{4, 3}
	}
	return style
}
