package array

import (
	"github.com/gpukit-go/gpukit/internal/compiler/gpu"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/memo"
	"github.com/gpukit-go/gpukit/internal/compiler/workgroup"
	"github.com/gpukit-go/gpukit/kernels"
)

// A programKey is a comparable value that holds everything on which a GPU program depends.
type programKey interface{ build() *ir.Program }

// A gpuKernel is a rendered program.
type gpuKernel struct {
	*gpu.Kernel
	// spilled has the size in bytes of each shared array that the program keeps in a buffer instead.
	spilled []int
}

// kernelCache holds rendered programs, by their keys and the kind of device.
var kernelCache memo.Cache[kernelKey, gpuKernel]

type kernelKey struct {
	key  programKey
	caps kernels.Caps
}

// kernelFor returns the rendered kernel that key describes. It aborts the plan if the device cannot run
// the kernel.
func kernelFor(c kernels.Caps, key programKey) gpuKernel {
	k, err := kernelCache.Get(kernelKey{key, c}, func() (k gpuKernel, err error) {
		p := key.build()
		if workgroup.SharedBytes(p) > 2*sharedLimit(c) { // a little more than the limit only takes longer to compile
			p, k.spilled = spillShared(p)
		}
		k.Kernel, err = gpu.Render(p, c)
		return k, err
	})
	if err != nil {
		panic(kernels.Abort{Err: err})
	}
	return k
}

// sharedLimit returns the bytes of shared memory that a program should keep to.
func sharedLimit(c kernels.Caps) int {
	if c.FXC {
		return 2 << 10
	}
	return sharedBytes
}

// spillShared returns a program that keeps p's shared arrays in further buffers, with a part for each workgroup. It also
// returns the size of those parts in bytes. The program has a further scalar, which is the launch's first workgroup.
func spillShared(p *ir.Program) (_ *ir.Program, sizes []int) {
	declared := *p
	declared.Arrays = nil
	b := indexBuilder{ir.Extend(&declared)}
	group, _ := b.place()
	group = b.sub(group, b.argument())
	for _, a := range p.Arrays {
		b.Buffer(a.Name, a.Type)
		sizes = append(sizes, a.Len*a.Type.Size())
	}
	onBuffer := map[ir.Op]ir.Op{ir.Get: ir.Load, ir.Set: ir.Store, ir.AtomicShared: ir.Atomic}
	for _, in := range ir.Rewrite(p.Body, func(in ir.Instr) []ir.Instr {
		return b.Nested(func() {
			if in.Op == ir.Barrier {
				in.Imm = 1
			} else if in.Op.AccessesArray() {
				in.Op, in.A, in.Imm = onBuffer[in.Op], b.add(b.times(group, p.Arrays[in.Imm].Len), in.A), uint64(len(p.Buffers))+in.Imm
			}
			b.Emit(in)
		})
	}) {
		b.Emit(in)
	}
	return b.Program(), sizes
}

// launchGroups queues whole workgroups of the kernel that key describes, whose scalars are all Uint32.
func launchGroups(g kernels.GPU, name string, key programKey, groups int, scalars []int, regions ...kernels.Region) {
	k := kernelFor(g.Caps(), key)
	if k.spilled == nil {
		k.Launch(g, name, 0, groups*ir.GroupSize, words(scalars...), regions...)
		return
	}
	batch := min(groups, fullGroups, g.Caps().MaxBinding/sharedBytes)
	for _, size := range k.spilled {
		regions = append(regions, g.Scratch(batch*size))
	}
	for first := 0; first < groups; first += batch {
		k.Launch(g, name, first*ir.GroupSize, min(batch, groups-first)*ir.GroupSize, words(append(scalars, first)...), regions...)
	}
}
