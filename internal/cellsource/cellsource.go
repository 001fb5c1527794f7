// Package cellsource tells a notebook cell's program about its own source. GoNB joins the cells'
// declarations into one temporary main.go, and the notebook's kernel describes that file before each
// build. Outside a notebook nothing is described.
//
// With that description, a [Loader] tells whether a function would give the result that it gave in an earlier cell.
package cellsource

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"sync"
)

// Env is the environment variable that names the file with the Description, as JSON.
const Env = "GPUKIT_CELL_SOURCE"

// A Description describes a cell's main.go.
type Description struct {
	Path   string
	Places []Place // for each line, counted from 0
	// Code describes the types and functions that a loader may use, by their names. A literal has a number.
	Code map[string]Code
}

// Code describes a function or a type, with all the declarations that it uses.
type Code struct {
	Digest   string
	Globals  []string // the variables among those declarations
	Packages []string // the paths of the packages that they use
}

// A Place is a line of a cell. Line counts from 1, and is 0 in generated code.
type Place struct{ Cell, Line int }

func (p Place) String() string { return fmt.Sprintf("cell [%d], line %d", p.Cell, p.Line) }

var placeInText = regexp.MustCompile(`cell \[\d+\], line \d+`)

// Locate returns the text of an error that a call on the given line returned, with its place in front.
// An error that names a place of its own, such as a line of a kernel, is left as it is.
func Locate(err error, path string, line int) string {
	if placeInText.MatchString(err.Error()) {
		return err.Error()
	}
	if place, ok := PlaceOf(path, line); ok {
		return fmt.Sprintf("%v: %v", place, err)
	}
	return fmt.Sprintf("%s:%d: %v", path, line, err)
}

var current = sync.OnceValue(func() (d Description) {
	if data, err := os.ReadFile(unwatched(os.Getenv(Env))); err == nil {
		_ = json.Unmarshal(data, &d) // the kernel wrote it
	}
	return d
})

// PlaceOf returns the cell and line from which a line of a source file was copied, if there is one.
func PlaceOf(path string, line int) (Place, bool) {
	d := current()
	if path != d.Path || line < 1 || line > len(d.Places) {
		return Place{}, false
	}
	return d.Places[line-1], d.Places[line-1].Line > 0
}
