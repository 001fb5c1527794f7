package publish

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/gpukit-go/gpukit/internal/files/inputlog"
	"github.com/gpukit-go/gpukit/internal/notebook/jupyter"
	"github.com/gpukit-go/gpukit/internal/report/display"
)

// Notebook runs a notebook in its own folder. A failing cell is an error.
func Notebook(ctx context.Context, home *jupyter.Home, job Job) (*Report, error) {
	return job.record(ctx, filepath.Dir(job.Path), func(r *Report, inputLog string) error {
		inputLog, err := filepath.Abs(inputLog)
		if err != nil {
			return err
		}
		executed, err := home.Execute(ctx, job.Path, append(job.Settings.Environ(), inputlog.Env+"="+inputLog)...)
		if err != nil {
			return err
		}
		notebook, err := jupyter.ParseNotebook(job.Path, executed)
		if err != nil {
			return err
		}
		r.addNotebook(notebook)
		if notebook.Kernel() != jupyter.GoKernel {
			return nil
		}
		versions, err := home.Versions(ctx)
		maps.Copy(r.Manifest.Versions, versions)
		return err
	})
}

func (r *Report) addNotebook(notebook *jupyter.Notebook) {
	var source []byte
	number := 0
	for _, c := range notebook.Cells {
		text := strings.ReplaceAll(string(c.Source), "\r\n", "\n")
		source = fmt.Appendf(source, "%s %q\n", c.Type, text)
		switch {
		case c.Type == "markdown":
			r.parts = append(r.parts, pagePart{markdown: text, attached: c.Attachments})
		case c.Type == "code" && strings.TrimSpace(text) != "":
			number++
			r.parts = append(r.parts, pagePart{code: text})
			r.addOutputs(number, c.Outputs)
		}
	}
	r.Manifest.Source.SHA256 = display.DigestBytes(source)
}

// addOutputs adds a cell's outputs. Printed text and displayed values reach Jupyter by different
// routes, so their order can vary between runs. All the printed text is therefore hashed as one
// piece, after the displayed values.
func (r *Report) addOutputs(number int, outputs []jupyter.Output) {
	var printed strings.Builder
	for _, o := range outputs {
		p := pagePart{cell: number}
		if o.Type != "stream" {
			p.Output, p.foreign = convertOutput(o)
		} else if p.Text = strings.TrimSuffix(string(o.Text), "\n"); o.Name == "stdout" {
			printed.WriteString(string(o.Text))
		}
		r.parts = append(r.parts, p)
	}
	if printed.Len() > 0 {
		r.parts = append(r.parts, pagePart{cell: number, Output: display.Output{Facts: display.Text(printed.String()).Facts}})
	}
}

// convertOutput converts one output of an executed notebook, with the Facts that gpukit stored in
// its metadata. If there are no Facts, another library made the output: foreign is then true, and the
// digest is computed from the output's content.
func convertOutput(o jupyter.Output) (output display.Output, foreign bool) {
	output.Text, output.HTML = string(o.Data["text/plain"]), string(o.Data["text/html"])
	output.PNG, _ = base64.StdEncoding.DecodeString(string(o.Data["image/png"])) // a broken image is left out
	if json.Unmarshal(o.Metadata[display.MetadataKey], &output.Facts) == nil {
		var carried []byte
		if json.Unmarshal(o.Metadata[display.FigureKey], &carried) == nil {
			output.Figure = display.CarriedFigure(carried)
		}
		return output, false
	}
	if output.HTML == "" {
		output.HTML = string(o.Data["image/svg+xml"])
	}
	if output.Text == "" {
		output.Text = string(o.Data["text/markdown"])
	}
	if content := output.Text + output.HTML + string(o.Data["image/png"]); content != "" {
		output.Facts = display.Facts{Kind: "display", Digest: display.Text(content).Facts.Digest}
	}
	return output, true
}
