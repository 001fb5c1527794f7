package wgsl

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/render"
)

// atomicUse says how a program uses a buffer or an array atomically.
type atomicUse uint8

const (
	notAtomic atomicUse = iota
	// loadsAndStores means that there is no atomic instruction, but that the words must be atomic.
	loadsAndStores
	// onlySums means that every atomic instruction is an addition whose result is not read.
	onlySums
	anyAtomic
)

func atomicUses(p *ir.Program) map[ir.Memory]atomicUse {
	uses, reads := map[ir.Memory]atomicUse{}, p.Reads(p.Body)
	ir.Walk(p.Body, func(in *ir.Instr) {
		switch m, kind := in.Memory(); {
		case in.Op == ir.AtomicAdd, in.Op.IsAtomic() && in.Update == ir.FetchAdd && reads[in.Dst] == 0:
			uses[m] = max(uses[m], onlySums)
		case kind == ir.Atomically:
			uses[m] = anyAtomic
		case in.Op == ir.Store && p.Buffers[m.Number].Type == ir.Uint8: // neighbouring bytes share a word
			uses[m] = max(uses[m], loadsAndStores)
		}
	})
	// wgpu does not declare buffers coherent, so even after a barrier a plain load may miss another thread's
	// store. Atomic ones do not.
	if ir.Contains(p.Body, func(in *ir.Instr) bool { return in.Op == ir.Barrier && in.Imm == 1 }) {
		ir.Walk(p.Body, func(in *ir.Instr) {
			if m, _ := in.Memory(); in.Op == ir.Load && uses[m] == notAtomic {
				if written, _ := p.Access(m.Number); written {
					uses[m] = loadsAndStores
				}
			}
		})
	}
	return uses
}

// CheckAtomics returns an error if p has an atomic instruction that WGSL cannot express. WGSL's atomic
// functions take 32 bits. From them it can build a sum of 64-bit integers, but no other wide update.
func CheckAtomics(p *ir.Program) error {
	uses := atomicUses(p)
	for _, m := range slices.SortedFunc(maps.Keys(uses), func(a, b ir.Memory) int { return strings.Compare(render.Name(a), render.Name(b)) }) {
		switch name, t := p.Describe(m); {
		case t == ir.Float64 && uses[m] == onlySums:
			return fmt.Errorf("WebGPU cannot add atomically to %s, which is float64; use float32", name)
		case t == ir.Float64 && uses[m] == anyAtomic:
			return fmt.Errorf("WebGPU has no atomic operations on %s, which is float64; use float32", name)
		case t.IsInteger64() && uses[m] == anyAtomic:
			return fmt.Errorf("%s has 64 bits, and WebGPU's only atomic operation on those is an addition whose result is not used; use int32 or uint32", name)
		}
	}
	return nil
}

// wordType returns the type of the words of atomic memory. Those of Int32s are signed, so that WGSL's own
// minimum and maximum serve.
func (w *renderer) wordType(m ir.Memory) string {
	if _, t := w.Describe(m); t == ir.Int32 {
		return "i32"
	}
	return "u32"
}

// word returns a 32-bit register as a word of atomic memory.
func (w *renderer) word(r ir.Reg) string {
	if w.Registers[r] == ir.Int32 {
		return r.String()
	}
	return w.unsigned(r)
}

// elementType returns the type of the elements that m is declared with.
func (w *renderer) elementType(m ir.Memory) string {
	if w.atomics[m] != notAtomic {
		return "atomic<" + w.wordType(m) + ">"
	}
	_, t := w.Describe(m)
	return typeNames[t]
}

// declareArrays prints the arrays that lie outside the invocation's function: the shared ones, and the
// constant tables. A table holds its elements' bits, which are constants of any type.
func (w *renderer) declareArrays() {
	for i, a := range w.Arrays {
		m, words := ir.Memory{Array: true, Number: i}, a.Type.Size()/4
		switch {
		case a.Shared && w.atomics[m] != notAtomic:
			w.Printf("var<workgroup> a%d: array<%s, %d>;", i, w.elementType(m), a.Len*words)
		case a.Shared:
			w.Printf("var<workgroup> a%d: array<%s, %d>;", i, typeNames[a.Type], a.Len)
		case a.Values != nil:
			var list []string
			for _, bits := range a.Values {
				for word := range words {
					list = append(list, fmt.Sprintf("%du", uint32(bits>>(32*word))))
				}
			}
			w.Printf("var<private> a%d: array<u32, %d> = array<u32, %[2]d>(%s);", i, len(list), strings.Join(list, ", "))
		}
	}
}

// fromWords returns element i, of type t, of memory that is read by the word.
func fromWords(t ir.Type, i string, word func(i string) string) string {
	switch {
	case t == ir.Bool:
		return word(i) + " != 0u"
	case t.Size() < 8:
		return fmt.Sprintf("bitcast<%s>(%s)", typeNames[t], word(i))
	}
	pair := fmt.Sprintf("vec2u(%s, %s)", word("2u * "+i), word("2u * "+i+" + 1u"))
	if t == ir.Float64 {
		return "f64_of_bits(" + pair + ")"
	}
	return pair
}

// load returns the expression of a Load or a Get.
func (w *renderer) load(in *ir.Instr) string {
	m, _ := in.Memory()
	_, t := w.Describe(m)
	i, format := w.unsigned(in.A), "%s[%s]"
	if w.atomics[m] != notAtomic {
		format = "atomicLoad(&%s[%s])"
	}
	word := func(i string) string { return fmt.Sprintf(format, render.Name(m), i) }
	switch {
	case t == ir.Uint8:
		return fmt.Sprintf("(%s >> (%s %% 4u * 8u)) & 255u", word(i+" / 4u"), i)
	case w.atomics[m] != notAtomic, m.Array && w.Arrays[m.Number].Values != nil:
		return fromWords(t, i, word)
	}
	return word(i)
}

func (w *renderer) Store(in *ir.Instr) string {
	m, _ := in.Memory()
	_, t := w.Describe(m)
	name, i := render.Name(m), w.unsigned(in.A)
	switch {
	case t == ir.Uint8:
		word, shift := fmt.Sprintf("&%s[%s / 4u]", name, i), fmt.Sprintf("(%s %% 4u * 8u)", i)
		return fmt.Sprintf("atomicAnd(%[1]s, ~(255u << %[2]s)); atomicOr(%[1]s, (%[3]v & 255u) << %[2]s);", word, shift, in.B)
	case in.Op == ir.AtomicAdd:
		return w.atomicCall(in, ir.FetchAdd) + ";"
	case w.atomics[m] != notAtomic && t.Size() == 8:
		words := in.B.String()
		if t == ir.Float64 {
			words = "bits_of_f64(" + words + ")"
		}
		return fmt.Sprintf("atomicStore(&%s[2u * %s], %s.x); atomicStore(&%[1]s[2u * %[2]s + 1u], %[3]s.y);", name, i, words)
	case w.atomics[m] != notAtomic:
		return fmt.Sprintf("atomicStore(&%s[%s], %s);", name, i, w.word(in.B))
	}
	return fmt.Sprintf("%s[%s] = %v;", name, i, in.B)
}

var atomicNames = map[ir.Update]string{
	ir.Swap: "Exchange", ir.FetchAdd: "Add", ir.FetchMin: "Min", ir.FetchMax: "Max", ir.FetchAnd: "And", ir.FetchOr: "Or", ir.CompareAndSwap: "CompareAndSwap",
}

// atomic returns the expression of an Atomic or an AtomicShared.
func (w *renderer) atomic(in *ir.Instr) string {
	if in.Update == ir.Fetch {
		return w.load(in)
	}
	if t := w.Registers[in.B]; !t.IsInteger64() {
		return fmt.Sprintf("bitcast<%s>(%s)", typeNames[t], w.atomicCall(in, in.Update))
	}
	return w.atomicCall(in, in.Update)
}

// atomicCall returns a call that makes the update u and gives the element's old bits. Where WGSL has no
// such function, it calls a helper, whose definition it enters in w.atomicHelpers.
func (w *renderer) atomicCall(in *ir.Instr, u ir.Update) string {
	m, _ := in.Memory()
	t, memory, i := w.Registers[in.B], render.Name(m), w.unsigned(in.A)
	if u == ir.Swap || t.Size() == 4 && !t.IsFloat() && u != ir.CompareAndSwap {
		return fmt.Sprintf("atomic%s(&%s[%s], %s)", atomicNames[u], memory, i, w.word(in.B))
	}
	helper, expected := "atomic"+atomicNames[u]+"_"+memory, in.B
	op, _ := u.Op()
	var body string
	switch {
	case u == ir.CompareAndSwap:
		body, expected = strings.ReplaceAll(retriedUpdate, "WANTED", "select(old, x, old == expected)"), in.C
	case t.IsInteger64():
		body = wideSum
	case w.atomics[m] == onlySums:
		body = floatSum
	default:
		body = strings.ReplaceAll(retriedUpdate, "WANTED", op.String()+"_f32(old, x)")
	}
	result := w.wordType(m)
	if t.IsInteger64() {
		result = "vec2u"
	}
	w.atomicHelpers[helper] = strings.NewReplacer("MEMORY", memory, "TYPE", typeNames[t], "WORD", result).Replace(
		fmt.Sprintf("\nfn %s(i: u32, x: TYPE, expected: TYPE) -> %s {%s}\n", helper, result, body))
	return fmt.Sprintf("%s(%s, %v, %v)", helper, i, in.B, expected)
}

// These are the bodies of the helpers for atomic updates.
const (
	// retriedUpdate computes the new value from the old, and stores it if the element has not changed
	// meanwhile.
	retriedUpdate = `
    var seen = atomicLoad(&MEMORY[i]);
    loop {
        let old = bitcast<TYPE>(seen);
        let wanted = bitcast<WORD>(WANTED);
        if wanted == seen { break; }
        let attempt = atomicCompareExchangeWeak(&MEMORY[i], seen, wanted);
        if attempt.exchanged { break; }
        seen = attempt.old_value;
    }
    return seen;
`
	// wideSum adds the low and high words separately. The sum is right once every invocation has added its
	// carry. The result is not meaningful.
	wideSum = `
    let low = atomicAdd(&MEMORY[2u * i], x.x);
    let high = add_u64(vec2u(low, 0u), x).y;
    if high != 0u { atomicAdd(&MEMORY[2u * i + 1u], high); }
    return x;
`
	// floatSum swaps the running sum out of the word, adds to it, and swaps it back. If that displaces a
	// sum that another invocation stored meanwhile, the displaced sum is added next. It needs fewer
	// iterations than retriedUpdate, but the result is not meaningful.
	floatSum = `
    var held = x;
    loop {
        let sum = held + bitcast<f32>(atomicExchange(&MEMORY[i], 0u));
        let displaced = atomicExchange(&MEMORY[i], bitcast<u32>(sum));
        if (displaced << 1u) == 0u { break; }
        held = bitcast<f32>(displaced);
    }
    return 0u;
`
)
