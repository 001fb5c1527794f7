package display

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/chart"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/files/inputlog"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func digests(t *testing.T, value any) (all string) {
	t.Helper()
	for _, output := range devtest.Must(Of(t.Context(), value)) {
		all += output.Facts.Digest
	}
	return all
}

func linePlot(y float64) *plot.Plot {
	p := plot.New()
	p.Add(devtest.Must(plotter.NewLine(plotter.XYs{{X: 0, Y: 0}, {X: 1, Y: y}})))
	return p
}

func comparison(t *testing.T, name string, answer int) *compare.Result {
	w := compare.Func(name, func(context.Context, *gpukit.Session, int) (any, error) { return answer, nil })
	return devtest.Must(compare.Run(t.Context(), w, compare.Devices("cpu"), compare.Repeats(1)))
}

func TestDigestsFollowValuesAndNotTimings(t *testing.T) {
	s := devtest.Open(t, "cpu")
	// The difference lies beyond what is shown, and beyond the first read.
	tensor := func(last float32) *gpukit.Tensor {
		data := make([]float32, readChunk+3)
		data[len(data)-1] = last
		return devtest.Must(s.Upload(t.Context(), data))
	}
	long := func(last float64, took time.Duration) Table {
		return Table{Rows: append(make([][]any, maxRows), []any{last, took})}
	}
	figure := func(y float64, timed bool) chart.Figure {
		return chart.Figure{Series: []chart.Series{{Y: []float64{1, y}}}, Timed: timed}
	}
	gray := func(shade uint8) image.Image {
		return &image.Gray{Pix: []uint8{shade}, Stride: 1, Rect: image.Rect(0, 0, 1, 1)}
	}
	type row struct {
		N    int
		Took time.Duration
	}
	for name, c := range map[string]struct{ base, same, other any }{
		"text":    {"half-life: 2.8 s", "half-life: 2.8 s", "half-life: 2.9 s"},
		"rate":    {[][]string{{"flow"}, {"3 ml/s"}}, [][]string{{"flow"}, {"3 ml/s"}}, [][]string{{"flow"}, {"4 ml/s"}}},
		"name":    {[][]string{{"gene"}, {"16s"}}, [][]string{{"gene"}, {"16s"}}, [][]string{{"gene"}, {"18s"}}},
		"time":    {16 * time.Second, time.Millisecond, "16s"},
		"table":   {long(1, time.Second), long(1, time.Microsecond), long(math.Nextafter(1, 2), time.Second)},
		"structs": {[]row{{1, 5}}, []row{{1, time.Hour}}, []row{{2, 5}}},
		"tensor":  {tensor(1), tensor(1), tensor(2)},
		"matrix":  {mat.NewVecDense(9, nil), mat.NewDense(9, 1, nil), mat.NewVecDense(9, []float64{8: 1})},
		"stats":   {gpukit.Stats{Operations: 1}, gpukit.Stats{Operations: 1, DeviceTime: 5, Reuses: 1}, gpukit.Stats{Operations: 2}},
		"figure":  {figure(2, false), []chart.Figure{figure(2, false), figure(9, true)}, figure(3, false)},
		"image":   {gray(7), &image.RGBA{Pix: []uint8{7, 7, 7, 255}, Stride: 4, Rect: image.Rect(3, 0, 4, 1)}, gray(8)},
		"plot":    {linePlot(1), linePlot(1), linePlot(-1)},
		"result":  {comparison(t, "a", 1), comparison(t, "a", 1), comparison(t, "a", 2)},
	} {
		if base := digests(t, c.base); base == "" || base != digests(t, c.same) || base == digests(t, c.other) {
			t.Errorf("%s: digests %q, of the same %q, of another %q", name, base, digests(t, c.same), digests(t, c.other))
		}
	}
}

func TestNamesStayText(t *testing.T) {
	const name = `<script>"&`
	for _, value := range []any{
		Table{Title: name, Header: []string{name}, Rows: [][]any{{name, []byte(name)}}},
		[][]string{{name}, {name}},
		[]struct{ Name string }{{name}},
		gpukit.Profile{Device: name},
		comparison(t, name, 1),
	} {
		page := devtest.Must(Of(t.Context(), value))[0].HTML
		if strings.Contains(page, "<script") || !strings.Contains(page, "&lt;script&gt;") {
			t.Errorf("%T gives %s", value, page)
		}
	}
}

func TestTensorsOfEveryShape(t *testing.T) {
	s := devtest.Open(t, "cpu")
	upload := func(data any, shape ...int) *gpukit.Tensor {
		return devtest.Must(s.Upload(t.Context(), data, shape...))
	}
	for tensor, want := range map[*gpukit.Tensor]string{
		upload([]float32{1, float32(math.NaN()), 3}):   "float32[3], from 1 to 3, mean 2, 1 NaN 0 1 2 0 1 NaN 3",
		upload([]int32{1, 2, 3, 4}, 2, 1, 2):           "int32[2 1 2], from 1 to 4, mean 2.5 0 1 0 1 2 1 3 4",
		upload([]uint8{8: 9}):                          "uint8[9], from 0 to 9, mean 1 0 1 2 3 4 5 6 7 … 0 0 0 0 0 0 0 0 0",
		devtest.Must(upload([]float32{0.1}).Reshape()): "0.1 (float32)",
		upload([]float64{}, 3, 0):                      "float64[3 0]",
	} {
		if got := strings.Join(strings.Fields(devtest.Must(Of(t.Context(), tensor))[0].Text), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPlots(t *testing.T) {
	p := linePlot(1)
	if _, err := png.Decode(bytes.NewReader(devtest.Must(Of(t.Context(), p))[0].PNG)); err != nil {
		t.Error(err)
	}
	p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.LogTicks{}
	if _, err := Of(t.Context(), p); err == nil {
		t.Error("a zero on a logarithmic axis gave no error")
	}
	if outputs, err := Of(t.Context(), (*plot.Plot)(nil)); outputs != nil || err != nil {
		t.Errorf("a nil gave %v, %v", outputs, err)
	}
}

func TestAPointerInATableShowsItsValue(t *testing.T) {
	type row struct {
		Share *float64
		Took  *time.Duration
	}
	rows := func(share float64) []row { return []row{{&share, new(time.Second)}, {}} }
	if got := strings.Join(strings.Fields(plainOutput(rows(0.25)).Text), " "); got != "Share Took 0.25 1s <nil> <nil>" {
		t.Errorf("shown as %q", got)
	}
	if first := digests(t, rows(0.25)); first != digests(t, rows(0.25)) || first == digests(t, rows(0.5)) {
		t.Error("the digest does not follow the value")
	}
}

func TestAReportShowsWholeTablesOrSaysThatItCannot(t *testing.T) {
	t.Setenv(inputlog.Env, filepath.Join(t.TempDir(), "log"))
	for rows, cut := range map[int]bool{96: false, maxReportCells/100 + 1: true} {
		html := listing("", make([]string, 100), rows, func(int) []any { return cells(make([]int, 100)) }).HTML
		if shown := strings.Count(html, "<td"); shown != min(100*rows, maxReportCells) || strings.Contains(html, "too large for a page") != cut {
			t.Errorf("a table of %d rows shows %d cells, and starts with %.80s", rows, shown, html)
		}
	}
}
