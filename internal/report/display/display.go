// Package display turns gpukit's values into what a notebook or a report shows:
// text, HTML or a PNG, with the facts that a manifest records about each.
//
// A notebook's cell is linked each time it runs. So the build tag gpukit_no_results leaves out the types of
// packages such as compare and amplicon, and gpukit_no_charts also leaves out charts, for a cell that has none.
package display

import (
	"bytes"
	"context"
	"fmt"
	"image"
	imagedraw "image/draw"
	"image/png"
	"reflect"

	xdraw "golang.org/x/image/draw"

	"github.com/gpukit-go/gpukit/gpukit"
)

// MetadataKey is the key in a notebook output's metadata that holds its Facts.
const MetadataKey = "gpukit"

const (
	figureWidth  = 640  // in CSS pixels; a chart's PNG is wider, for high-density screens
	enlargedSide = 480  // pixels; a small image is enlarged to at most this
	maxExcerpt   = 2000 // bytes of text that a manifest quotes
)

// An Output is one thing to show. It always has Text, and may have a richer form.
type Output struct {
	Text  string
	HTML  string // the value as HTML, with all its text escaped
	PNG   []byte
	Width int // the width of the PNG on the page, in CSS pixels
	Facts Facts

	Figure *figure // the chart that PNG shows, or nil
}

// Facts are what a manifest records about an output.
type Facts struct {
	Kind  string `json:"kind"`
	Title string `json:"title,omitempty"`
	// Digest is a SHA-256 of the value's data without its timings. It is empty if the value
	// holds only timings, or if another output's digest covers it.
	Digest string `json:"digest,omitempty"`
	// Excerpt is the output's whole text if that is short, so that a check can quote what changed.
	Excerpt string `json:"excerpt,omitempty"`
	// Parameters holds a comparison's parameters, its seed and the hashes of its inputs.
	Parameters map[string]string `json:"parameters,omitempty"`
	// Failure says why a comparison failed: the answers disagreed (parity), or a device gave an error.
	Failure      string `json:"failure,omitempty"`
	ParityFailed bool   `json:"parity_failed,omitempty"`
}

// A matrix has the methods of gonum's mat.Matrix that this package needs. Declaring them here avoids
// importing gonum's package.
type matrix interface {
	Dims() (rows, columns int)
	At(i, j int) float64
}

type tabular interface {
	Table() (header []string, rows [][]string)
}

// Of returns the outputs that show value, or none if value is nil.
func Of(ctx context.Context, value any) ([]Output, error) {
	if v := reflect.ValueOf(value); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, nil
	}
	if outputs, known, err := resultOutputs(value); known {
		return outputs, err
	}
	if outputs, known, err := chartOutputs(ctx, value); known {
		return outputs, err
	}
	switch v := value.(type) {
	case Formatted:
		return one(formattedOutput(ctx, v))
	case string:
		return []Output{Text(v)}, nil
	case image.Image:
		return one(imageOutput("", v, 0))
	case *gpukit.Tensor:
		return one(tensorOutput(ctx, v))
	case lazyArray:
		return one(arrayOutput(ctx, v))
	}
	return one(resultOutput(ctx, value))
}

// plainOutput shows a value as a table or as text. The caller adds the digest.
func plainOutput(value any) Output {
	switch v := value.(type) {
	case gpukit.Stats:
		return statsOutput(v)
	case Table:
		return v.output()
	case *Table:
		return v.output()
	case tabular:
		header, rows := v.Table()
		return textTable("", header, rows).output()
	case [][]string:
		if len(v) > 0 {
			return textTable("", v[0], v[1:]).output()
		}
	case matrix:
		return matrixOutput(v)
	}
	if t, ok := structTable(value); ok {
		return t.output()
	}
	return Output{Text: fmt.Sprint(value), Facts: Facts{Kind: "text"}}
}

func one(output Output, err error) ([]Output, error) {
	if err != nil {
		return nil, err
	}
	return []Output{output}, nil
}

// imageOutput shows a picture as a PNG. The digest is of the pixels, so it does not depend
// on how a version of Go compresses them. If width is 0, the picture has its own width, or a whole multiple of
// it if it is small.
func imageOutput(title string, picture image.Image, width int) (Output, error) {
	shown := picture
	if size := picture.Bounds().Size(); width == 0 {
		factor := max(enlargedSide/max(size.X, size.Y, 1), 1)
		if width = factor * size.X; factor > 1 {
			enlarged := image.NewNRGBA(image.Rectangle{Max: size.Mul(factor)})
			xdraw.NearestNeighbor.Scale(enlarged, enlarged.Rect, picture, picture.Bounds(), xdraw.Src, nil)
			shown = enlarged
		}
	}
	var data bytes.Buffer
	if err := png.Encode(&data, shown); err != nil {
		return Output{}, err
	}
	pixels := image.NewRGBA64(image.Rectangle{Max: picture.Bounds().Size()})
	imagedraw.Draw(pixels, pixels.Rect, picture, picture.Bounds().Min, imagedraw.Src)
	facts := Facts{Kind: "figure", Title: title, Digest: DigestBytes(fmt.Append(pixels.Pix, pixels.Rect))}
	return Output{Text: "Figure: " + title, PNG: data.Bytes(), Width: width, Facts: facts}, nil
}
