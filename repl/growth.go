package repl

import (
	"fmt"
	"runtime"
	"runtime/metrics"

	"go.starlark.net/starlark"
)

// Go cannot recover from running out of memory, so a program is stopped once it
// has added this share of the machine's. A list that grows is held twice while
// it moves, and garbage takes as much as what is live.
const growthShare = 4

// growthSteps is how many steps of a program pass between two looks at memory.
const growthSteps = 1000

// pooledBytes is what the sessions hold in this process, idle buffers included.
func (sh *shell) pooledBytes() (total int64) {
	for _, device := range []string{"auto", "cpu", "reference"} {
		if s := sh.sessions[device]; s != nil {
			total += s.Stats().BytesReserved
		}
	}
	return total
}

// limitGrowth stops thread when its values have grown by more than sh.maxGrowth.
// Tensors do not count: their device refuses those that do not fit.
func (sh *shell) limitGrowth(thread *starlark.Thread) {
	if sh.maxGrowth == 0 {
		return
	}
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	pooled := sh.pooledBytes()
	held := func() int64 {
		metrics.Read(sample)
		live, fresh := sh.heap.Bytes()
		return int64(sample[0].Value.Uint64()) - max(pooled, int64(live+fresh))
	}
	limit := max(held(), 0) + sh.maxGrowth
	next := limit
	thread.SetMaxExecutionSteps(growthSteps)
	thread.OnMaxSteps = func(thread *starlark.Thread) {
		thread.SetMaxExecutionSteps(thread.ExecutionSteps() + growthSteps)
		if held() <= next {
			return
		}
		pooled = sh.pooledBytes()
		runtime.GC()
		live := held()
		if live > limit {
			thread.Cancel(fmt.Sprintf("this has taken over %d MiB of memory; does a list grow without end?", sh.maxGrowth>>20))
		}
		next = max(limit, live+sh.maxGrowth/4) // not a collection at every look
	}
}
