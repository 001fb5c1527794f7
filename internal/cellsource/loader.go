package cellsource

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
)

// A Loader stands for one call of a function that was passed to a Keep. It tells whether the result of an
// earlier call still holds: the function's code, the values of its variables and the files that it read
// must all be as they were, and the call must have changed no variable. Whatever cannot be compared counts as changed.
type Loader struct {
	function reflect.Value // addressable
	digest   string        // of the code and the values, or "" if they cannot be compared
	inputs   *inputs       // from Start until Stop
	key      string        // what Stop returned
}

// A loadRecord is what one call of a loader depended on.
type loadRecord struct {
	Digest string
	Inputs []input
}

type loaderKey struct{}

// WithLoader is for a library that wraps the user's function load in one of its own. A Keep that gets the
// returned context judges by load. The library calls Stop when load has returned.
func WithLoader[F any](ctx context.Context, load F) (context.Context, *Loader) {
	l := &Loader{function: reflect.ValueOf(&load).Elem()}
	return context.WithValue(ctx, loaderKey{}, l), l
}

// LoaderFor returns the Loader that ctx carries, or else one for load. It notes the values that the
// function's variables have now.
func LoaderFor[F any](ctx context.Context, load F) *Loader {
	l, ok := ctx.Value(loaderKey{}).(*Loader)
	if !ok {
		_, l = WithLoader(ctx, load)
	}
	if inCell() {
		l.digest = digestOf(l.function)
	}
	return l
}

func inCell() bool { return os.Getenv(Env) != "" }

// Repeats reports whether calling the function would repeat the call whose key Stop returned. It is always
// true for a nil function, and outside a notebook.
func (l *Loader) Repeats(key string) bool {
	if !inCell() || l.function.IsNil() {
		return true
	}
	var earlier loadRecord
	data, err := os.ReadFile(unwatched(recordPath(key)))
	if err != nil || json.Unmarshal(data, &earlier) != nil || earlier.Digest != l.digest {
		return false
	}
	for _, in := range earlier.Inputs {
		if in.stateNow() != in.State {
			return false
		}
	}
	return true
}

// Start begins to note the files and environment variables that the program reads.
func (l *Loader) Start() {
	if l.digest != "" {
		l.inputs = watchInputs()
	}
}

// Stop ends what Start began, and returns a key for Repeats. It may be called again.
//
// The key is "" if the next Keep must load again. That is also so if the function has changed a variable, as by
// filling in labels or drawing from a generator, since the rest of the cell would go wrong without the call.
func (l *Loader) Stop() (key string) {
	if l.inputs == nil {
		return l.key
	}
	read, complete := l.inputs.stop()
	l.inputs, l.key = nil, ""
	data, _ := json.Marshal(loadRecord{l.digest, read}) // it holds only strings
	key = fmt.Sprintf("%.12x", sha256.Sum256(data))
	if complete && digestOf(l.function) == l.digest && os.WriteFile(unwatched(recordPath(key)), data, 0o600) == nil {
		l.key = key
	}
	return l.key
}

func recordPath(key string) string { return filepath.Join(filepath.Dir(os.Getenv(Env)), "loaded-"+key) }
