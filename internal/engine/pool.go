package engine

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"github.com/gpukit-go/gpukit/internal/driver"
)

const (
	minBucket = 256
	// Every buffer's size is a multiple of sizeAlignment, which is the widest memory access of any
	// kernel.
	sizeAlignment = 16
	// maxIdle is the most bytes of idle buffers that a pool keeps for reuse, unless it has keepsPeak set.
	maxIdle = 1 << 30
)

// bucket rounds size up to a power of two.
func bucket(size int) int { return 1 << bits.Len(uint(max(size, minBucket)-1)) }

// A block is one pooled buffer.
type block[M any] struct {
	mem       M
	size      int
	idleSince uint64 // the value of pool.clock when the block was returned to the pool
}

// A pool recycles buffers. Among idle buffers of the right size, the one that was returned last is
// reused first, which keeps caches warm and bind groups valid. The buffer that has been idle longest
// is evicted first.
//
// Sizes are rounded up to a power of two, so that similar requests share buffers. Under a memory
// budget sizes are not rounded in that way, since the padding would take room from other tensors.
type pool[M any] struct {
	alloc  func(size int) (M, error)
	free   func(*block[M])
	budget int64
	meter  *lockedStats
	// keepsPeak lets idle buffers take, beyond maxIdle, the room that buffers in use took at their peak. A
	// loop over large tensors then allocates only in its first round.
	keepsPeak bool

	mu              sync.Mutex
	idle            [64][]*block[M] // indexed by the logarithm of the bucket size; each list is oldest first
	clock           uint64
	inUse, reserved int64
	peak            int64 // the most bytes in use since the last call of forgetPeak, if keepsPeak is set
}

func (p *pool[M]) stack(size int) *[]*block[M] {
	return &p.idle[bits.TrailingZeros(uint(bucket(size)))]
}

// get returns a buffer of at least size bytes.
func (p *pool[M]) get(size int) (*block[M], error) {
	exact := (max(size, 1) + sizeAlignment - 1) &^ (sizeAlignment - 1)
	p.mu.Lock()
	defer p.mu.Unlock()
	// A buffer above maxIdle is never kept, so rounding it up gains nothing.
	if p.budget > 0 || size > maxIdle {
		return p.lend(exact)
	}
	b, err := p.lend(bucket(size))
	if errors.Is(err, driver.ErrOutOfMemory) && exact < bucket(size) {
		return p.lend(exact)
	}
	return b, err
}

// lend returns an idle or a new buffer of exactly size bytes. The caller holds p.mu.
func (p *pool[M]) lend(size int) (*block[M], error) {
	stack := p.stack(size)
	for i, b := range slices.Backward(*stack) {
		if b.size == size {
			*stack = slices.Delete(*stack, i, i+1)
			p.inUse += int64(size)
			p.publish(0, 1)
			return b, nil
		}
	}
	if p.budget > 0 {
		if p.inUse+int64(size) > p.budget {
			return nil, fmt.Errorf("%w: %s more beside the %s in use would pass the budget of %s", driver.ErrOutOfMemory,
				FormatBytes(int64(size)), FormatBytes(p.inUse), FormatBytes(p.budget))
		}
		p.evict(p.budget - int64(size))
	}
	mem, err := p.alloc(size)
	if errors.Is(err, driver.ErrOutOfMemory) && p.reserved > p.inUse {
		p.evict(0)
		mem, err = p.alloc(size)
	}
	if err != nil {
		return nil, fmt.Errorf("allocating %s beside the %s in use: %w", FormatBytes(int64(size)), FormatBytes(p.inUse), err)
	}
	p.inUse += int64(size)
	p.reserved += int64(size)
	p.publish(1, 0)
	return &block[M]{mem: mem, size: size}, nil
}

func (p *pool[M]) put(b *block[M]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if b.size > maxIdle {
		p.reserved -= int64(b.size)
		p.free(b)
	} else {
		p.clock++
		b.idleSince = p.clock
		*p.stack(b.size) = append(*p.stack(b.size), b)
	}
	if p.keepsPeak {
		p.peak = max(p.peak, p.inUse)
	}
	p.inUse -= int64(b.size)
	p.evict(max(p.inUse, p.peak) + maxIdle)
}

// holdsPeak reports whether the pool has more than maxIdle bytes of idle buffers.
func (p *pool[M]) holdsPeak() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.reserved > p.inUse+maxIdle
}

// forgetPeak frees the idle buffers beyond maxIdle.
func (p *pool[M]) forgetPeak() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.peak = 0
	p.evict(p.inUse + maxIdle)
}

// trim frees every idle buffer.
func (p *pool[M]) trim() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.evict(0)
}

// evict frees idle buffers until at most limit bytes are reserved.
func (p *pool[M]) evict(limit int64) {
	for p.reserved > limit && p.reserved > p.inUse {
		var b *block[M]
		for _, stack := range p.idle {
			if len(stack) > 0 && (b == nil || stack[0].idleSince < b.idleSince) {
				b = stack[0]
			}
		}
		*p.stack(b.size) = slices.Delete(*p.stack(b.size), 0, 1)
		p.reserved -= int64(b.size)
		p.free(b)
	}
	p.publish(0, 0)
}

func (p *pool[M]) publish(allocations, reuses int64) {
	p.meter.update(func(s *Stats) {
		s.Allocations += allocations
		s.Reuses += reuses
		s.BytesInUse, s.BytesReserved = p.inUse, p.reserved
	})
}
