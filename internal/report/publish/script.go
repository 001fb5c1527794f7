package publish

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/files/inputlog"
	"github.com/gpukit-go/gpukit/internal/files/textio"
	"github.com/gpukit-go/gpukit/internal/report/display"
	"github.com/gpukit-go/gpukit/repl"
)

const maxScript = 16 << 20

// Script runs a Starlark script in the current folder. A failing statement is an
// error. Script sets an environment variable while it runs, so calls must not
// overlap.
func Script(ctx context.Context, job Job) (*Report, error) {
	source, err := textio.ReadFile(job.Path, maxScript)
	if err != nil {
		return nil, err
	}
	return job.record(ctx, ".", func(r *Report, inputLog string) error {
		r.Manifest.Source.SHA256 = display.DigestBytes([]byte(strings.TrimRight(string(source), "\n")))
		r.parts = append(r.parts, pagePart{code: string(source)})

		// Consecutive printed lines form one output.
		var lines []display.Output
		flush := func() {
			if lines != nil {
				r.parts, lines = append(r.parts, pagePart{Output: display.Lines(lines)}), nil
			}
		}
		show := func(value any) error {
			outputs, err := display.Of(ctx, value)
			for _, output := range outputs {
				if output.Facts.Kind == "text" {
					lines = append(lines, output)
					continue
				}
				flush()
				r.parts = append(r.parts, pagePart{Output: output})
			}
			return err
		}

		previous := os.Getenv(inputlog.Env)
		if err := os.Setenv(inputlog.Env, inputLog); err != nil {
			return err
		}
		defer func() { _ = os.Setenv(inputlog.Env, previous) }()
		err := repl.Run(ctx, repl.Config{Device: job.Settings.Device, Options: job.Session, Seed: job.Settings.Seed, Display: show}, job.Path)
		flush()
		verdict := compare.ErrParity
		if errors.Is(err, compare.ErrSlower) {
			verdict = compare.ErrSlower
		} else if !errors.Is(err, repl.ErrParity) {
			return err
		}
		if !slices.ContainsFunc(r.parts, func(p pagePart) bool { return errors.Is(failure(p.Facts), verdict) }) {
			r.failures = append(r.failures, fmt.Errorf("%w in a comparison that the script does not show", verdict))
		}
		return nil
	})
}
