package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/array"
)

// A generatedCase is an operation on arrays. No kernel that it launches may use local memory. Its first kernel must
// have 128-bit loads if wide is set, and otherwise have none, which shows that the check tells the two apart.
type generatedCase struct {
	name string
	call kernels.Call
	wide bool
}

func generatedCases() []generatedCase {
	const side, n = 1 << 12, 1 << 24
	shape, f32 := []int{side, side}, ir.Float32
	dense, transposed := array.Dense(shape), array.View{Strides: []int{1, side}}
	// fused is x·y + x, of which it reduces the given number of dimensions.
	fused := func(t ir.Type, x, y array.View, reduction array.Reduction, reduced int) kernels.Call {
		var b ir.Builder
		first := b.Scalar(t)
		e := array.Expression{
			Code: b.Program(b.Do(ir.Add, b.Do(ir.Mul, first, b.Scalar(t)), first)).Code(), Shape: shape, Reduction: reduction, ReducedDims: reduced,
			Operands: []array.Operand{{Type: t, View: x}, {Type: t, Tensor: 1, View: y}},
			Out:      array.View{Strides: append(array.Dense(shape[reduced:]).Strides, make([]int, reduced)...)}, OutType: t,
		}
		if reduction == array.ArgMax {
			e.OutType = ir.Int64
		}
		return array.Evaluate.With(e)
	}
	vector := array.Lines{Type: f32, Outer: 1, Length: n, Inner: 1}
	return []generatedCase{
		{"fused expression", fused(f32, dense, dense, array.NoReduction, 0), true},
		{"fused expression in float64", fused(ir.Float64, dense, dense, array.NoReduction, 0), true},
		{"sum", fused(f32, dense, dense, array.Sum, 2), true},
		{"argmax of rows", fused(f32, dense, dense, array.ArgMax, 1), true},
		{"column sums", fused(f32, transposed, transposed, array.Sum, 1), false},
		{"transposed operand", fused(f32, dense, transposed, array.NoReduction, 0), false},
		{"cumsum", array.Cumsum.With(array.CumsumParams{Lines: vector}), true},
		{"take", array.Take.With(array.TakeParams{Lines: vector, Count: n, IndexType: ir.Int64}), false},
		{"sort", array.Sort.With(array.SortParams{Type: f32, Rows: 1, Length: n}), false},
		{"argsort in float64", array.Sort.With(array.SortParams{Type: ir.Float64, Rows: 1, Length: n, Indices: true}), false},
		{"sort of short rows", array.Sort.With(array.SortParams{Type: f32, Rows: n / 1000, Length: 1000}), false},
		{"segment_sum", array.SegmentSum.With(array.SegmentParams{Type: f32, IndexType: ir.Int64, Rows: n, Cols: 1, Count: 1 << 16}), false},
	}
}

// A recorder is a CUDA device that only notes the sources of its launches.
type recorder struct {
	kernels.GPU
	sources  []string
	launches int
}

func (*recorder) Caps() kernels.Caps {
	return kernels.Caps{CUDA: true, F64: true, MaxBinding: 1 << 30, Align: 16, MaxRegions: kernels.MaxRegions}
}
func (*recorder) Arity() (in, out int)                               { return 2, 1 }
func (*recorder) Scratch(size int) kernels.Region                    { return kernels.Region{Size: size} }
func (r *recorder) In(int) kernels.Region                            { return r.Scratch(1 << 30) }
func (r *recorder) Out(int) kernels.Region                           { return r.Scratch(1 << 30) }
func (r *recorder) Guard() kernels.Region                            { return r.Scratch(0) }
func (*recorder) OnlyWrites(int)                                     {}
func (*recorder) Zero(kernels.Region)                                {}
func (*recorder) Ticket(func(site uint32, x, y uint64) error) uint32 { return 0 }

func (r *recorder) Launch(p kernels.Program, _ [3]int, _ []uint32, _ ...kernels.Region) {
	if r.launches++; !slices.Contains(r.sources, p.Source) {
		r.sources = append(r.sources, p.Source)
	}
}

var (
	usedRegisters = regexp.MustCompile(`Used (\d+) registers`)
	wideLoad      = regexp.MustCompile(`\bLDG\.E\S*\.128\b`)
)

// generated prints the counts of the kernels that array operations generate, and reports whether all pass.
func generated() bool {
	nvrtc, _ := filepath.Abs(".tools/nvrtc/targets/x86_64-linux")
	compiler, source, ptx, cubin := filepath.Join(work, "nvrtc"), filepath.Join(work, "k.cu"), filepath.Join(work, "k.ptx"), filepath.Join(work, "k.cubin")
	run(nil, "cc", "-o", compiler, "tools/counts/nvrtc/compile.c", "-I", nvrtc+"/include", "-L", nvrtc+"/lib", "-lnvrtc")
	write := func(path, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			log.Fatal(err)
		}
	}
	passed := true
	for _, arch := range []string{"80", "90"} {
		for _, c := range generatedCases() {
			var device recorder
			if err := c.call.RunGPU(&device); err != nil {
				log.Fatal(err)
			}
			var registers []string
			wideLoads, spills := 0, "no spills"
			for i, text := range device.sources {
				write(source, text)
				write(ptx, run([]string{"LD_LIBRARY_PATH=" + nvrtc + "/lib"}, compiler, source, "--gpu-architecture=compute_"+arch))
				report := run(nil, ".tools/cuda/bin/ptxas", "-v", "-arch", "sm_"+arch, "-o", cubin, ptx)
				registers = append(registers, usedRegisters.FindStringSubmatch(report)[1])
				if localMemory.MatchString(report) {
					spills, passed = "A KERNEL USES LOCAL MEMORY", false
				}
				if i == 0 {
					wideLoads = len(wideLoad.FindAllString(run(nil, ".tools/nvdisasm/bin/nvdisasm", "-c", cubin), -1))
				}
			}
			fmt.Printf("sm_%s, %s: %d launches; %d loads of 128 bits in the first; %s registers; %s\n",
				arch, c.name, device.launches, wideLoads, strings.Join(registers, ", "), spills)
			if wideLoads > 0 != c.wide {
				fmt.Println("  that number of loads is wrong")
				passed = false
			}
		}
	}
	return passed
}
