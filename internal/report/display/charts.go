//go:build !gpukit_no_charts

package display

import (
	"context"
	"fmt"
	"reflect"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/gpukit-go/gpukit/gpukit/chart"
)

type figure = chart.Figure

// illustrated is an interface that study.Result satisfies. Declaring the methods here avoids
// importing package study.
type illustrated interface {
	fmt.Stringer
	Figures() []chart.Figure
}

// chartOutputs shows the values that are charts or have some.
func chartOutputs(ctx context.Context, value any) (outputs []Output, known bool, err error) {
	switch v := value.(type) {
	case illustrated:
		var headline Output
		if headline, err = formattedOutput(ctx, Formatted{Shown: v.String(), Data: v, Excerpt: v.String()}); err == nil {
			outputs, err = withFigures(headline, v.Figures()...)
		}
	case []chart.Figure:
		outputs, err = figures(v)
	case chart.Figure:
		outputs, err = one(Figure(v))
	case *chart.Figure:
		outputs, err = one(Figure(*v))
	case *plot.Plot:
		outputs, err = one(plotOutput(v))
	default:
		return nil, false, nil
	}
	return outputs, true, err
}

// chartContent is contentOf for those values.
func chartContent(v reflect.Value) (content any, known bool, err error) {
	switch p := v.Addr().Interface().(type) {
	case *chart.Figure:
		return nil, p.Timed, nil
	case *plot.Plot:
		output, err := plotOutput(p)
		return output.Facts.Digest, true, err
	case illustrated:
		if embeds(v.Type()) {
			break
		}
		// A study's tables are its exported pointer fields. Its other fields describe how the
		// run went, such as how many samples were resumed, and are left out.
		parts := []any{p.String(), p.Figures()}
		for field, inner := range v.Fields() {
			if field.IsExported() && inner.Kind() == reflect.Pointer {
				parts = append(parts, inner.Interface())
			}
		}
		return parts, true, nil
	}
	return nil, false, nil
}

// Figure draws f as a PNG. The output's digest covers the chart's data, not its pixels.
func Figure(f chart.Figure) (Output, error) {
	data, err := f.PNG()
	facts := Facts{Kind: "figure"}
	if err == nil && !f.Timed {
		facts.Title = f.Title
		facts.Digest, err = digestOf(context.Background(), f) // a figure holds nothing on a device
	}
	return Output{Text: "Figure: " + f.Title, PNG: data, Width: figureWidth, Facts: facts, Figure: &f}, err
}

func figures(all []chart.Figure) ([]Output, error) {
	outputs := make([]Output, len(all))
	for i, f := range all {
		var err error
		if outputs[i], err = Figure(f); err != nil {
			return nil, err
		}
	}
	return outputs, nil
}

// withFigures returns the output first, followed by an output for each figure. The figures get no
// digests, because the digest of first covers their data.
func withFigures(first Output, all ...chart.Figure) ([]Output, error) {
	rest, err := figures(all)
	for i := range rest {
		rest[i].Facts = Facts{Kind: "figure"}
	}
	return append([]Output{first}, rest...), err
}

func plotOutput(p *plot.Plot) (output Output, err error) {
	defer func() {
		// gonum/plot panics on, say, a zero on a logarithmic axis.
		if r := recover(); r != nil {
			err = fmt.Errorf("draw the plot %q: %v", p.Title.Text, r)
		}
	}()
	const margin = 8
	canvas := vgimg.NewWith(vgimg.UseWH(6*vg.Inch, 3.6*vg.Inch), vgimg.UseDPI(160))
	p.Draw(draw.Crop(draw.New(canvas), margin, -margin, margin, -margin))
	return imageOutput(p.Title.Text, canvas.Image(), figureWidth)
}
