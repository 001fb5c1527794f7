package variables

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/notebook/carry"
)

// FileName is the file beside GoNB's main.go that this package writes. During a build and a run it holds
// the earlier cells' constants and types that the cell needs. At other times it declares every name, so
// that goimports takes no variable for a package, and gopls can complete them.
const FileName = "variables.go"

// prepare writes the files for a cell's build.
func (s *Server) prepare(r request) (reply, error) {
	s.module, s.running = filepath.Dir(r.Path), nil
	for _, stale := range []string{s.path(carry.ResultFile), s.path(descriptionFile), filepath.Join(s.module, FileName)} {
		if err := os.Remove(stale); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return reply{}, err
		}
	}
	if r.AsItIs {
		return reply{}, nil
	}
	source, err := parseProgram(r.Path, r.Places)
	if err != nil {
		return reply{}, err
	}
	// A type of the cells may have gained or lost a method.
	maps.DeleteFunc(s.store.members, func(m member, _ bool) bool { return strings.Contains(m.typ, "main.") })
	return s.plan(source, r.Cell)
}

// plan writes the files for the build of a cell or, if the compiler must first be asked, for its probe.
func (s *Server) plan(source *program, number int) (reply, error) {
	c, err := planCell(source, number, s.store, s.bridge)
	if err != nil {
		return reply{}, err
	}
	s.running, c.tags = c, c.buildTags()
	imports := newImports(s.bridge)
	if c.questions != nil {
		lines := c.probe(imports)
		return reply{Flags: append(c.tagFlags(), "-gcflags=-e")}, s.writeDeclarations(imports, c.declarations, lines)
	}
	if err := errors.Join(writeJSON(s.path(carry.PlanFile), c.plan), s.writeDeclarations(imports, c.declarations, nil)); err != nil {
		return reply{}, err
	}
	flags, err := s.writeOverlay()
	return reply{Flags: flags}, err
}

// writeOverlay writes the running cell's changed main.go, and returns the flags that make the go command
// use it. GoNB's own file is left as it is, since errors quote it and kernel.New reads it.
func (s *Server) writeOverlay() (flags []string, err error) {
	changed, description := s.running.rewrite()
	flags = s.running.tagFlags()
	if err := writeJSON(s.path(descriptionFile), description); err != nil || changed == nil {
		return flags, err
	}
	overlay := map[string]any{"Replace": map[string]string{s.running.path: s.path("main.go")}}
	err = errors.Join(os.WriteFile(s.path("main.go"), changed, 0o600), writeJSON(s.path("overlay.json"), overlay))
	return append(flags, "-overlay="+s.path("overlay.json")), err
}

// retry asks for another build after a probe, or after one of two failures: the cell needs a part that its tags
// left out, or its last call has no result to show. Only the compiler knows that of a method or of another
// package's function.
func (s *Server) retry(output string) (reply, error) {
	c := s.running
	if c != nil && c.questions != nil && c.takeAnswers(output) {
		answer, err := s.plan(c.program, c.number)
		answer.Retry = err == nil
		return answer, err
	}
	switch {
	case c == nil || c.questions != nil:
		return reply{}, nil
	case c.tags != nil && leftOut.MatchString(output):
		c.tags = nil
	case c.shown != nil && strings.Contains(output, "(no value) used as value"):
		c.shown = nil
	default:
		return reply{}, nil
	}
	flags, err := s.writeOverlay()
	return reply{Flags: flags, Retry: err == nil}, err
}

// finish takes over the variables of a cell that has succeeded, or undoes what a failed one has changed.
func (s *Server) finish(ctx context.Context, failed bool) (note string, err error) {
	c := s.running
	if c == nil {
		return "", nil
	}
	var result carry.Result
	if c.hasVariables() {
		data, err := os.ReadFile(s.path(carry.ResultFile))
		if err == nil {
			err = json.Unmarshal(data, &result)
		}
		if err != nil && !failed {
			failed, note = true, "note: the cell called os.Exit, so it changed no variable. End a cell with return.\n"
		}
	}
	if !failed {
		s.store.commit(c, result.Records)
	}
	return note, errors.Join(s.store.tensors.settleWrites(ctx, s.path(journalFile), failed), s.store.collect(ctx, result.Handles))
}

// declareAll writes the form of FileName that declares every name.
func (s *Server) declareAll() error {
	if s.module == "" {
		return nil
	}
	imports := newImports(s.bridge)
	imports.add("_", bridgeModule+"/carry") // keeps `go mod tidy` from removing the module
	var declarations []*declaration
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(s.store.entries)) {
		e, typ := s.store.entries[name], "any"
		if e.declaration != nil {
			declarations = append(declarations, e.declaration)
			continue
		}
		if s.config.HasGopls {
			if expression, err := imports.typeExpression(e.Type, func(string) bool { return true }); err == nil {
				typ = expression
			}
		}
		lines = append(lines, "var "+name+" "+typ)
	}
	return s.writeDeclarations(imports, declarations, lines)
}

func (s *Server) writeDeclarations(imports *imports, declarations []*declaration, lines []string) error {
	written := map[*declaration]bool{}
	for _, d := range declarations {
		if !written[d] {
			written[d] = true
			lines = append(lines, d.source(func(name string) bool {
				return s.store.entries[name].declaration == d && (s.running == nil || !s.running.declares(name))
			}))
			for name, path := range d.imports {
				imports.add(name, path)
			}
		}
	}
	text := strings.Join(slices.Concat([]string{"package main"}, imports.declarations(), lines), "\n")
	return os.WriteFile(filepath.Join(s.module, FileName), []byte(text+"\n"), 0o600)
}
