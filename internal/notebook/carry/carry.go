// Package carry runs in a notebook's cell. It loads the earlier variables that the cell uses, and saves the
// cell's variables at its end. Package variables adds the calls to the cell's program.
//
// Every cell with a variable links this package, so it imports nothing of gpukit but package snapshot.
package carry

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/snapshot"
)

const (
	// DirEnv names the folder in which the kernel and a cell exchange these files.
	DirEnv = "GPUKIT_NOTEBOOK_VALUES"
	// PlanFile holds a Plan and ResultFile a Result, as JSON. FilesDir holds the values.
	PlanFile, ResultFile, FilesDir = "plan.json", "result.json", "files"
)

// A Plan says what a cell loads.
type Plan struct {
	Used []Use
	// Sharing lists the other variables that share memory with those. They are loaded and saved too, so
	// that they see the cell's changes.
	Sharing []snapshot.Record
}

// A Use is a variable that a cell names.
type Use struct {
	snapshot.Record
	Place string // where the cell first names it
}

// A Result holds the variables of a cell that has ended.
type Result struct {
	Records []snapshot.Record
	Handles []snapshot.Handle
}

// A Host gives saved values what they need of gpukit. See package library.
type Host interface{ Context() context.Context }

// A Cell holds the variables of the running cell.
type Cell struct {
	dir      string
	loader   *snapshot.Loader
	pointers map[string]any             // to each variable, by name
	loaded   map[string]bool            // the variables that an earlier cell made
	lost     map[string]snapshot.Record // those of Plan.Sharing that could not be loaded
}

// Begin starts a cell. host is nil if no value to be loaded needs it.
func Begin(host Host) *Cell {
	c := &Cell{dir: os.Getenv(DirEnv), loader: snapshot.NewLoader(), pointers: map[string]any{}, loaded: map[string]bool{}, lost: map[string]snapshot.Record{}}
	if host != nil {
		c.loader.Context = host.Context()
	}
	return c
}

// Types makes known the types that the nil pointers point to.
func (c *Cell) Types(pointers ...any) {
	for _, pointer := range pointers {
		c.loader.AddType(reflect.TypeOf(pointer).Elem())
	}
}

// Function gives a declared function that a value to be loaded holds.
func (c *Cell) Function(name string, function any) { c.loader.AddFunction(name, function) }

// Load loads the variables of the Plan, or ends the cell. It takes a pointer for each of Plan.Used.
func (c *Cell) Load(pointers ...any) {
	var plan Plan
	data, err := os.ReadFile(filepath.Join(c.dir, PlanFile))
	check(err)
	check(json.Unmarshal(data, &plan))
	for i, use := range plan.Used {
		use.check(c.loader.Place(use.Record, pointers[i]))
	}
	for i, use := range plan.Used {
		_, err := c.loader.Load(use.Record)
		use.check(err)
		c.pointers[use.Name], c.loaded[use.Name] = pointers[i], true
	}
	for _, r := range plan.Sharing {
		if pointer, err := c.loader.Load(r); err != nil {
			c.lost[r.Name] = r.WithProblem(err.Error())
		} else {
			c.pointers[r.Name], c.loaded[r.Name] = pointer, true
		}
	}
}

// Refusal is the error of a cell that uses a variable whose value cannot be loaded.
func Refusal(name, reason string) string {
	return fmt.Sprintf("the variable %s from an earlier cell cannot be used: %s. Make it again, with :=", name, reason)
}

func (u Use) check(err error) {
	if err != nil {
		check(fmt.Errorf("%s: %s", u.Place, Refusal(u.Name, err.Error())))
	}
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

// Declare says that the cell has declared the variable at pointer.
func (c *Cell) Declare(name string, pointer any) {
	c.pointers[name] = pointer
	delete(c.lost, name)
}

// Shown returns what to show for value, the cell's last expression, which is not a call. An error
// that is merely named is shown, and does not fail the cell.
func (c *Cell) Shown(value any) any {
	if err, ok := value.(error); ok {
		return fmt.Sprint(err)
	}
	return value
}

// End saves the variables. It must be deferred.
func (c *Cell) End() {
	// Calling recover would change the report of a panic, so look at the caller instead.
	if pc, _, _, _ := runtime.Caller(1); runtime.FuncForPC(pc).Name() == "runtime.gopanic" {
		return
	}
	var variables []snapshot.Variable
	for _, name := range slices.Sorted(maps.Keys(c.pointers)) {
		variables = append(variables, snapshot.Variable{Name: name, Pointer: c.pointers[name]})
	}
	var result Result
	result.Records, result.Handles = snapshot.Save(filepath.Join(c.dir, FilesDir), variables, c.loader)
	result.Records = slices.AppendSeq(result.Records, maps.Values(c.lost))
	data, err := json.Marshal(result)
	check(err)
	check(os.WriteFile(filepath.Join(c.dir, ResultFile), data, 0o600))
	for _, r := range result.Records {
		// If the cell fails, the variable keeps the value that it had.
		if c.loaded[r.Name] && strings.HasPrefix(r.Problem, snapshot.ErrWrite.Error()) {
			check(fmt.Errorf("the variable %s: %s", r.Name, r.Problem))
		}
	}
}
