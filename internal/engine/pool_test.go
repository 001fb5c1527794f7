package engine

import "testing"

func TestOnlyKeptSizesAreRounded(t *testing.T) {
	freed := 0
	p := pool[int]{alloc: func(size int) (int, error) { return size, nil }, free: func(*block[int]) { freed++ }, meter: &meter{}}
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
