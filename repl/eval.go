package repl

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/files/textio"
	"github.com/gpukit-go/gpukit/internal/progress"
	"github.com/gpukit-go/gpukit/internal/python"
)

const (
	maxScript      = 16 << 20 // the most bytes in a script, or in one typed input
	maxSourceDepth = 100      // the deepest nesting of scripts that run other scripts
	inputName      = "<input>"
)

// runOnThread runs f on a new Starlark thread, which is cancelled when ctx ends. An error
// is returned with its traceback and hints.
func (sh *shell) runOnThread(ctx context.Context, f func(*starlark.Thread) error) error {
	thread := new(starlark.Thread)
	c := &call{shell: sh, ctx: ctx, thread: thread}
	c.ctx = progress.WithOutput(ctx, func(text string) {
		_ = printValues(c, starlark.Tuple{starlark.String(text)}, "", "", nil) // A launch does not fail because its output cannot be shown.
	})
	thread.SetLocal(callKey, c)
	sh.limitGrowth(thread)
	sh.active = c
	stop := context.AfterFunc(ctx, func() { thread.Cancel("interrupted") })
	defer stop()
	err := func() (err error) {
		defer recoverInto(&err)
		return f(thread)
	}()
	err = cmp.Or(err, c.endLine())
	c.clearProgress()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil && errors.Is(err, gpukit.ErrDeviceLost):
		return errors.Join(ctx.Err(), gpukit.ErrDeviceLost) // stopping a GPU kernel loses the device
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return sh.explain(err)
}

// recoverInto turns a panic into an error, so that a bug in a binding does not end the
// shell.
func recoverInto(err *error) {
	switch r := recover().(type) {
	case nil:
	case iterationFailure:
		*err = r.error
	default:
		*err = fmt.Errorf("internal error, which is a bug in gpukit: %v", r)
	}
}

// source runs the script at path.
func (sh *shell) source(thread *starlark.Thread, path string) error {
	if sh.sourceDepth == maxSourceDepth {
		return fmt.Errorf("scripts source each other more than %d deep", maxSourceDepth)
	}
	sh.sourceDepth++
	defer func() { sh.sourceDepth-- }()
	text, err := textio.ReadFile(path, maxScript)
	if err != nil {
		return err
	}
	sh.globals["__file__"] = starlark.String(path)
	return sh.exec(thread, path, 1, string(text))
}

// exec runs the code in text. Error messages give its position as if it started at
// the given line of a file with the given name.
func (sh *shell) exec(thread *starlark.Thread, name string, line int, text string) error {
	file, err := python.Parse(name, line, text)
	if err != nil {
		return withSource(err, text, line)
	}
	script := !isTyped(name)
	assignsAny := sh.rewrite(file, script) || file.ImportsAll
	sh.findTemporaries(file.File)
	sh.planRows(file)
	sh.origins.noteFunctions(file)
	for name, bounds := range file.Slices {
		sh.globals[name] = &sliceValue{toStarlark(bounds[0]), toStarlark(bounds[1]), toStarlark(bounds[2])}
	}
	// In a script, an undefined name is an error before anything runs. Interactive input may
	// refer to a name that a later input defines. Showing a value assigns it to _.
	program, err := starlark.FileProgram(file.File, func(name string) bool {
		return !script || assignsAny || file.Assigned[name] || sh.globals.Has(name) || name == "_"
	})
	if err != nil {
		return err
	}
	_, err = program.Init(thread, sh.globals)
	return err
}
