// Package chart draws a [Figure] as PNG or SVG through gonum/plot, or as text
// for a terminal. [Of] gives the figures of a comparison.
//
// Legends sit above the data. Colours are safe for colour-blind readers, and
// markers tell lines apart without them.
package chart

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
	// Timed marks a figure that depends on measured times, and so may differ
	// from run to run.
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
	// Labels, if set, name each value. A report shows the name on hover. Up to 24
	// names are also written, where they have room: beside Points, and at the end of
	// a line whose values all have the same one. A text chart has none.
	Labels []string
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
