// Package render prints the parts of a program that WGSL and CUDA C write alike:
// assignments, branches and jumps. A Dialect supplies the rest.
package render

import (
	"fmt"
	"strings"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// Entry is the name of a rendered program's entry point.
const Entry = "run"

// A Dialect writes what WGSL and CUDA C spell differently.
type Dialect interface {
	// Value returns the expression that an instruction assigns.
	Value(in *ir.Instr) string
	// Store returns the statement of a Store, a Set, an AtomicAdd, a LoadVector or a StoreVector.
	Store(in *ir.Instr) string
	// Clear returns the statement of a Clear.
	Clear(in *ir.Instr) string
	// Barrier returns the statements of a Barrier.
	Barrier(in *ir.Instr) []string
	// Loop prints a Loop with its body.
	Loop(in *ir.Instr)
	// Bits64 returns an expression for integer register r, zero-extended to 64 bits.
	Bits64(r ir.Reg) string
}

// A Printer accumulates the source of one program in Text.
type Printer struct {
	*ir.Program
	Text strings.Builder
	// ThreadsMayFail is the result of the function of that name.
	ThreadsMayFail bool
	inTurn         bool // set in a Threads loop that may fail
	dialect        Dialect
	depth          int // the current level of indentation
	line           int // the user's source line that was last printed as a comment
	// requires gives the position of each Require instruction in Program.Requires.
	requires map[*ir.Instr]int
}

// Start prepares to print p in the dialect d.
func (w *Printer) Start(p *ir.Program, d Dialect) {
	w.Program, w.dialect, w.requires = p, d, map[*ir.Instr]int{}
	w.ThreadsMayFail = ThreadsMayFail(p)
	for i, in := range p.Requires() {
		w.requires[in] = i
	}
}

// Printf prints one indented line.
func (w *Printer) Printf(format string, args ...any) {
	w.Text.WriteString(strings.Repeat("    ", w.depth))
	fmt.Fprintf(&w.Text, format, args...)
	w.Text.WriteByte('\n')
}

// Braces prints head, and then calls inside to print an indented block in braces.
func (w *Printer) Braces(head string, inside func()) {
	w.Printf("%s {", head)
	w.depth++
	inside()
	w.depth--
	w.Printf("}")
}

// Block prints a list of instructions. It stops after a jump, because WGSL rejects
// unreachable statements.
func (w *Printer) Block(body []ir.Instr) {
	for i := range body {
		in := &body[i]
		if in.Line != w.line && in.Line > 0 && in.Op != ir.If && in.Op != ir.Loop {
			w.line = in.Line
			w.Printf("// %s", ir.LineName(in.Line))
		}
		switch in.Op {
		default:
			w.Printf("%v = %s;", in.Dst, w.dialect.Value(in))
		case ir.Store, ir.Set, ir.AtomicAdd, ir.LoadVector, ir.StoreVector:
			w.Printf("%s", w.dialect.Store(in))
		case ir.Clear:
			w.Printf("%s", w.dialect.Clear(in))
		case ir.Barrier:
			for _, statement := range w.dialect.Barrier(in) {
				w.Printf("%s", statement)
			}
		case ir.Threads:
			w.turn(in)
		case ir.If:
			w.Braces(fmt.Sprintf("if (%v)", in.A), func() { w.Block(in.Body) })
			if len(in.Else) > 0 {
				w.Braces("else", func() { w.Block(in.Else) })
			}
		case ir.Loop:
			w.dialect.Loop(in)
			if w.inTurn && mayFail(in) {
				w.Printf("if (failed) { break; }")
			}
		case ir.Break, ir.Continue, ir.Return:
			w.Printf("%v;", in.Op)
			return
		case ir.Require:
			leave := "return"
			if w.inTurn {
				leave = "failed = true; break"
			}
			w.Printf("if (!%v) { fail(%du, %s, %s); %s; }", in.A, w.requires[in], w.dialect.Bits64(in.B), w.dialect.Bits64(in.C), leave)
		}
	}
}

// Operators maps each binary operation that both languages write infix to its symbol.
var Operators = map[ir.Op]string{
	ir.Add: "+", ir.Sub: "-", ir.Mul: "*", ir.Div: "/", ir.Rem: "%", ir.And: "&", ir.Or: "|", ir.Xor: "^",
	ir.Less: "<", ir.LessEqual: "<=", ir.Equal: "==", ir.NotEqual: "!=",
}

// Infix returns the instruction's two operands with its operator between them.
func Infix(in *ir.Instr) string { return fmt.Sprintf("%v %s %v", in.A, Operators[in.Op], in.B) }

// Call returns a call of the named function with the instruction's operands.
func Call(name string, in *ir.Instr) string {
	var args []string
	for _, r := range in.Operands() {
		args = append(args, r.String())
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

// Name returns the name of a buffer or an array in rendered source.
func Name(m ir.Memory) string {
	if m.Array {
		return fmt.Sprintf("a%d", m.Number)
	}
	return fmt.Sprintf("b%d", m.Number)
}

// NameComment returns a buffer's name as a comment.
func NameComment(b ir.Buffer) string {
	if b.Name == "" {
		return ""
	}
	return fmt.Sprintf(" // %+q", b.Name)
}

// ScalarOrder returns the numbers of p's scalars in the order in which a launch passes them.
// The 64-bit scalars come first, so that they are aligned without padding.
func ScalarOrder(p *ir.Program) []int {
	var wide, narrow []int
	for i, t := range p.Scalars {
		if t.Size() == 8 {
			wide = append(wide, i)
		} else {
			narrow = append(narrow, i)
		}
	}
	return append(wide, narrow...)
}
