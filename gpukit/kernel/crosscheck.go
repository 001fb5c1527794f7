package kernel

import (
	"context"
	"math"
	"math/rand/v2"
	"reflect"
	"unsafe"

	"github.com/gpukit-go/gpukit/internal/compiler/gofrontend"
	"github.com/gpukit-go/gpukit/internal/compiler/interpreter"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// An executable holds no checksum of its source, and modification times can hide an edit, for example
// if the executable was copied afterwards or an older file was moved into place. New therefore also
// runs both the source and the compiled function on a few made-up arguments, and compares the results.

const (
	trials = 12
	// trialLength is the length of each slice. It leaves room for indices such as i*width+j, since
	// the made-up indices and integers are small.
	trialLength = 256
	// trialIterations is the number of loop iterations after which a trial is abandoned.
	trialIterations = 1000
	// groupsPerTrial is how many elements a slice has for each thread of a group, if that makes it longer.
	groupsPerTrial = 16

	// Go may fuse a product with a sum, and its math functions round differently from a kernel's. A
	// difference of more than differenceLimit therefore counts only if the source's results move by
	// less than stabilityLimit in each of perturbedRuns runs, in which every rounded result is off by
	// up to perturbation. All three are relative.
	differenceLimit, stabilityLimit, perturbation = 1e-3, 1e-4, 0x1p-20
	perturbedRuns                                 = 16
)

// A crossCheck compares a kernel's source with a compiled function that has the same parameters.
type crossCheck struct {
	source   *gofrontend.Kernel
	compiled reflect.Value
}

// length returns the length of a trial's slices.
func (c *crossCheck) length() int { return max(trialLength, groupsPerTrial*c.source.Program.Threads()) }

// sameParameters reports whether the compiled function takes the parameters that the source declares.
func (c *crossCheck) sameParameters() bool {
	t := c.compiled.Type()
	if t.NumIn() != len(c.source.Arguments)+1 || !reflect.Zero(t.In(0)).CanInt() && !reflect.Zero(t.In(0)).CanUint() {
		return false
	}
	flat, err := c.flatten(c.arguments(0))
	if err != nil {
		return false
	}
	for i, p := range c.source.Params {
		number := reflect.TypeOf(flat[i])
		if column, ok := flat[i].(*column); ok {
			number = reflect.SliceOf(column.number)
		}
		if number == nil || p.Slice != (number.Kind() == reflect.Slice) {
			return false
		}
		if p.Slice {
			number = number.Elem()
		}
		if number.Kind() != kindOf(p) {
			return false
		}
	}
	return true
}

// flatten is [Kernel.flatten] for a trial's index and other arguments.
func (c *crossCheck) flatten(args []reflect.Value) ([]any, error) {
	var others []any
	for _, arg := range args[1:] {
		others = append(others, arg.Interface())
	}
	return (&Kernel{lowered: c.source}).flatten(others)
}

// buffers returns the numbers of each of the program's buffers in flattened arguments.
func (c *crossCheck) buffers(flat []any) [][]byte {
	buffers := make([][]byte, len(c.source.Program.Buffers))
	for i, p := range c.source.Params {
		if p.Buffer != gofrontend.NoBuffer {
			buffers[p.Buffer] = bytesOf(reflect.ValueOf(numbersOf(flat[i])))
		}
	}
	return buffers
}

// differs reports whether the compiled function is shown to be different from the source. It can miss
// a difference that is small, or that the made-up arguments do not reach.
func (c *crossCheck) differs() bool {
	if !c.sameParameters() {
		return true
	}
	if c.source.Prints != nil { // the compiled function would print
		return false
	}
	for trial := range trials {
		want, defined := c.interpret(trial, nil)
		if !defined {
			continue
		}
		args := c.arguments(trial)
		flat, _ := c.flatten(args) // sameParameters has seen that this succeeds
		if returns(c.compiled, args) && c.agree(c.buffers(flat), want, differenceLimit) {
			continue
		}
		if c.isStable(trial, want) {
			return true
		}
	}
	return false
}

// returns calls f, and reports whether it returned without a panic.
func returns(f reflect.Value, args []reflect.Value) (returned bool) {
	defer func() { returned = recover() == nil }()
	f.Call(args)
	return
}

// isStable reports whether rounding errors leave a trial's results near want.
func (c *crossCheck) isStable(trial int, want [][]byte) bool {
	noise := rand.New(rand.NewPCG(uint64(trial), 1))
	for range perturbedRuns {
		if got, defined := c.interpret(trial, noise); !defined || !c.agree(got, want, stabilityLimit) {
			return false
		}
	}
	return true
}

// arguments returns the index and the other arguments of a trial. They are the same on every call.
func (c *crossCheck) arguments(trial int) []reflect.Value {
	random := rand.New(rand.NewPCG(uint64(trial), 0))
	// Half of the trials have only positive floats, which suit roots and logarithms.
	lowest := []float64{0.1, -2}[trial%2]
	var fill func(v reflect.Value, least, choices int) // integers are one of choices values, from least on
	fill = func(v reflect.Value, least, choices int) {
		integer := least + random.IntN(choices)
		switch {
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), c.length(), c.length()))
			least = 0
			fallthrough
		case v.Kind() == reflect.Array:
			for i := range v.Len() {
				fill(v.Index(i), least, choices)
			}
		case v.Kind() == reflect.Struct:
			for field, inner := range v.Fields() {
				if field.Name != "_" {
					fill(exposed(inner), least, choices)
				}
			}
		case v.CanFloat():
			v.SetFloat(lowest + (2-lowest)*random.Float64())
		case v.CanInt():
			v.SetInt(int64(integer))
		case v.CanUint():
			v.SetUint(uint64(integer))
		case v.Kind() == reflect.Bool:
			v.SetBool(integer%2 == 1)
		}
	}
	var args []reflect.Value
	for t := range c.compiled.Type().Ins() {
		v := reflect.New(t).Elem()
		if args == nil {
			fill(v, 2*trial+trial%2, 1)
		} else {
			fill(v, 1, 8)
		}
		args = append(args, v)
	}
	return args
}

// interpret runs the source on a trial's arguments, and returns the buffers as it left them. If noise
// is not nil, it perturbs each rounded result. defined is false if the run failed, took too long,
// or computed a value that Go leaves to the processor.
func (c *crossCheck) interpret(trial int, noise *rand.Rand) (buffers [][]byte, defined bool) {
	defined = true
	evaluate := func(op ir.Op, to, t ir.Type, x, y, z uint64) uint64 {
		result := ir.Eval(op, to, t, x, y, z)
		defined = defined && !dependsOnProcessor(op, to, t, x, result)
		rounds := op == ir.Add || op == ir.Sub || op == ir.Mul || op == ir.Div || op == ir.Sqrt || op == ir.FMA || op.IsMathFunction(t)
		if noise != nil && rounds && to.IsFloat() {
			return to.Bits(to.Value(result) * (1 + perturbation*(2*noise.Float64()-1)))
		}
		return result
	}
	m := interpreter.New(interpreter.WithEvaluator(context.Background(), evaluate), c.source.Program)
	m.MaxIterations = trialIterations * c.length() / trialLength
	args := c.arguments(trial)
	flat, _ := c.flatten(args)
	m.Buffers, m.Scalars = c.buffers(flat), make([]uint64, len(c.source.Program.Scalars))
	for i, p := range c.source.Params {
		if m.Scalars[p.Scalar] = uint64(c.length()); !p.Slice {
			m.Scalars[p.Scalar], _ = scalarBits(p, flat[i])
		}
	}
	err := m.Run(int(args[0].Convert(reflect.TypeFor[int]()).Int()))
	return m.Buffers, err == nil && defined
}

// dependsOnProcessor reports whether an operation gives a NaN, whose bits Go does not define, or
// converts a float x that the integer type cannot hold.
func dependsOnProcessor(op ir.Op, to, t ir.Type, x, result uint64) bool {
	if op == ir.Convert && t.IsFloat() && to.IsInteger() {
		return math.Trunc(t.Value(x)) != to.Value(result) || math.Abs(t.Value(x)) >= 0x1p63
	}
	return to.IsFloat() && math.IsNaN(to.Value(result))
}

func bytesOf(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
}

// agree reports whether two lists of buffers hold the same integers, and floats that are within a
// relative limit of each other.
func (c *crossCheck) agree(got, want [][]byte, limit float64) bool {
	for _, p := range c.source.Params {
		if p.Buffer == gofrontend.NoBuffer {
			continue
		}
		a, b := got[p.Buffer], want[p.Buffer]
		for j := range c.length() * p.Width {
			x, y := p.Type.Load(a, j), p.Type.Load(b, j)
			// The floor of 1e-30 ignores the lost digits of a result that underflows.
			near := p.Type.IsFloat() && math.Abs(p.Type.Value(x)-p.Type.Value(y)) <= limit*min(math.Abs(p.Type.Value(x)), math.Abs(p.Type.Value(y)))+1e-30
			if x != y && !near {
				return false
			}
		}
	}
	return true
}
