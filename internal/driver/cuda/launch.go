//go:build cuda && cgo && linux

package cuda

import (
	"strings"
	"unsafe"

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
	values := arguments(layout, b.pointers, scalars)
	args := make([]unsafe.Pointer, len(values))
	for i := range values {
		args[i] = unsafe.Pointer(&values[i])
	}
	return d.do("launching "+b.Entry, func() error {
		return d.clock.time(d.stream, &d.counters.DeviceTime, func() error {
			if d.info.Emulated {
				describe(b.sizes, layout)
			}
			return b.function.Launch(groups[0], groups[1], groups[2], b.Block[0], b.Block[1], b.Block[2], b.Shared, d.stream, args)
		})
	})
}

// arguments puts a launch's arguments in the order that kernels.Program.Layout describes. Package cu
// reads 8 bytes of each argument. For a 32-bit scalar the driver uses the first 4, which hold its
// value on a little-endian host.
func arguments(layout string, pointers []uint64, scalars []uint32) []uint64 {
	values := make([]uint64, len(layout))
	for i, letter := range layout {
		switch letter {
		case 'p':
			values[i], pointers = pointers[0], pointers[1:]
		case '4':
			values[i], scalars = uint64(scalars[0]), scalars[1:]
		case '8':
			values[i], scalars = uint64(scalars[0])|uint64(scalars[1])<<32, scalars[2:]
		}
	}
	return values
}
