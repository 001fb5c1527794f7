package cellsource

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// An input is a file, a folder or an environment variable that a loader read.
type input struct {
	Kind  inputKind
	Name  string
	State string // just before it was last read; "" if it cannot be compared
}

type inputKind int

const (
	opened inputKind = iota
	inspected
	variable
)

// maxHashedFile is the size up to which a file is compared by its contents. A larger one is compared by its
// size and the time of its last change.
const maxHashedFile = 1 << 20

func (in input) stateNow() string {
	if in.Kind == variable {
		value, set := syscall.Getenv(in.Name)
		return fmt.Sprintf("%t %x", set, sha256.Sum256([]byte(value)))
	}
	path := in.Name
	if !filepath.IsAbs(path) {
		dir, err := syscall.Getwd() // os.Getwd would call the Watcher
		if err != nil {
			return ""
		}
		path = dir + "/" + path
	}
	info, err := os.Stat(unwatched(path))
	switch {
	case err != nil:
		return err.Error()
	case info.IsDir() && in.Kind == inspected:
		return "a folder"
	case info.IsDir():
		entries, err := os.ReadDir(unwatched(path))
		return fmt.Sprintf("%x %v", sha256.Sum256(fmt.Append(nil, entries)), err)
	case !info.Mode().IsRegular():
		return ""
	case info.Size() <= maxHashedFile:
		data, err := os.ReadFile(unwatched(path))
		return fmt.Sprintf("%x %v", sha256.Sum256(data), err)
	}
	return fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())
}

// unwatched returns another name for an absolute path, which Watcher ignores.
func unwatched(path string) string { return unwatchedPrefix + path }

const unwatchedPrefix = "/./."

// inputs collects what the program reads while one loader runs.
type inputs struct {
	states     map[input]string
	incomplete bool
}

var (
	watchMu  sync.Mutex
	watching []*inputs
	cached   []string // see NoteCacheEntry
)

func watchInputs() *inputs {
	all := &inputs{states: map[input]string{}}
	watchMu.Lock()
	defer watchMu.Unlock()
	watching = append(watching, all)
	return all
}

func (all *inputs) stop() (read []input, complete bool) {
	watchMu.Lock()
	defer watchMu.Unlock()
	watching = slices.DeleteFunc(watching, func(other *inputs) bool { return other == all })
	for _, in := range slices.SortedFunc(maps.Keys(all.states), func(a, b input) int { return strings.Compare(a.Name, b.Name) }) {
		in.State = all.states[in]
		read = append(read, in)
	}
	return read, !all.incomplete
}

// NoteUnknownInput says that the running loaders have read something that cannot be compared later.
func NoteUnknownInput() {
	watchMu.Lock()
	defer watchMu.Unlock()
	for _, all := range watching {
		all.incomplete = true
	}
}

// NoteCacheEntry says that the files whose paths start with path hold only what was computed from other inputs.
func NoteCacheEntry(path string) {
	watchMu.Lock()
	defer watchMu.Unlock()
	if len(watching) > 0 {
		cached = append(cached, path)
	}
}

// A Watcher is told by package os of each file and environment variable that the program reads. It
// implements the interface through which `go test` learns the same for its cache.
type Watcher struct{}

// Open is called before a file or a folder is opened.
func (Watcher) Open(name string) { note(input{Kind: opened, Name: name}) }

// Stat is called before a file or a folder is inspected.
func (Watcher) Stat(name string) { note(input{Kind: inspected, Name: name}) }

// Getenv is called before an environment variable is read.
func (Watcher) Getenv(name string) { note(input{Kind: variable, Name: name}) }

// Chdir is called when the working folder changes, after which relative names mean other files.
func (Watcher) Chdir(string) { NoteUnknownInput() }

func note(in input) {
	watchMu.Lock()
	idle := len(watching) == 0 || slices.ContainsFunc(cached, func(path string) bool { return strings.HasPrefix(in.Name, path) })
	watchMu.Unlock()
	if idle || strings.HasPrefix(in.Name, unwatchedPrefix) {
		return
	}
	state := in.stateNow()
	watchMu.Lock()
	defer watchMu.Unlock()
	for _, all := range watching {
		all.states[in] = state
		all.incomplete = all.incomplete || state == ""
	}
}
