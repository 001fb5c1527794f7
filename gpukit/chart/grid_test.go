package chart

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
	"github.com/gpukit-go/gpukit/internal/text/layout"
)

// drawEveryWay fails the test unless f draws in all forms, and its text fits.
func drawEveryWay(t *testing.T, f Figure) {
	t.Helper()
	svgText(t, f)
	devtest.Must(f.HTML())
	devtest.Must(f.TSV())
	for _, colour := range []bool{false, true} {
		for line := range strings.Lines(devtest.Must(f.Text(40, colour))) {
			if layout.Width(strings.TrimSuffix(line, "\n")) > 40 {
				t.Errorf("%q is too wide", line)
			}
		}
	}
}

func TestAHeatMapHasRowZeroAtTheTop(t *testing.T) {
	s := devtest.Open(t, "cpu")
	tensor := devtest.Must(s.Upload(t.Context(), []int32{9, 0, 0, 0, 0, 0}, 2, 3))
	for _, data := range []any{tensor, [][]uint8{{9, 0, 0}, {0, 0, 0}}, &image.Gray{Pix: []uint8{9, 0, 0, 0, 0, 0}, Stride: 3, Rect: image.Rect(5, 5, 8, 7)}} {
		if got := string(devtest.Must(devtest.Must(Heatmap(t.Context(), data)).TSV())); got != "row\t0\t1\t2\n0\t9\t0\t0\n1\t0\t0\t0\n" {
			t.Errorf("%T gives\n%s", data, got)
		}
	}
	f := devtest.Must(Heatmap(t.Context(), tensor))
	picture := devtest.Must(png.Decode(bytes.NewReader(devtest.Must(f.PNG()))))
	for at, want := range map[image.Point]uint32{{250, 200}: 0xFDE725, {900, 200}: 0x440154, {250, 550}: 0x440154} {
		if got := color.NRGBAModel.Convert(picture.At(at.X, at.Y)); got != (paletteColour{rgb: want}).solid() {
			t.Errorf("the pixel at %v is %v, want %06x", at, got, want)
		}
	}
	if lines := strings.Split(f.String(), "\n"); !strings.Contains(lines[2], "│@@@@") || !strings.HasSuffix(lines[2], "....") {
		t.Error(f)
	}
}

func TestAnyMatrixDraws(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	awkward := []float64{0, 1, -1, 1e-310, 1e308, -1e308, math.NaN(), math.Inf(1)}
	for _, shape := range [][2]int{{1, 1}, {1, 1500}, {1500, 1}, {3, 2}, {2, 2}, {1, 1}} {
		data := make([][]float64, shape[0])
		for i := range shape[0] * shape[1] {
			data[i/shape[1]] = append(data[i/shape[1]], awkward[random.IntN(len(awkward))])
		}
		drawEveryWay(t, devtest.Must(Image(t.Context(), data)))
		drawEveryWay(t, devtest.Must(Differences(t.Context(), data, slices.Repeat(data[:1], len(data)))))
		drawEveryWay(t, devtest.Must(HistogramOf(t.Context(), Bins{Count: 3}, data)))
	}
	for want, data := range map[string]any{"row 1 has 1 values, and row 0 has 2": [][]int{{1, 2}, {3}}, "no values": [][]int{{}}, "does not hold numbers": []string{"a"}, "cannot draw <nil>": nil} {
		if _, err := Heatmap(t.Context(), data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLargeDataIsReducedByMeansAndDifferencesByPeaks(t *testing.T) {
	a := make([]uint64, 2*partSize)
	for i := range a {
		a[i] = 1 << 63
	}
	b := slices.Clone(a)
	b[partSize+5]++ // a float64 could not tell the two apart
	f := devtest.Must(Differences(t.Context(), a, b))
	if at := slices.Index(f.Grid.Cells, 1); at != 64 || !strings.Contains(f.Title, "in 1 of 524,288 values, and most at row 0, column 262149") {
		t.Errorf("%s, in cell %d", f.Title, at)
	}
	f = devtest.Must(Heatmap(t.Context(), slices.Repeat([]float64{1, math.NaN(), 4}, maxCells)))
	if f.Grid.Cells[0] != 2.5 || !strings.Contains(f.Caption, "512 NaN or infinite. A cell is the mean of 1 × 3 values") {
		t.Error(f.Grid.Cells[0], f.Caption)
	}
	f = devtest.Must(Image(t.Context(), [][][]uint8{{{255, 0, 0, 255}, {0, 0, 0, 0}}}))
	if drawEveryWay(t, f); !slices.Equal(f.Grid.Cells, []float64{1, 0, 0, 1, 1, 1}) {
		t.Error(f.Grid.Cells)
	}
}

func TestBinsCountAsNumPyDoes(t *testing.T) {
	values := [][]float64{{0, 1, 2}, {2.5, 4, math.NaN()}}
	for _, c := range []struct {
		bins    Bins
		want    []float64
		leftOut string
	}{
		{Bins{Count: 4}, []float64{1, 1, 2, 1}, "1 value"}, {Bins{Edges: []float64{1, 2, 2.5}}, []float64{1, 2}, "3 values"}, {Bins{Count: 1, Log: true}, []float64{4}, "2 values"},
	} {
		if f := devtest.Must(HistogramOf(t.Context(), c.bins, values)); !slices.Equal(f.Series[0].Y, c.want) || !strings.Contains(f.Caption, c.leftOut) {
			t.Errorf("%+v gives %v. %s", c.bins, f.Series[0].Y, f.Caption)
		}
	}
	if _, err := HistogramOf(t.Context(), Bins{Edges: []float64{2, 1}}, values); err == nil {
		t.Error("falling edges are accepted")
	}
}

func TestNoLineOfANetworkCrossesANode(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 10 {
		g := &Graph{Names: slices.Repeat([]string{"<node>"}, 9), Inputs: 3, Outputs: []int{5, 8}}
		for range 15 {
			g.Connections = append(g.Connections, Connection{From: random.IntN(9), To: 3 + random.IntN(6), Weight: random.NormFloat64()})
		}
		drawEveryWay(t, Figure{Graph: g})
		l := g.layOut()
		for i, route := range l.routes {
			c := g.Connections[i]
			if route[0] != l.nodes[min(c.From, c.To)] || route[len(route)-1] != l.nodes[max(c.From, c.To)] {
				t.Fatalf("the line of %+v ends elsewhere", c)
			}
			for k, s := range route {
				crosses := func(node *slot) bool {
					return node != s && node.layer == s.layer && math.Abs(float64(node.y-s.y)) < float64(nodeHeight)
				}
				if s.layer != route[0].layer+k || slices.ContainsFunc(l.nodes, crosses) {
					t.Fatalf("the line of %+v crosses a node in layer %d", c, s.layer)
				}
			}
		}
	}
}
