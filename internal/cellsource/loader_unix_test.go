//go:build unix

package cellsource

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// repeats calls a loader that captures the variable at pointer and runs read. It reports whether the call would
// be repeated after change.
func repeats(t *testing.T, pointer any, read, change func()) bool {
	t.Setenv(Env, filepath.Join(t.TempDir(), "source.json"))
	load := Function("load", func() { read() }, pointer)
	first := LoaderFor(t.Context(), load)
	first.Start()
	load()
	key := first.Stop()
	change()
	return LoaderFor(t.Context(), load).Repeats(key)
}

func TestALoaderRepeatsOnlyWithTheSameValues(t *testing.T) {
	type node struct {
		cell   struct{ ctx context.Context }
		next   *node
		data   []float32
		byName map[string]any
		wait   time.Duration
		events chan int
		file   *os.File
		f      func() int
	}
	for name, c := range map[string]struct {
		before, after func(*node)
		repeats       bool
	}{
		"nothing":          {repeats: true},
		"another context":  {after: func(n *node) { n.cell.ctx = t.Context() }, repeats: true},
		"an equal copy":    {after: func(n *node) { n.data = []float32{1, 2} }, repeats: true},
		"an element":       {after: func(n *node) { n.data[1]++ }},
		"a number":         {after: func(n *node) { n.wait++ }},
		"an entry's type":  {after: func(n *node) { n.byName["a"] = uint(1) }},
		"a cycle":          {after: func(n *node) { n.next = nil }},
		"a channel":        {before: func(n *node) { n.events = make(chan int) }},
		"an open file":     {before: func(n *node) { n.file = os.Stdin }},
		"a foreign func":   {before: func(n *node) { n.f = os.Getpid }},
		"a cell's closure": {before: func(n *node) { n.f = Function("f", func() int { return len(n.data) }, &n) }, repeats: true},
	} {
		n := &node{data: []float32{1, 2}, byName: map[string]any{"a": 1, "b": "x", "c": nil}}
		if n.next = n; c.before != nil {
			c.before(n)
		}
		change := func() {
			if c.after != nil {
				c.after(n)
			}
		}
		if got := repeats(t, &n, func() {}, change); got != c.repeats {
			t.Errorf("%s: repeats is %v", name, got)
		}
	}
}

func TestALoaderRepeatsOnlyWithTheSameInputs(t *testing.T) {
	write := func(name, text string) func() {
		return func() {
			if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	open := func(name string) func() { return func() { Watcher{}.Open(name) } }
	defer func(args []string) { os.Args = args }(os.Args)
	large := strings.Repeat("x", maxHashedFile+1)
	for name, c := range map[string]struct {
		read, change func()
		repeats      bool
	}{
		"the same contents":    {open("small"), write("small", "a"), true},
		"another file":         {open("large"), write("small", "b"), true},
		"other contents":       {open("small"), write("small", "b"), false},
		"a large file":         {open("large"), write("large", large+"y"), false},
		"a new file":           {open("new"), write("new", ""), false},
		"a folder's names":     {open("."), write("new", ""), false},
		"a variable":           {func() { Watcher{}.Getenv("A_SETTING") }, func() { t.Setenv("A_SETTING", "1") }, false},
		"a cache's entry":      {func() { NoteCacheEntry("entry"); open("entry.sum")() }, write("entry.sum", ""), true},
		"the cell's arguments": {func() {}, func() { os.Args = append(os.Args, "--n=2") }, false},
		"an unknown input":     {NoteUnknownInput, func() {}, false},
		"a change in between":  {func() { open("small")(); write("small", "b")() }, func() {}, false},
	} {
		t.Chdir(t.TempDir())
		write("small", "a")()
		write("large", large)()
		if got := repeats(t, new(int), c.read, c.change); got != c.repeats {
			t.Errorf("%s: repeats is %v", name, got)
		}
	}
}

func TestALoaderThatChangesAVariableNeverRepeats(t *testing.T) {
	var labels []string
	if repeats(t, &labels, func() { labels = []string{"a"} }, func() { labels = nil }) {
		t.Error("a second run of the cell would have no labels")
	}
}

func TestPackagesThatReadUnseenHaveNoVersion(t *testing.T) {
	for path, want := range map[string]bool{"os": true, Library + "/gpukit": true, "os/exec": false, "net/http": false, "example.com/local": false, "local": false} {
		if (versionOf(path) != "") != want {
			t.Errorf("%s has the version %q", path, versionOf(path))
		}
	}
}
