package repl

import (
	"runtime"
	"slices"
	"time"
	"weak"

	"github.com/gpukit-go/gpukit/gpukit"
)

// A releaser is something that lives on a device.
type releaser interface{ Release() }

// copies holds one thing on each device that has needed it.
type copies map[*gpukit.Session]releaser

func (m copies) release() {
	for _, r := range m {
		r.Release()
	}
	clear(m)
}

// A resource is the device memory of one Starlark value. Only that value may
// point to it, because its being unreachable is what frees the memory.
type resource struct{ copies copies }

// A heap frees the device memory of unreachable values. Starlark values are Go
// values, so Go's collector knows which those are; but it does not see device
// memory, so the heap starts a collection when enough of that has been taken.
type heap struct {
	entries             []heapEntry
	liveBytes, newBytes int
	liveCount           int
	spent               time.Duration // in collections, which timings leave out
}

type heapEntry struct {
	owner    weak.Pointer[resource]
	copies   copies
	bytes    int
	uploaded bool // the host has the original, so a copy can be made again
}

// A collection is due when the tensors made since the last one outweigh, or
// outnumber, those that survived it, and reach these floors.
const (
	collectBytes = 32 << 20
	collectCount = 1000
)

func (h *heap) track(bytes int, uploaded bool) *resource {
	r := &resource{copies{}}
	h.entries = append(h.entries, heapEntry{weak.Make(r), r.copies, bytes, uploaded})
	h.newBytes += bytes
	return r
}

func (h *heap) collectIfDue() {
	if h.newBytes >= max(collectBytes, h.liveBytes) || len(h.entries) >= h.liveCount+max(collectCount, h.liveCount) {
		h.collect()
	}
}

// collect frees what is unreachable, and returns how many values that was.
func (h *heap) collect() int {
	before := len(h.entries)
	if before == 0 {
		return 0
	}
	defer func(start time.Time) { h.spent += time.Since(start) }(time.Now())
	runtime.GC()
	h.liveBytes, h.newBytes = 0, 0
	h.entries = slices.DeleteFunc(h.entries, func(e heapEntry) bool {
		if e.owner.Value() != nil {
			h.liveBytes += e.bytes
			return false
		}
		e.copies.release()
		return true
	})
	h.liveCount = len(h.entries)
	return before - h.liveCount
}

// drop frees the copies on s of the entries that match, and counts them.
func (h *heap) drop(s *gpukit.Session, match func(heapEntry) bool) (dropped int) {
	for _, e := range h.entries {
		if r := e.copies[s]; r != nil && match(e) {
			r.Release()
			delete(e.copies, s)
			dropped++
		}
	}
	return dropped
}

// dropUploads drops the copies on s that can be made again.
func (h *heap) dropUploads(s *gpukit.Session) int {
	return h.drop(s, func(e heapEntry) bool { return e.uploaded })
}

// on returns r's copy on s, which upload makes the first time.
func on[T releaser](r *resource, s *gpukit.Session, upload func() (T, error)) (T, error) {
	if made, ok := r.copies[s]; ok {
		return made.(T), nil
	}
	made, err := upload()
	if err == nil {
		r.copies[s] = made
	}
	return made, err
}
