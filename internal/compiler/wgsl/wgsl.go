// Package wgsl renders a program as a WGSL compute shader.
package wgsl

import (
	_ "embed"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/render"
	"github.com/gpukit-go/gpukit/internal/compiler/workgroup"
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
	//go:embed fma.wgsl
	fmaWGSL string
	//go:embed f64_bits.wgsl
	f64BitsWGSL string
)

var typeNames = [...]string{
	ir.Bool: "bool", ir.Float32: "f32", ir.Float64: "f64", ir.Int32: "i32", ir.Uint32: "u32", ir.Uint8: "u32", ir.Int64: "vec2u", ir.Uint64: "vec2u",
}

// Source renders p as a shader, for package gpu to launch. p must pass [CheckAtomics].
func Source(p *ir.Program) string {
	w := renderer{atomicHelpers: map[string]string{}, loops: HasLoops(p)}
	w.Start(ir.Expand(workgroup.Lower(p, true)), &w)
	w.atomics = atomicUses(w.Program)
	w.declarations()
	parameters := "index: u32"
	if w.Threads() > 0 {
		parameters += ", thread: i32"
	}
	if w.Uses(ir.Group) {
		parameters += ", groupStart: u32"
	}
	w.Braces("\nfn invocation("+parameters+")", func() {
		if w.ThreadsMayFail {
			w.Printf("var failed = false;")
			w.Printf("var barriers = 0u;")
		}
		for i, t := range w.Registers {
			w.Printf("var %v: %s;", ir.Reg(i), typeNames[t])
		}
		for i, a := range w.Arrays {
			if !a.Shared && a.Values == nil {
				w.Printf("var a%d: array<%s, %d>;", i, typeNames[a.Type], a.Len)
			}
		}
		w.Block(w.Body)
	})
	w.main()
	w.helpers()
	return w.Text.String()
}

// HasLoops reports whether p's shader may have loops. It then binds the guard, in which it reports a driver
// that has cut a loop short.
func HasLoops(p *ir.Program) bool {
	return ir.Contains(ir.Expand(p).Body, func(in *ir.Instr) bool { return in.Op == ir.Loop || in.Op == ir.Clear || in.Op.IsAtomic() })
}

// A renderer is the render.Dialect for WGSL.
type renderer struct {
	render.Printer
	loops bool // the result of HasLoops
	// atomics holds the buffers and arrays that are declared as atomic words.
	atomics map[ir.Memory]atomicUse
	// atomicHelpers holds the definitions of the helpers for atomic updates that have been called, by name.
	atomicHelpers map[string]string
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
		mode, element := "read", w.elementType(ir.Memory{Number: i})
		if written, _ := w.Access(i); written {
			mode = "read_write"
		}
		w.Printf("@group(0) @binding(%d) var<storage, %s> b%d: array<%s>;%s", i+1, mode, i, element, render.NameComment(b))
	}
	if w.loops || w.Uses(ir.Require) {
		w.Printf("@group(0) @binding(%d) var<storage, read_write> guard: array<atomic<u32>>;", len(w.Buffers)+1)
	}
	w.declareArrays()
	if w.ThreadsMayFail {
		w.Printf("var<workgroup> failedBefore: atomic<u32>;")
	}
}

func (w *renderer) main() {
	w.Printf("\n@compute @workgroup_size(%d)", render.GroupSize(w.Program))
	w.Braces("fn "+render.Entry+"(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) grid: vec3u, @builtin(local_invocation_index) lane: u32)", func() {
		if w.Threads() > 0 {
			w.Printf("let number = group.y * grid.x + group.x;")
			w.Printf("if number >= args.count { return; }")
			w.Printf("invocation(args.first + number, i32(lane));")
		} else {
			w.Printf("let start = (group.y * grid.x + group.x) * %du;", ir.GroupSize)
			if render.WholeGroups(w.Program) {
				w.Printf("if start >= args.count { return; }")
			} else {
				w.Printf("if start + lane >= args.count { return; }")
			}
			if w.Uses(ir.Group) {
				w.Printf("invocation(args.first + start + lane, args.first + start);")
			} else {
				w.Printf("invocation(args.first + start + lane);")
			}
		}
		if w.loops {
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
	for _, name := range slices.Sorted(maps.Keys(w.atomicHelpers)) {
		w.Text.WriteString(w.atomicHelpers[name])
	}
	body := w.Text.String()
	needsBits := strings.Contains(body, "f64_of_bits(") || strings.Contains(body, "bits_of_f64(")
	forEveryFloat := floatWGSL
	if slices.ContainsFunc(w.Registers, ir.Type.IsInteger64) || w.Uses(ir.MulHigh) || needsBits {
		w.Text.WriteString("\n" + int64WGSL)
		forEveryFloat += int64FloatWGSL
	}
	if w.Uses(ir.FMA) {
		forEveryFloat += fmaWGSL
	}
	if slices.Contains(w.Registers, ir.Float32) || w.UsesFloat64() {
		w.Text.WriteString("\n" + f32WGSL + strings.NewReplacer("FLOAT", "f32", "DIGITS", "24").Replace(forEveryFloat))
	}
	if w.UsesFloat64() {
		w.Text.WriteString("\n" + f64WGSL + strings.NewReplacer("FLOAT", "f64", "DIGITS", "53").Replace(forEveryFloat))
	}
	if needsBits {
		w.Text.WriteString("\n" + f64BitsWGSL)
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
// an Else that may return is printed at the start of the next iteration instead.
func (w *renderer) Loop(in *ir.Instr) {
	if !ir.Contains(in.Else, func(in *ir.Instr) bool { return in.Op == ir.Require || in.Op == ir.Barrier }) {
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

// Barrier numbers the barriers if threads may fail. A thread that has failed posts the number of the
// barrier ahead of it, so that a slow thread cannot mistake it for news from the barrier before.
func (w *renderer) Barrier(in *ir.Instr) []string {
	wait := []string{"workgroupBarrier();"}
	if in.Imm == 1 {
		wait = []string{"storageBarrier();", "workgroupBarrier();"}
	}
	if !w.ThreadsMayFail {
		return wait
	}
	return slices.Concat([]string{"barriers++;", "if failed { atomicStore(&failedBefore, barriers); }"}, wait,
		[]string{"if atomicLoad(&failedBefore) == barriers { return; }"})
}

func (w *renderer) Clear(in *ir.Instr) string {
	a := w.Arrays[in.Imm]
	if m := (ir.Memory{Array: true, Number: int(in.Imm)}); w.atomics[m] != notAtomic {
		return fmt.Sprintf("for (var i = 0; i < %d; i++) { atomicStore(&a%d[i], %s(0)); }", a.Len*a.Type.Size()/4, in.Imm, w.wordType(m))
	}
	return fmt.Sprintf("a%d = array<%s, %d>();", in.Imm, typeNames[a.Type], a.Len)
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
	case ir.Group:
		return fmt.Sprintf("groupStart / %du", ir.GroupSize)
	case ir.Load, ir.Get:
		return w.load(in)
	case ir.Atomic, ir.AtomicShared:
		return w.atomic(in)
	case ir.Move:
		return in.A.String()
	case ir.Bitcast:
		return w.bitcast(to, in)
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

func (w *renderer) bitcast(to ir.Type, in *ir.Instr) string {
	switch from := w.Registers[in.A]; {
	case to.Size() == 4:
		return render.Call("bitcast<"+typeNames[to]+">", in)
	case to.IsFloat() == from.IsFloat():
		return in.A.String()
	case to.IsFloat():
		return render.Call("f64_of_bits", in)
	}
	return render.Call("bits_of_f64", in)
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
	case ir.MulHigh:
		return fmt.Sprintf("mul_u64(vec2u(%v, 0u), vec2u(%v, 0u)).y", in.A, in.B)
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
