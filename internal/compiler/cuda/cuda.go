// Package cuda renders a program as a kernel in CUDA C.
package cuda

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/render"
	"github.com/gpukit-go/gpukit/internal/compiler/workgroup"
)

var typeNames = [...]string{
	ir.Bool: "bool", ir.Float32: "float", ir.Float64: "double", ir.Int32: "int", ir.Uint32: "unsigned", ir.Uint8: "unsigned char",
	ir.Int64: "long long", ir.Uint64: "unsigned long long",
}

// Source renders p as CUDA C, for package gpu to launch. The source includes no header, and
// uses CUDA's own versions of the math functions Exp to Pow.
func Source(p *ir.Program) string {
	var w renderer
	w.Start(workgroup.Lower(p, false), &w)
	if p.Uses(ir.Require) {
		w.Printf("#define fail(site, x, y) if (atomicExch(guard + ticket, 1u) == 0) (guard + ticket)[1] = site, (guard + ticket)[2] = x, (guard + ticket)[3] = y, (guard + ticket)[4] = x >> 32, (guard + ticket)[5] = y >> 32\n")
	}
	if p.Uses(ir.LoadVector) || p.Uses(ir.StoreVector) {
		w.Printf("template <class T, int n> struct alignas(n * sizeof(T)) Vector { T at[n]; };\n")
	}
	w.tables()
	w.atomicHelpers()
	w.Braces(fmt.Sprintf("extern \"C\" __global__ void __launch_bounds__(%d) %s(\n    %s)", render.GroupSize(p), render.Entry, w.parameters()), func() {
		w.numbering()
		for i, t := range w.Registers {
			w.Printf("%s %v = 0;", typeNames[t], ir.Reg(i))
		}
		for i, a := range w.Arrays {
			if a.Shared {
				w.Printf("__align__(16) __shared__ %s a%d[%d];", typeNames[a.Type], i, a.Len)
			} else if a.Values == nil {
				w.Printf("%s a%d[%d] = {};", typeNames[a.Type], i, a.Len)
			}
		}
		w.Block(w.Body)
	})
	return w.Text.String()
}

// numbering prints the invocation's index, and in a group the thread's number. It also ends the threads
// that lie beyond the launch.
func (w *renderer) numbering() {
	const group = "blockIdx.y * gridDim.x + blockIdx.x"
	if threads := w.Threads(); threads > 0 {
		w.Printf("unsigned group = %s, index = first + group;", group)
		w.Printf("if (group >= count) return;")
		w.Printf("int thread = threadIdx.x %% %du;", threads) // the remainder tells the compiler the range
		if w.ThreadsMayFail {
			w.Printf("bool failed = false;")
		}
		return
	}
	w.Printf("unsigned start = (%s) * %d, index = first + start + threadIdx.x;", group, ir.GroupSize)
	if render.WholeGroups(w.Program) {
		w.Printf("if (start >= count) return;")
	} else {
		w.Printf("if (start + threadIdx.x >= count) return;")
	}
}

// tables prints the constant arrays. They hold their elements' bits, which are constants of any type.
func (w *renderer) tables() {
	for i, a := range w.Arrays {
		var list []string
		for _, bits := range a.Values {
			list = append(list, fmt.Sprintf("%du", bits))
		}
		if list != nil {
			w.Printf("static __device__ const %s a%d[] = {%s};", typeNames[bitsType(a.Type)], i, strings.Join(list, ", "))
		}
	}
}

// A renderer is the render.Dialect for CUDA C.
type renderer struct{ render.Printer }

func (w *renderer) parameters() string {
	var list []string
	for i, b := range w.Buffers {
		format := "const %s *__restrict__ b%d,%s"
		if written, _ := w.Access(i); written {
			format = "%s *b%d,%s"
		}
		list = append(list, fmt.Sprintf(format, typeNames[b.Type], i, render.NameComment(b)))
	}
	if w.Uses(ir.Require) {
		list = append(list, "unsigned *guard,")
	}
	words := "unsigned count, unsigned first, unsigned ticket, unsigned zero"
	for _, i := range render.ScalarOrder(w.Program) {
		words += fmt.Sprintf(", unsigned s%d", i)
		if w.Scalars[i].Size() == 8 {
			words += fmt.Sprintf(", unsigned s%d_high", i)
		}
	}
	return strings.Join(append(list, words), "\n    ")
}

// unsigned returns the bits of an integer register as an unsigned number of the same size.
func (w *renderer) unsigned(r ir.Reg) string {
	t := w.Registers[r]
	if t == t.Unsigned() {
		return r.String()
	}
	return fromBits(t.Unsigned(), r.String())
}

func (w *renderer) Bits64(r ir.Reg) string { return fromBits(ir.Uint64, w.unsigned(r)) }

// continues reports whether a Loop's body has a Continue of that Loop.
func continues(body []ir.Instr) bool {
	return slices.ContainsFunc(body, func(in ir.Instr) bool {
		return in.Op == ir.Continue || in.Op == ir.If && (continues(in.Body) || continues(in.Else))
	})
}

func (w *renderer) Loop(in *ir.Instr) {
	if len(in.Else) == 0 || !continues(in.Body) { // the compiler unrolls this form more readily
		w.Braces("for (;;)", func() {
			w.Block(in.Body)
			w.Block(in.Else)
		})
		return
	}
	w.Braces("for (bool again = false;; again = true)", func() {
		w.Braces("if (again)", func() { w.Block(in.Else) })
		w.Block(in.Body)
	})
}

// vector returns the statement of a LoadVector or a StoreVector.
func (w *renderer) vector(in *ir.Instr) string {
	element := typeNames[w.Buffers[in.Imm].Type]
	t, text := fmt.Sprintf("Vector<%s, %d>", element, in.C-in.B+1), ""
	for r := in.B; r <= in.C; r++ {
		if in.Op == ir.LoadVector {
			text += fmt.Sprintf(" %v = v.at[%d];", r, r-in.B)
		} else {
			text += fmt.Sprintf(" v.at[%d] = %v;", r-in.B, r)
		}
	}
	if in.Op == ir.LoadVector {
		return fmt.Sprintf("{ %s v = *(const %[1]s *)(b%d + %v);%s }", t, in.Imm, in.A, text)
	}
	return fmt.Sprintf("{ %s v;%s *(%[1]s *)(b%[3]d + %v) = v; }", t, text, in.Imm, in.A)
}

func (w *renderer) Barrier(*ir.Instr) []string {
	if w.ThreadsMayFail {
		return []string{"if (__syncthreads_or(failed)) return;"}
	}
	return []string{"__syncthreads();"}
}

func (w *renderer) Clear(in *ir.Instr) string {
	return fmt.Sprintf("for (int i = 0; i < %d; i++) a%d[i] = 0;", w.Arrays[in.Imm].Len, in.Imm)
}

func (w *renderer) Store(in *ir.Instr) string {
	switch in.Op {
	case ir.AtomicAdd:
		return w.atomic(in) + ";"
	case ir.LoadVector, ir.StoreVector:
		return w.vector(in)
	}
	m, _ := in.Memory()
	return fmt.Sprintf("%s[%v] = %v;", render.Name(m), in.A, in.B)
}

// bitsType returns the unsigned type of t's size.
func bitsType(t ir.Type) ir.Type {
	if t.Size() == 8 {
		return ir.Uint64
	}
	return ir.Uint32
}

// toBits is the inverse of fromBits.
func toBits(t ir.Type, x string) string {
	switch t {
	case ir.Float32:
		return "__float_as_uint(" + x + ")"
	case ir.Float64:
		x = "__double_as_longlong(" + x + ")"
	}
	return fromBits(bitsType(t), x)
}

// extreme returns the Min or the Max of two floats.
func extreme(op ir.Op, a, b any) string {
	return fmt.Sprintf("%v != %[1]v || %[1]v %s %v ? %[1]v : %[3]v", a, map[ir.Op]string{ir.Min: "<", ir.Max: ">"}[op], b)
}

// fromBits returns a C expression that reinterprets the integer expression bits as type t.
func fromBits(t ir.Type, bits string) string {
	switch t {
	case ir.Float32:
		return "__uint_as_float(" + bits + ")"
	case ir.Float64:
		return "__longlong_as_double(" + bits + ")"
	}
	return "(" + typeNames[t] + ")" + bits
}

func literal(t ir.Type, bits uint64) string {
	v := t.Value(bits)
	switch {
	case t.IsInteger64():
		return fromBits(t, fmt.Sprintf("%dull", bits))
	case math.IsNaN(v) || math.IsInf(v, 0) || t == ir.Int32 && v == math.MinInt32:
		return fromBits(t, fmt.Sprintf("%#xu", bits))
	case t == ir.Float32:
		return strconv.FormatFloat(v, 'e', -1, 32) + "f"
	case t == ir.Float64:
		return strconv.FormatFloat(v, 'e', -1, 64)
	case t == ir.Uint32:
		return fmt.Sprintf("%du", bits)
	}
	return strconv.Itoa(int(v))
}

func (w *renderer) Value(in *ir.Instr) string {
	to := w.Registers[in.Dst]
	switch in.Op {
	case ir.Const:
		return literal(to, in.Imm)
	case ir.Scalar:
		if to.Size() == 8 {
			return fromBits(to, fmt.Sprintf("((unsigned long long)s%d_high << 32 | s%[1]d)", in.Imm))
		}
		return fromBits(to, fmt.Sprintf("s%d", in.Imm))
	case ir.Index:
		return "index"
	case ir.Group:
		return fmt.Sprintf("(first + start) / %d", ir.GroupSize)
	case ir.Get:
		if w.Arrays[in.Imm].Values != nil {
			return fromBits(to, fmt.Sprintf("a%d[%v]", in.Imm, in.A))
		}
		return fmt.Sprintf("a%d[%v]", in.Imm, in.A)
	case ir.Atomic, ir.AtomicShared:
		return w.atomic(in)
	case ir.Load:
		return fmt.Sprintf("b%d[%v]", in.Imm, in.A)
	case ir.Move:
		return in.A.String()
	case ir.Bitcast:
		return fromBits(to, toBits(w.Registers[in.A], in.A.String()))
	case ir.Convert:
		return w.convert(to, in.A)
	case ir.Select:
		return fmt.Sprintf("%v ? %v : %v", in.A, in.B, in.C)
	case ir.Less, ir.LessEqual, ir.Equal, ir.NotEqual, ir.And, ir.Or, ir.Xor:
		return render.Infix(in)
	}
	if w.Registers[in.A].IsFloat() {
		return w.float(w.Registers[in.A], in)
	}
	return w.integer(to, in)
}

func (w *renderer) convert(to ir.Type, a ir.Reg) string {
	switch {
	case !w.Registers[a].IsFloat() || !to.IsInteger():
		return fmt.Sprintf("(%s)%v", typeNames[to], a)
	case to == ir.Int64:
		return fmt.Sprintf("%v != %[1]v ? 0 : %[1]v >= 9223372036854775808.0f ? 9223372036854775807ll : %[1]v <= -9223372036854775808.0f ? -9223372036854775807ll - 1 : (long long)%[1]v", a)
	case to == ir.Uint64:
		return fmt.Sprintf("%v >= 18446744073709551616.0f ? ~0ull : %[1]v > 0 ? (unsigned long long)%[1]v : 0ull", a)
	case to == ir.Int32:
		return fmt.Sprintf("%v != %[1]v ? 0 : %[1]v >= 2147483648.0f ? 2147483647 : %[1]v <= -2147483648.0f ? -2147483647 - 1 : (int)%[1]v", a)
	}
	return fmt.Sprintf("%v >= 4294967296.0f ? 4294967295u : %[1]v > 0 ? (unsigned)%[1]v : 0u", a)
}

func (w *renderer) float(t ir.Type, in *ir.Instr) string {
	suffix, product := "", "__dmul_rn"
	if t == ir.Float32 {
		suffix, product = "f", "__fmul_rn"
	}
	switch in.Op {
	case ir.Add, ir.Sub, ir.Div:
		return render.Infix(in)
	case ir.Mul:
		return render.Call(product, in) // this intrinsic is never fused into a multiply-add
	case ir.Neg:
		return "-" + in.A.String()
	case ir.Abs:
		return render.Call("fabs"+suffix, in)
	case ir.Rem:
		return render.Call("fmod"+suffix, in)
	case ir.FMA, ir.MulAdd:
		return render.Call("fma"+suffix, in)
	case ir.Min, ir.Max:
		return extreme(in.Op, in.A, in.B)
	case ir.IsNaN:
		return fmt.Sprintf("%v != %[1]v", in.A)
	case ir.Pow2:
		return render.Call("exp2"+suffix, in)
	case ir.Exponent:
		return render.Call("logb"+suffix, in)
	case ir.Mantissa:
		return fmt.Sprintf("%v / exp2%s(logb%[2]s(%[1]v))", in.A, suffix)
	}
	return render.Call(in.Op.String()+suffix, in)
}

// integer renders an operation on integers or Bools. It computes in unsigned arithmetic
// wherever a signed overflow would be undefined in C.
func (w *renderer) integer(t ir.Type, in *ir.Instr) string {
	a, b, topBit := w.unsigned(in.A), w.unsigned(in.B), 8*t.Size()-1
	switch in.Op {
	case ir.Not:
		if t == ir.Bool {
			return "!" + in.A.String()
		}
		return "~" + in.A.String()
	case ir.Neg:
		return "0u - " + a
	case ir.Abs:
		if !t.IsSigned() {
			return a
		}
		return fmt.Sprintf("%v < 0 ? 0u - %s : %[2]s", in.A, a)
	case ir.Min, ir.Max:
		return render.Call(in.Op.String(), in)
	case ir.MulHigh:
		return render.Call(map[ir.Type]string{ir.Uint32: "__umulhi", ir.Uint64: "__umul64hi"}[t], in)
	case ir.Shl:
		return fmt.Sprintf("%s > %d ? 0u : %s << %[1]s", b, topBit, a)
	case ir.Shr:
		return fmt.Sprintf("%s > %d ? %v >> %[2]d >> 1 : %[3]v >> %[1]s", b, topBit, in.A)
	case ir.Div, ir.Rem:
		// A divisor of 0 or −1 is replaced by 1, and the quotient multiplied by it instead. That needs no branch,
		// so a quotient and its remainder share one division.
		special := fmt.Sprintf("%v == 0", in.B)
		if t.IsSigned() {
			special = fmt.Sprintf("%s + 1u < 2u", b)
		}
		result := fmt.Sprintf("%v %s (%s ? 1 : %v)", in.A, render.Operators[in.Op], special, in.B)
		if in.Op == ir.Rem {
			return result
		}
		return fmt.Sprintf("%s * (%s ? %s : 1u)", fromBits(t.Unsigned(), "("+result+")"), special, b)
	}
	return fmt.Sprintf("%s %s %s", a, render.Operators[in.Op], b)
}
