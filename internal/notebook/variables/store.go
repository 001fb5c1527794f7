package variables

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/snapshot"
	"github.com/gpukit-go/gpukit/internal/text/layout"
)

// A store holds the names that cells have declared among their statements.
type store struct {
	dir     string // of the values' files
	entries map[string]entry
	tensors *tensors
	members map[member]bool // the compiler's answers; see hasMember
}

// An entry is a variable or, if it has a declaration, a constant or a type.
type entry struct {
	snapshot.Record
	declaration *declaration
	origin      codeSet           // for a constant or a type, the code that defines it
	functions   map[string]string // the digest of each function that the value holds
	constants   map[string]string // for a constant, the digest of each constant that it was computed from
}

func newStore(dir, sessions string) *store {
	return &store{dir: dir, entries: map[string]entry{}, tensors: newTensors(sessions), members: map[member]bool{}}
}

// commit takes over the names of a cell that has succeeded.
func (s *store) commit(c *cell, records []snapshot.Record) {
	changed := map[string]entry{}
	for _, r := range records {
		e := entry{Record: r, functions: map[string]string{}}
		for _, name := range r.Functions {
			e.functions[name] = c.digests.ofFunction(name)
		}
		changed[r.Name] = e
	}
	for _, statement := range c.body.List {
		if d, ok := statement.(*ast.DeclStmt); ok && d.Decl.(*ast.GenDecl).Tok != token.VAR {
			kept := c.newDeclaration(d.Decl.(*ast.GenDecl))
			for _, id := range namesIn(d.Decl.(*ast.GenDecl)) {
				changed[id.Name] = entry{Record: snapshot.Record{Name: id.Name}, declaration: kept, origin: c.digests.of(declarationOf(id))}
			}
		}
	}
	for name, node := range c.global {
		if c.placeOf(node.Pos()).Cell == c.number { // a declaration above %% is a new value of its name too
			delete(s.entries, name)
		}
	}
	maps.Copy(s.entries, changed)
	for name, e := range changed {
		if e.declaration != nil {
			e.constants = c.digestConstants(e.declaration.operands[name])
			s.entries[name] = e
		}
	}
}

// collect frees the files and the device memory that no variable needs. made lists new handles.
func (s *store) collect(ctx context.Context, made []snapshot.Handle) error {
	files, handles := map[string]bool{}, map[string]bool{}
	for _, e := range s.entries {
		files[e.File] = true
		for _, file := range e.LargeFiles {
			files[file] = true
		}
		for _, h := range e.Handles {
			handles[h.Name] = true
		}
	}
	all, err := os.ReadDir(s.dir)
	for _, file := range all {
		if path := filepath.Join(s.dir, file.Name()); !files[path] {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return errors.Join(err, s.tensors.freeOthers(ctx, made, handles))
}

// magic runs %vars, %drop or %reset, and returns the text to show.
func (s *store) magic(ctx context.Context, words []string) (string, error) {
	switch names := words[1:]; {
	case words[0] == "vars" && len(names) == 0:
		return s.list(ctx), nil
	case words[0] == "vars":
		return "", errors.New("%vars lists all variables, and takes no names")
	case words[0] == "reset":
		clear(s.entries)
	case len(names) == 0:
		return "", errors.New("%drop needs the names of the variables to drop; %vars lists them")
	default:
		names = strings.Fields(strings.ReplaceAll(strings.Join(names, " "), ",", " "))
		for _, name := range names {
			if s.entries[name].Name == "" {
				return "", fmt.Errorf("%%drop: there is no variable %s, so nothing was dropped; %%vars lists the variables", name)
			}
		}
		for _, name := range names {
			delete(s.entries, name)
		}
	}
	return "", s.collect(ctx, nil)
}

// list returns a table of the variables.
func (s *store) list(ctx context.Context) string {
	table := layout.Table{Header: []string{"name", "type", "size", "device"}}
	for _, name := range slices.Sorted(maps.Keys(s.entries)) {
		e := s.entries[name]
		if e.declaration != nil {
			continue
		}
		size, devices := e.Bytes, map[string]bool{}
		for _, h := range e.Handles {
			size += h.Bytes
			if s.tensors.isLost(ctx, h) {
				e.Problem = "its memory was lost with the device " + h.Device
			}
			devices[h.Device] = true
		}
		if len(devices) == 0 {
			devices["host"] = true
		}
		row := []string{name, snapshot.ShortName(e.Type), engine.FormatBytes(size), strings.Join(slices.Sorted(maps.Keys(devices)), ", ")}
		if e.Problem != "" {
			row[2], row[3] = "-", "not usable: "+e.Problem
		}
		table.Rows = append(table.Rows, row)
	}
	if table.Rows == nil {
		return "There are no variables."
	}
	return table.Text()
}
