package display

import (
	"bytes"
	"encoding/base64"
	"encoding/gob"
)

// FigureKey is the key in a notebook output's metadata that holds the chart's data. A report
// uses that data to draw an interactive chart in place of the PNG.
const FigureKey = "gpukit_figure"

// CarryFigure adds the output's chart to a cell's metadata, under FigureKey. It does so only while
// `gpukit report` runs the notebook, so that saved notebooks stay small. The encoding is gob,
// because JSON has no NaN.
func (o Output) CarryFigure(metadata map[string]any) {
	if o.Figure == nil || !inReport() {
		return
	}
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(o.Figure) == nil {
		metadata[FigureKey] = base64.StdEncoding.EncodeToString(data.Bytes())
	}
}

// CarriedFigure returns the chart that CarryFigure encoded, or nil.
func CarriedFigure(data []byte) *figure {
	var f figure
	if gob.NewDecoder(bytes.NewReader(data)).Decode(&f) != nil {
		return nil
	}
	return &f
}
