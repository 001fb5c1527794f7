package kernels

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A Host gives an operation its tensors, threads and scratch memory when it runs on the CPU.
type Host struct {
	Ctx context.Context
	// In and Out are the tensors' bytes, each aligned to 64.
	In, Out [][]byte
	// Threads is the most workers that Parallel uses.
	Threads int
	// Scratch returns uninitialised memory from the pool, aligned to 64 bytes and valid until the
	// operation returns. Parallel tasks may call it. If the memory budget would be exceeded, Scratch
	// aborts the operation with an out-of-memory error.
	Scratch func(size int) []byte
}

// Abort is the panic value that ends an operation with an error.
type Abort struct{ Err error }

// Recover, when deferred, turns a panic into an error, so that a faulty call
// cannot end a worker or a shell.
func Recover(err *error) {
	switch r := recover().(type) {
	case nil:
	case Abort:
		*err = r.Err
	default:
		*err = fmt.Errorf("internal error: %v\n%s", r, debug.Stack())
	}
}

// Parallel calls task(worker, i) for every i below n, and starts the tasks in order of i. worker is
// below min(n, h.Threads), and no two running tasks have the same worker, so it can index per-thread
// state. The context is checked between tasks.
func (h *Host) Parallel(n int, task func(worker, i int)) (err error) {
	defer Recover(&err)
	workers := min(n, h.Threads)
	if workers <= 1 {
		for i := range n {
			if err := h.Ctx.Err(); err != nil {
				return err
			}
			task(0, i)
		}
		return nil
	}
	var next atomic.Int64
	work := func(worker int) (err error) {
		defer next.Store(int64(n))
		defer Recover(&err)
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if err := h.Ctx.Err(); err != nil {
				return err
			}
			task(worker, i)
		}
		return nil
	}
	errs := make([]error, workers)
	var wg sync.WaitGroup
	for w := 1; w < workers; w++ {
		wg.Go(func() { errs[w] = work(w) })
	}
	// The Go scheduler lets an idle thread sleep (50 µs on Linux) before it steals the most recently
	// started goroutine. Starting an empty goroutine last spares the workers that delay.
	go func() {}()
	errs[0] = work(0)
	wg.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// As views b as elements of T, which must hold no pointers.
func As[T any](b []byte) []T {
	n := len(b) / int(unsafe.Sizeof(*(*T)(nil)))
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), n)
}

// Bytes views s as its bytes.
func Bytes[T any](s []T) []byte {
	if len(s) == 0 {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), len(s)*int(unsafe.Sizeof(s[0])))
}

// Scratch returns n uninitialised elements of T, allocated with h.Scratch.
func Scratch[T any](h *Host, n int) []T {
	return As[T](h.Scratch(n * int(unsafe.Sizeof(*(*T)(nil)))))
}

// CeilDiv returns a/b rounded up.
func CeilDiv(a, b int) int { return (a + b - 1) / b }

// RoundUp returns the least multiple of unit that is at least n.
func RoundUp(n, unit int) int { return CeilDiv(n, unit) * unit }
