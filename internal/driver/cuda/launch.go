//go:build cuda && cgo && linux

package cuda

import (
	"strings"

	"gorgonia.org/cu"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

type pipeline struct {
	kernels.Program
	module   *module
	function cu.Function
}

type binding struct {
	*pipeline
	pointers, sizes []uint64
}

// Prime does nothing, because Compile has already loaded machine code onto the device.
func (d *device) Prime(driver.Pipeline) error { return nil }

func (d *device) Bind(p driver.Pipeline, args []driver.Range) (driver.Binding, error) {
	b := &binding{pipeline: p.(*pipeline)}
	for _, r := range args {
		b.pointers = append(b.pointers, uint64(address(r)))
		b.sizes = append(b.sizes, uint64(r.Size))
	}
	return b, nil
}

func (d *device) Unbind(driver.Binding) {}

// Submit does nothing, because each launch starts as soon as it is queued.
func (d *device) Submit() error { return nil }

func (d *device) Launch(bound driver.Binding, groups [3]int, scalars []uint32) error {
	b := bound.(*binding)
	layout := b.Layout
	if layout == "" {
		layout = strings.Repeat("p", len(b.pointers)) + strings.Repeat("4", len(scalars))
	}
	values, starts := arguments(layout, b.pointers, scalars)
	return d.do("launching "+b.Entry, func() error {
		return d.clock.time(d.stream, &d.counters.DeviceTime, func() error {
			if d.info.Emulated {
				describe(b.sizes, layout)
			}
			return launch(b.function, groups, b.Block, b.Shared, d.stream, values, starts)
		})
	})
}

// arguments puts a launch's arguments in the order that kernels.Program.Layout describes, and returns
// the word at which each one starts. Every argument is aligned to 8 bytes.
func arguments(layout string, pointers []uint64, scalars []uint32) (words, starts []uint32) {
	words, starts = make([]uint32, 0, 2*len(layout)), make([]uint32, 0, len(layout))
	inBraces := false
	for _, letter := range layout {
		if !inBraces {
			words = append(words, make([]uint32, len(words)%2)...)
			starts = append(starts, uint32(len(words)))
		}
		switch letter {
		case '{', '}':
			inBraces = letter == '{'
		case 'p':
			words, pointers = append(words, uint32(pointers[0]), uint32(pointers[0]>>32)), pointers[1:]
		case '4':
			words, scalars = append(words, scalars[0]), scalars[1:]
		case '8':
			words, scalars = append(words, scalars[:2]...), scalars[2:]
		}
	}
	return words, starts
}
