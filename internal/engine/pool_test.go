package engine

import (
	"testing"

	"github.com/gpukit-go/gpukit/internal/driver"
)

func TestOnlyKeptSizesAreRounded(t *testing.T) {
	freed := 0
	p := pool[int]{alloc: func(size int) (int, error) { return size, nil }, free: func(*block[int]) { freed++ }, meter: &lockedStats{}}
	for _, c := range [][2]int{{0, 256}, {257, 512}, {9<<30 + 256, 9<<30 + 256}} {
		b, err := p.get(c[0])
		if err != nil || b.mem != c[1] {
			t.Fatalf("%d bytes: %v, %v", c[0], b, err)
		}
		p.put(b)
	}
	if freed != 1 || p.reserved != 768 {
		t.Errorf("%d freed and %d bytes reserved", freed, p.reserved)
	}
}

func TestAFullDeviceGetsTheExactSize(t *testing.T) {
	p := pool[int]{free: func(*block[int]) {}, meter: &lockedStats{}, alloc: func(size int) (int, error) {
		if size > 100<<20 {
			return 0, driver.ErrOutOfMemory
		}
		return size, nil
	}}
	if b, err := p.get(65<<20 - 1); err != nil || b.mem != 65<<20 {
		t.Errorf("got %v, %v", b, err)
	}
}

func TestALoopOverLargeTensorsAllocatesOnce(t *testing.T) {
	for keepsPeak, want := range map[bool]int{true: 4, false: 10} {
		allocated := 0
		p := pool[int]{alloc: func(int) (int, error) { allocated++; return 0, nil }, free: func(*block[int]) {}, meter: &lockedStats{}, keepsPeak: keepsPeak}
		for range 3 {
			var blocks [4]*block[int]
			for i := range blocks {
				blocks[i], _ = p.get(maxIdle)
			}
			for _, b := range blocks {
				p.put(b)
			}
		}
		held := p.holdsPeak()
		if p.forgetPeak(); allocated != want || held != keepsPeak || p.reserved != maxIdle {
			t.Errorf("keepsPeak %t: %d allocations, and %d bytes are left", keepsPeak, allocated, p.reserved)
		}
	}
}
