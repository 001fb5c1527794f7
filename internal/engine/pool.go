package engine

import (
	"container/list"
	"errors"
	"fmt"
	"math/bits"
	"sync"

	"github.com/gpukit-go/gpukit/internal/driver"
)

const (
	minBucket = 256
	// maxIdle bounds what a pool keeps for reuse when nothing else trims it.
	maxIdle = 1 << 30
)

// bucket rounds size up to a power of two.
func bucket(size int) int { return 1 << bits.Len(uint(max(size, minBucket)-1)) }

// A block is one pooled buffer.
type block[M any] struct {
	mem  M
	size int
	age  *list.Element // its place among the idle blocks
}

// A pool recycles buffers by bucket. The one returned last is lent first, which
// keeps caches warm and bind groups valid; the longest idle is evicted first.
type pool[M any] struct {
	alloc  func(size int) (M, error)
	free   func(*block[M])
	budget int64
	meter  *meter

	mu              sync.Mutex
	idle            map[int][]*block[M]
	byAge           list.List
	inUse, reserved int64
}

func (p *pool[M]) get(size int) (*block[M], error) {
	size = bucket(size)
	p.mu.Lock()
	defer p.mu.Unlock()
	if stack := p.idle[size]; len(stack) > 0 {
		b := stack[len(stack)-1]
		stack[len(stack)-1] = nil
		p.idle[size] = stack[:len(stack)-1]
		p.byAge.Remove(b.age)
		p.inUse += int64(size)
		p.publish(0, 1)
		return b, nil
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
	if p.idle == nil {
		p.idle = map[int][]*block[M]{}
	}
	p.idle[b.size] = append(p.idle[b.size], b)
	b.age = p.byAge.PushBack(b)
	p.inUse -= int64(b.size)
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
	for p.reserved > limit && p.byAge.Len() > 0 {
		b := p.byAge.Remove(p.byAge.Front()).(*block[M])
		stack := p.idle[b.size] // the oldest of all is the oldest of its bucket
		stack[0] = nil
		p.idle[b.size] = stack[1:]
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
