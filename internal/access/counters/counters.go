// Package counters tells counts of the library's own work, such as bytes uploaded,
// from a user's results. Counts change as the library gets faster and results never
// do, so a report that is checked by another version is held only to the latter.
//
// A program may copy a count into any table or text. It is recognised there by its value.
package counters

import (
	"reflect"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
)

// Revision rises when the same work comes to be counted differently. The first release has none.
const Revision = "2"

// mostNoted bounds the memory of a program that asks for counts in a loop.
const mostNoted = 1 << 16

var (
	watching atomic.Bool
	mu       sync.Mutex
	noted    = map[int64]bool{}
)

// Watch makes [Note] remember from now on.
func Watch() { watching.Store(true) }

// Note remembers the whole numbers among the fields of a struct of counts, and returns it.
func Note[T any](counts T) T {
	if !watching.Load() {
		return counts
	}
	mu.Lock()
	defer mu.Unlock()
	for _, field := range reflect.ValueOf(counts).Fields() {
		if field.CanInt() && len(noted) < mostNoted {
			noted[field.Int()] = true
		}
	}
	return counts
}

var number = regexp.MustCompile(`\d+(\.\d+)?`)

// Only reports whether every number in text is a count that was noted. Small
// numbers can be so by chance, so one must have four digits or more.
func Only(text string) (only bool) {
	mu.Lock()
	defer mu.Unlock()
	for len(noted) > 0 {
		at := number.FindStringIndex(text)
		if at == nil {
			break
		}
		n, err := strconv.ParseInt(text[at[0]:at[1]], 10, 64)
		if err != nil || !noted[n] {
			return false
		}
		only, text = only || n >= 1000, text[at[1]:]
	}
	return only
}
