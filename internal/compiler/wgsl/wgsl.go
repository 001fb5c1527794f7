// Package wgsl renders a program as a WGSL compute shader.
package wgsl

import (
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/render"
)

var (
	//go:embed float.wgsl
	floatWGSL string
	//go:embed f32.wgsl
	f32WGSL string
	//go:embed f64.wgsl
	f64WGSL string
	//go:embed int64.wgsl
	int64WGSL string
	//go:embed int64_float.wgsl
	int64FloatWGSL string
)

var typeNames = [...]string{
	ir.Bool: "bool", ir.Float32: "f32", ir.Float64: "f64", ir.Int32: "i32", ir.Uint32: "u32", ir.Uint8: "u32", ir.Int64: "vec2u", ir.Uint64: "vec2u",
}

// Source renders p as a shader, for package gpu to launch. p must not add atomically to a
// Float64, which WGSL cannot do.
func Source(p *ir.Program) string {
	var w renderer
	w.Start(ir.Expand(p), &w)
	w.declarations()
	w.Braces("\nfn invocation(index: u32)", func() {
		for i, t := range w.Registers {
			w.Printf("var %v: %s;", ir.Reg(i), typeNames[t])
		}
		for i, a := range w.Arrays {
			w.Printf("var a%d: array<%s, %d>;", i, typeNames[a.Type], a.Len)
		}
		w.Block(w.Body)
	})
	w.main()
	w.helpers()
	return w.Text.String()
}

// A renderer is the render.Dialect for WGSL.
type renderer struct{ render.Printer }

// atomic reports whether a buffer must be declared as atomic words. That includes a buffer
// of bytes that is written, because neighbouring bytes share a word.
func (w *renderer) atomic(buffer uint64) bool {
	written, atomic := w.Access(int(buffer))
	return atomic || written && w.Buffers[buffer].Type == ir.Uint8
}

func (w *renderer) declarations() {
	w.Braces("struct Args", func() {
		w.Printf("count: u32, first: u32, ticket: u32, zero: u32,")
		for _, i := range render.ScalarOrder(w.Program) {
			w.Printf("s%d: %s,", i, strings.Replace(typeNames[w.Scalars[i]], "bool", "u32", 1))
		}
	})
	w.Printf("@group(0) @binding(0) var<uniform> args: Args;")
	for i, b := range w.Buffers {
		mode, element := "read", typeNames[b.Type]
		if written, _ := w.Access(i); written {
			mode = "read_write"
		}
		if w.atomic(uint64(i)) {
			element = "atomic<u32>"
		}
		w.Printf("@group(0) @binding(%d) var<storage, %s> b%d: array<%s>;%s", i+1, mode, i, element, render.NameComment(b))
	}
	if w.Uses(ir.Loop) || w.Uses(ir.Require) {
		w.Printf("@group(0) @binding(%d) var<storage, read_write> guard: array<atomic<u32>>;", len(w.Buffers)+1)
	}
	for _, t := range render.ExchangedTypes(w.Program) {
		w.Printf("var<workgroup> shared_%v: array<%s, %d>;", t, typeNames[t], ir.GroupSize)
	}
}

func (w *renderer) main() {
	w.Printf("\n@compute @workgroup_size(%d)", ir.GroupSize)
	w.Braces("fn "+render.Entry+"(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) grid: vec3u, @builtin(local_invocation_index) lane: u32)", func() {
		w.Printf("let start = (group.y * grid.x + group.x) * %du;", ir.GroupSize)
		if w.Uses(ir.Exchange) {
			w.Printf("if start >= args.count { return; }")
		} else {
			w.Printf("if start + lane >= args.count { return; }")
		}
		w.Printf("invocation(args.first + start + lane);")
		if w.Uses(ir.Loop) {
			w.Printf("// A driver that has cut one loop short also cuts this one.")
			w.Printf("var turns = 0u;")
			w.Printf("loop { turns++; if turns > args.zero + 2u { break; } }")
			w.Printf("if turns != 3u { atomicStore(&guard[0], 1u); }")
		}
	})
}

func (w *renderer) helpers() {
	if w.Uses(ir.Require) {
		w.Braces("\nfn fail(site: u32, x: vec2u, y: vec2u)", func() {
			w.Printf("if atomicExchange(&guard[args.ticket], 1u) != 0u { return; }")
			for i, word := range []string{"site", "x.x", "y.x", "x.y", "y.y"} {
				w.Printf("atomicStore(&guard[args.ticket + %du], %s);", i+1, word)
			}
		})
	}
	for i, b := range w.Buffers {
		if b.Type.IsInteger64() && w.atomic(uint64(i)) {
			// WGSL has no 64-bit atomics, so the low and high words are added separately. The sum is
			// right once every invocation has added its carry.
			w.Braces(fmt.Sprintf("\nfn add_b%d(i: u32, x: vec2u)", i), func() {
				w.Printf("let low = atomicAdd(&b%d[2u * i], x.x);", i)
				w.Printf("let high = add_u64(vec2u(low, 0u), x).y;")
				w.Printf("if high != 0u { atomicAdd(&b%d[2u * i + 1u], high); }", i)
			})
		}
		if b.Type == ir.Float32 && w.atomic(uint64(i)) {
			// WGSL has no atomic addition of floats. Each iteration swaps the running sum
			// out of the word, adds to it, and swaps it back. If that displaces a sum that
			// another invocation stored meanwhile, the displaced sum is added next.
			w.Braces(fmt.Sprintf("\nfn add_b%d(i: u32, x: f32)", i), func() {
				w.Printf("var held = x;")
				w.Braces("loop", func() {
					w.Printf("let sum = held + bitcast<f32>(atomicExchange(&b%d[i], 0u));", i)
					w.Printf("let displaced = atomicExchange(&b%d[i], bitcast<u32>(sum));", i)
					w.Printf("if (displaced << 1u) == 0u { break; }")
					w.Printf("held = bitcast<f32>(displaced);")
				})
			})
		}
	}
	forEveryFloat := floatWGSL
	if slices.ContainsFunc(w.Registers, ir.Type.IsInteger64) {
		w.Text.WriteString("\n" + int64WGSL)
		forEveryFloat += int64FloatWGSL
	}
	if slices.Contains(w.Registers, ir.Float32) || w.UsesFloat64() {
		w.Text.WriteString("\n" + f32WGSL + strings.ReplaceAll(forEveryFloat, "FLOAT", "f32"))
	}
	if w.UsesFloat64() {
		w.Text.WriteString("\n" + f64WGSL + strings.ReplaceAll(forEveryFloat, "FLOAT", "f64"))
	}
}

func (w *renderer) Bits64(r ir.Reg) string {
	if w.Registers[r].IsInteger64() {
		return r.String()
	}
	return fmt.Sprintf("vec2u(%s, 0u)", w.unsigned(r))
}

// unsigned returns the bits of a 32-bit register as a u32.
func (w *renderer) unsigned(r ir.Reg) string {
	if w.Registers[r] == ir.Uint32 {
		return r.String()
	}
	return fmt.Sprintf("bitcast<u32>(%v)", r)
}

// Loop prints the loop's Else as a continuing block. A continuing block may not return, so
// an Else that holds a Require is printed at the start of the next iteration instead.
func (w *renderer) Loop(in *ir.Instr) {
	if !(&ir.Program{Body: in.Else}).Uses(ir.Require) {
		w.Braces("loop", func() {
			w.Block(in.Body)
			if len(in.Else) > 0 {
				w.Braces("continuing", func() { w.Block(in.Else) })
			}
		})
		return
	}
	w.Braces("for (var again = false; ; again = true)", func() {
		w.Braces("if again", func() { w.Block(in.Else) })
		w.Block(in.Body)
	})
}

func (w *renderer) Exchange(in *ir.Instr) []string {
	t := w.Registers[in.A]
	return []string{
		fmt.Sprintf("shared_%v[index %% %du] = %v;", t, ir.GroupSize, in.A),
		"workgroupBarrier();",
		fmt.Sprintf("%v = shared_%v[(index ^ %v) %% %du];", in.Dst, t, in.B, ir.GroupSize),
		"workgroupBarrier();",
	}
}

func (w *renderer) Store(in *ir.Instr) string {
	t, i := w.Buffers[in.Imm].Type, w.unsigned(in.A)
	switch {
	case t == ir.Uint8:
		word, shift := fmt.Sprintf("&b%d[%s / 4u]", in.Imm, i), fmt.Sprintf("(%s %% 4u * 8u)", i)
		return fmt.Sprintf("atomicAnd(%[1]s, ~(255u << %[2]s)); atomicOr(%[1]s, (%[3]v & 255u) << %[2]s);", word, shift, in.B)
	case in.Op == ir.AtomicAdd && (t == ir.Float32 || t.IsInteger64()):
		return fmt.Sprintf("add_b%d(%s, %v);", in.Imm, i, in.B)
	case in.Op == ir.AtomicAdd:
		return fmt.Sprintf("atomicAdd(&b%d[%s], %s);", in.Imm, i, w.unsigned(in.B))
	case w.atomic(in.Imm) && t.IsInteger64():
		return fmt.Sprintf("atomicStore(&b%d[2u * %s], %v.x); atomicStore(&b%[1]d[2u * %[2]s + 1u], %[3]v.y);", in.Imm, i, in.B)
	case w.atomic(in.Imm):
		return fmt.Sprintf("atomicStore(&b%d[%s], %s);", in.Imm, i, w.unsigned(in.B))
	}
	return fmt.Sprintf("b%d[%s] = %v;", in.Imm, i, in.B)
}

func (w *renderer) load(in *ir.Instr) string {
	t, i := w.Buffers[in.Imm].Type, w.unsigned(in.A)
	if t.IsInteger64() && w.atomic(in.Imm) {
		return fmt.Sprintf("vec2u(atomicLoad(&b%d[2u * %s]), atomicLoad(&b%[1]d[2u * %[2]s + 1u]))", in.Imm, i)
	}
	word := fmt.Sprintf("b%d[%s]", in.Imm, i)
	if t == ir.Uint8 {
		word = fmt.Sprintf("b%d[%s / 4u]", in.Imm, i)
	}
	if w.atomic(in.Imm) {
		word = fmt.Sprintf("bitcast<%s>(atomicLoad(&%s))", typeNames[t], word)
	}
	if t == ir.Uint8 {
		return fmt.Sprintf("(%s >> (%s %% 4u * 8u)) & 255u", word, i)
	}
	return word
}

func literal(t ir.Type, bits uint64) string {
	v := t.Value(bits)
	switch {
	case t == ir.Bool:
		return strconv.FormatBool(bits != 0)
	case t.IsInteger64():
		return fmt.Sprintf("vec2u(%du, %du)", uint32(bits), bits>>32)
	case t == ir.Uint32:
		return fmt.Sprintf("%du", bits)
	case t == ir.Int32 && v >= 0:
		return fmt.Sprintf("%di", bits)
	case t == ir.Int32:
		return fmt.Sprintf("bitcast<i32>(%du)", bits)
	case v == 0 || math.IsNaN(v) || math.IsInf(v, 0):
		// A shader compiler would fold away or reject a literal zero, NaN or infinity, so these values
		// are computed at run time.
		return fmt.Sprintf("%s(bitcast<f32>(%#xu + args.zero))", typeNames[t], ir.Float32.Bits(v))
	case t == ir.Float32:
		return strconv.FormatFloat(v, 'e', -1, 32) + "f"
	case v < 0:
		return "negate_f64(" + strconv.FormatFloat(-v, 'e', -1, 64) + "lf)"
	}
	return strconv.FormatFloat(v, 'e', -1, 64) + "lf"
}

func (w *renderer) Value(in *ir.Instr) string {
	to := w.Registers[in.Dst]
	switch in.Op {
	case ir.Const:
		return literal(to, in.Imm)
	case ir.Scalar:
		if to == ir.Bool {
			return fmt.Sprintf("args.s%d != 0u", in.Imm)
		}
		return fmt.Sprintf("args.s%d", in.Imm)
	case ir.Index:
		return "i32(index)"
	case ir.Load:
		return w.load(in)
	case ir.Move:
		return in.A.String()
	case ir.Bitcast:
		return render.Call("bitcast<"+typeNames[to]+">", in)
	case ir.Convert:
		return w.convert(to, in)
	case ir.Select:
		return fmt.Sprintf("select(%v, %v, %v)", in.C, in.B, in.A)
	}
	t := w.Registers[in.A]
	switch {
	case t.IsInteger64():
		return integer64(t, in)
	case t.IsFloat() && (in.Op == ir.Abs || in.Op == ir.Floor):
		return render.Call(in.Op.String(), in)
	case t.IsFloat():
		return render.Call(fmt.Sprintf("%v_%s", in.Op, typeNames[t]), in)
	}
	return w.integer(t, in)
}

// convert renders a conversion. An integer that becomes a float is first combined with
// args.zero, a zero that the shader compiler cannot see. Otherwise a compiler that proved the
// integer to be 0 would fold its product with an infinity to 0 instead of NaN.
func (w *renderer) convert(to ir.Type, in *ir.Instr) string {
	from := w.Registers[in.A]
	switch {
	case from == to:
		return in.A.String()
	case from.IsInteger64() || to.IsInteger64() && !from.IsFloat():
		return convert64(to, from, in.A)
	case from == ir.Bool && to.IsFloat():
		return fmt.Sprintf("%s(select(0u, 1u, %v) + args.zero)", typeNames[to], in.A)
	case from == ir.Bool:
		return fmt.Sprintf("%s(select(0u, 1u, %v))", typeNames[to], in.A)
	case from.IsFloat() && !to.IsFloat():
		return render.Call(fmt.Sprintf("%v_of_%s", to, typeNames[from]), in)
	case to == ir.Float32:
		return fmt.Sprintf("opaque_f32(f32(%v))", in.A)
	case to == ir.Float64 && !from.IsFloat():
		return fmt.Sprintf("f64(%v + %s(args.zero))", in.A, typeNames[from])
	}
	return render.Call(typeNames[to], in)
}

// integer renders an operation on 32-bit integers or Bools. Whatever may overflow is computed
// in u32, because signed overflow is undefined once the shader is translated for Metal.
func (w *renderer) integer(t ir.Type, in *ir.Instr) string {
	name := typeNames[t]
	switch {
	case in.Op == ir.Not && t == ir.Bool:
		return "!" + in.A.String()
	case in.Op == ir.Xor && t == ir.Bool:
		return fmt.Sprintf("%v != %v", in.A, in.B)
	}
	switch in.Op {
	case ir.Not:
		return "~" + in.A.String()
	case ir.Neg:
		return fmt.Sprintf("bitcast<%s>(0u - %s)", name, w.unsigned(in.A))
	case ir.Abs:
		return fmt.Sprintf("select(%v, bitcast<%s>(0u - %s), %[1]v < %[2]s(0))", in.A, name, w.unsigned(in.A))
	case ir.Add, ir.Sub, ir.Mul:
		if t == ir.Int32 {
			return fmt.Sprintf("bitcast<i32>(%s %s %s)", w.unsigned(in.A), render.Operators[in.Op], w.unsigned(in.B))
		}
	case ir.Min, ir.Max:
		return render.Call(in.Op.String(), in)
	case ir.Shl:
		return fmt.Sprintf("bitcast<%s>(select(%s << (%s & 31u), 0u, %[3]s > 31u))", name, w.unsigned(in.A), w.unsigned(in.B))
	case ir.Shr:
		return fmt.Sprintf("(%v >> min(%s, 31u)) >> u32(%[2]s > 31u)", in.A, w.unsigned(in.B))
	case ir.Div, ir.Rem:
		// WGSL defines the results of division by zero and of MinInt32 / -1, but not every
		// driver follows the specification, so the divisor is replaced by 1 in those cases.
		awkward := fmt.Sprintf("%v == %s(0)", in.B, name)
		if t == ir.Int32 {
			awkward = fmt.Sprintf("(%v == 0i) | ((%[1]v == -1i) & (bitcast<u32>(%v) == 0x80000000u))", in.B, in.A)
		}
		divisor := fmt.Sprintf("select(%v, %s(1), %s)", in.B, name, awkward)
		if in.Op == ir.Rem {
			return fmt.Sprintf("%v - %[1]v / %s * %[2]s", in.A, divisor)
		}
		return fmt.Sprintf("select(%v / %s, %s(0), %v == %[3]s(0))", in.A, divisor, name, in.B)
	}
	return render.Infix(in)
}

// helperSuffix maps a 64-bit type to the suffix of its helper functions in int64.wgsl.
var helperSuffix = map[ir.Type]string{ir.Int64: "i64", ir.Uint64: "u64"}

// integer64 renders an operation on 64-bit integers.
func integer64(t ir.Type, in *ir.Instr) string {
	switch in.Op {
	case ir.Not:
		return "~" + in.A.String()
	case ir.And, ir.Or, ir.Xor:
		return render.Infix(in)
	case ir.Neg, ir.Add, ir.Sub, ir.Mul, ir.Shl, ir.Equal, ir.NotEqual:
		t = ir.Uint64 // the sign makes no difference
	}
	return render.Call(fmt.Sprintf("%v_%s", in.Op, helperSuffix[t]), in)
}

// convert64 renders a conversion whose source is a 64-bit integer, or a conversion of an integer or a
// Bool to a 64-bit integer.
func convert64(to, from ir.Type, a ir.Reg) string {
	switch {
	case to.IsFloat():
		return fmt.Sprintf("%s_of_%s(%v)", typeNames[to], helperSuffix[from], a)
	case to == ir.Bool:
		return fmt.Sprintf("any(%v != vec2u(0u))", a)
	case !to.IsInteger64():
		return fmt.Sprintf("bitcast<%s>(%v.x)", typeNames[to], a)
	case from == ir.Int32:
		return fmt.Sprintf("i64_of_i32(%v)", a)
	case from.IsInteger64():
		return a.String()
	}
	return fmt.Sprintf("vec2u(u32(%v), 0u)", a)
}
