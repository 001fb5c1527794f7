package gofrontend

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// onlyNumbers is advice that several error messages share.
const onlyNumbers = "a kernel has only numbers and bools, and structs, fixed arrays and slices of them"

// choiceAdvice is for code that moves a pointer or a slice from one variable to another.
const choiceAdvice = "branch where it is used, or choose a row of one array, as in &buffers[step%2]"

// A lowerer translates the syntax tree of one kernel to an IR program.
type lowerer struct {
	*sourceUnit
	ir.Builder

	variables map[types.Object]value
	// mutable holds the registers of variables that may be assigned again. A value that must
	// outlive such an assignment needs a copy.
	mutable map[ir.Reg]bool
	frames  []*inlineFrame // the kernel, and the calls being inlined
	targets []*jumpTarget  // the enclosing Loop instructions
	loops   int            // how many entries of targets are Go for loops
	// inFloat32 is set while a function of package math is lowered in float32.
	inFloat32 bool
	// typeArguments gives the type that each type parameter has in the calls being inlined.
	typeArguments map[*types.TypeParam]types.Type
	tables        []*table
	// inlined holds the functions that have been lowered, except those that may give a caller a part of a table.
	inlined     map[ast.Node]bool
	maxArrayLen int
	// fieldsVisited counts the work of copying structs, whose size the source's length does not limit.
	fieldsVisited int
	group         groupState
	log           logState

	at                             token.Pos // the position in the user's source that is being lowered
	syntaxNodes, nesting, elements int
}

func (u *sourceUnit) newLowerer() *lowerer {
	return &lowerer{
		sourceUnit: u, variables: map[types.Object]value{}, mutable: map[ir.Reg]bool{},
		typeArguments: map[*types.TypeParam]types.Type{}, inlined: map[ast.Node]bool{}, maxArrayLen: ir.MaxArrayLen,
		group: groupState{private: map[int]bool{}, cells: map[ir.Reg]int{}},
	}
}

// A loweringError is the panic value that stops lowering. sourceUnit.lower recovers it and
// returns it as an error.
type loweringError struct{ error }

func (l *lowerer) refuse(format string, args ...any) {
	panic(loweringError{l.errorAt(l.at, format, args...)})
}

// visit makes n the current source position, and counts n against the size limit. Inlined
// library code keeps the position of the user's call.
func (l *lowerer) visit(n ast.Node) {
	if len(l.frames) == 0 || !l.frame().library {
		l.at, l.Line = n.Pos(), l.lineOf(n.Pos())
	}
	l.spend(1)
}

// spend counts some statements, expressions or fields against the size limit.
func (l *lowerer) spend(nodes int) {
	const fieldsPerNode = 8
	l.syntaxNodes += nodes
	if l.syntaxNodes+l.fieldsVisited/fieldsPerNode > maxSyntaxNodes {
		l.refuse("with its helpers inlined, the kernel has over %d statements and expressions; use loops, or several kernels", maxSyntaxNodes)
	}
}

// nest enters one level of nesting, and returns the function that leaves it.
func (l *lowerer) nest() (leave func()) {
	l.nesting++
	if l.nesting > maxNesting {
		l.refuse("branches, loops and calls are nested over %d deep; flatten them, or use several kernels", maxNesting)
	}
	return func() { l.nesting-- }
}

// require emits a run-time check that ok is true. The error message quotes e.
func (l *lowerer) require(ok ir.Reg, e ast.Expr, problem string, x, y ir.Reg) {
	l.visit(e)
	l.failUnless(ok, types.ExprString(e)+": "+problem, x, y)
}

// failUnless emits a run-time check that ok is true. If the source is a file, and not a notebook's cell,
// the message ends with file:line, which editors recognise.
func (l *lowerer) failUnless(ok ir.Reg, message string, x, y ir.Reg) {
	if at := l.files.Position(l.at); at.Filename != "" && l.lineOf(l.at) == at.Line {
		message += fmt.Sprintf(" (%s:%d)", at.Filename, at.Line)
	}
	l.Require(ok, message, x, y)
}

func (u *sourceUnit) lower(name string, kernel *function) (r *Kernel, err error) {
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case loweringError:
			r, err = nil, stop.error
		default:
			panic(stop)
		}
	}()
	l := u.newLowerer()
	l.visit(kernel.node)
	l.checkInlinable(kernel)
	l.frames, l.inlined[kernel.node] = []*inlineFrame{{function: kernel}}, true
	r = &Kernel{Name: name}
	l.parameters(r, kernel.signature)
	l.block(kernel.body.List)
	l.checkTablesAreConstant()
	l.at = kernel.node.Pos()
	r.Program, r.Prints = optimise(l.finishGroups(l.Program())), l.log.prints
	r.dropUnusedColumns()
	l.checkParameterSize(r.Program)
	return r, r.Program.Check()
}
