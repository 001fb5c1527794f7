package ir

// An Op is the operation of an instruction. The operands of an ALU operation all have one
// type, which is also the result's type unless the operation's comment says otherwise.
//
// Integers wrap on overflow. Floats follow IEEE 754, and each result is rounded: no back end
// fuses a product with a sum, except in FMA and MulAdd.
type Op uint8

// The ALU operations, which compute Dst from A, B and C and have no other effect. [Eval]
// defines them.
const (
	Move Op = iota
	// Convert converts A to Dst's type. A float is truncated towards zero and clamped to the
	// integer type's range, and NaN gives 0. Integers convert to each other as in Go, and an
	// integer is rounded once to the nearest float. A Bool is true if A is not zero.
	Convert
	Bitcast // between numbers of one size
	Neg
	Abs
	Not // logical for a Bool, and bitwise for an integer
	Add
	Sub
	Mul
	Div // integers truncate, and give 0 for a divisor of 0
	Rem // has A's sign and is exact; integers give 0 for a divisor of 0
	And
	Or
	Xor
	Shl // A << B, with B an unsigned count of A's size; gives 0 if B is at least A's width in bits
	Shr
	Min // Min and Max give NaN if either operand is NaN
	Max
	Less // the comparisons give a Bool
	LessEqual
	Equal
	NotEqual
	IsNaN
	Select // B if the Bool A is true, or else C
	Sqrt
	Floor
	Ceil
	Trunc
	FMA     // A·B + C, rounded once
	MulHigh // the high half of the product of two unsigned integers

	// The math functions, which [Expand] rewrites in simpler operations.
	Exp
	Log
	Log1p
	Tanh
	Sin
	Cos
	Pow

	// The building blocks of the math functions. Outside its stated range, each gives a
	// value that may differ between devices.
	MulAdd   // A·B + C, fused or not depending on the device
	Pow2     // 2^A, if A is a whole number and the result is a normal float
	Exponent // ⌊log₂ A⌋ for a positive normal A
	Mantissa // A / 2^Exponent(A)
)

// The operations that read or write a value. An index is an Int32 or a Uint32. None of these
// operations checks its index, so a Require must come first.
const (
	Const     Op = Mantissa + 1 + iota // Dst = the bits in Imm
	Scalar                             // Dst = scalar Imm of the launch
	Index                              // Dst = the invocation's number, an Int32
	Load                               // Dst = element A of buffer Imm
	Store                              // element A of buffer Imm = B
	AtomicAdd                          // element A of buffer Imm += B, in no fixed order
	Get                                // Dst = element A of array Imm
	Set                                // element A of array Imm = B
	// Clear sets every element of array Imm to zero.
	Clear
	// Atomic sets Dst to element A of buffer Imm, and in the same step changes that element as the
	// instruction's Update says. It orders no other access.
	Atomic
	// AtomicShared is Atomic for element A of the shared array Imm.
	AtomicShared
	// Barrier makes the threads of a workgroup wait for each other, and exists only on GPUs. If Imm is 1
	// it orders accesses to buffers, as well as those to shared arrays. Package workgroup puts barriers
	// between Threads loops. A program without such loops may have its own. Its launch then consists of
	// whole workgroups of GroupSize invocations, and its shared arrays do not start zeroed.
	Barrier
	// Group sets Dst to Index / GroupSize as a Uint32, and exists only on GPUs. A shader compiler can tell that it is the
	// same throughout a workgroup, as it must for a loop around a Barrier.
	Group
	// LoadVector and StoreVector exist only on CUDA. They move neighbouring elements of buffer Imm in one access. The
	// elements' number is a power of two that divides A, and they take at most MaxVectorBytes.
	LoadVector  // the registers from B to C = the elements from A on
	StoreVector // the elements from A on = the registers from B to C
)

// Control flow.
const (
	If       Op = StoreVector + 1 + iota // runs Body if the Bool A is true, and otherwise runs Else
	Loop                                 // repeats Body and then Else, until a Break
	Break                                // leaves the innermost Loop; not allowed in a Loop's Else
	Continue                             // jumps to the innermost Loop's Else
	Return                               // ends the invocation; not allowed in a Loop's Else
	// Require is an assertion. If the Bool A is false, it ends the invocation and fails the
	// launch with message number Imm, filled in with the integers B and C.
	Require
	// Threads runs Body once for each Int32 Dst below Imm. See [Program.Threads].
	Threads
	opCount
)

// A typeSet has one bit for each Type.
type typeSet uint8

const (
	floats   typeSet = 1<<Float32 | 1<<Float64
	indices  typeSet = 1<<Int32 | 1<<Uint32
	integers         = indices | 1<<Int64 | 1<<Uint64
	numbers          = floats | integers
	logical          = integers | 1<<Bool
	anyType          = numbers | 1<<Bool
)

func (s typeSet) has(t Type) bool { return s&(1<<t) != 0 }

var ops = [opCount]struct {
	name  string
	arity int
	takes typeSet // the operand types of an ALU operation
}{
	Move: {"move", 1, anyType}, Convert: {"convert", 1, anyType}, Bitcast: {"bitcast", 1, numbers},
	Neg: {"neg", 1, numbers}, Abs: {"abs", 1, numbers}, Not: {"not", 1, logical},
	Add: {"add", 2, numbers}, Sub: {"sub", 2, numbers}, Mul: {"mul", 2, numbers}, Div: {"div", 2, numbers}, Rem: {"rem", 2, numbers},
	And: {"and", 2, logical}, Or: {"or", 2, logical}, Xor: {"xor", 2, logical}, Shl: {"shl", 2, integers}, Shr: {"shr", 2, integers},
	Min: {"min", 2, numbers}, Max: {"max", 2, numbers},
	Less: {"less", 2, numbers}, LessEqual: {"lessEqual", 2, numbers}, Equal: {"equal", 2, anyType}, NotEqual: {"notEqual", 2, anyType},
	IsNaN: {"isNaN", 1, floats}, Select: {"select", 3, anyType},
	Sqrt: {"sqrt", 1, floats}, Floor: {"floor", 1, floats}, Ceil: {"ceil", 1, floats}, Trunc: {"trunc", 1, floats},
	FMA: {"fma", 3, floats}, MulHigh: {"mulHigh", 2, 1<<Uint32 | 1<<Uint64},
	Exp: {"exp", 1, floats}, Log: {"log", 1, floats}, Log1p: {"log1p", 1, floats}, Tanh: {"tanh", 1, floats},
	Sin: {"sin", 1, floats}, Cos: {"cos", 1, floats}, Pow: {"pow", 2, floats},
	MulAdd: {"mulAdd", 3, floats}, Pow2: {"pow2", 1, floats}, Exponent: {"exponent", 1, floats}, Mantissa: {"mantissa", 1, floats},

	Const: {name: "const"}, Scalar: {name: "scalar"}, Index: {name: "index"},
	Load: {name: "load", arity: 1}, Store: {name: "store", arity: 2}, AtomicAdd: {name: "atomicAdd", arity: 2},
	Get: {name: "get", arity: 1}, Set: {name: "set", arity: 2},
	Group: {name: "group"}, LoadVector: {name: "loadVector", arity: 3}, StoreVector: {name: "storeVector", arity: 3},
	Clear: {name: "clear"}, Atomic: {name: "atomic", arity: 3}, AtomicShared: {name: "atomicShared", arity: 3},
	Barrier: {name: "barrier"}, Threads: {name: "threads"},
	If: {name: "if", arity: 1}, Loop: {name: "loop"}, Break: {name: "break"}, Continue: {name: "continue"},
	Return: {name: "return"}, Require: {name: "require", arity: 3},
}

func (op Op) String() string { return ops[op].name }

// Arity returns how many of A, B and C the operation reads.
func (op Op) Arity() int { return ops[op].arity }

// IsALU reports whether op is an ALU operation, one of those that [Eval] defines.
func (op Op) IsALU() bool { return op <= Mantissa }

// Accepts reports whether op is an ALU operation that accepts operands of type t.
func (op Op) Accepts(t Type) bool { return ops[op].takes.has(t) }

// IsComparison reports whether op gives a Bool, whatever its operands' type.
func (op Op) IsComparison() bool { return op >= Less && op <= IsNaN }

// Assigns reports whether op sets Dst.
func (op Op) Assigns() bool {
	return op <= Load || op == Get || op == Group || op == Threads || op.IsAtomic()
}

// IsPure reports whether op does nothing but set Dst, so that it may be dropped if Dst is not read.
func (op Op) IsPure() bool { return op <= Load || op == Get }

// IsAtomic reports whether op is Atomic or AtomicShared.
func (op Op) IsAtomic() bool { return op == Atomic || op == AtomicShared }

// AccessesBuffer reports whether op reads or changes element A of buffer Imm.
func (op Op) AccessesBuffer() bool {
	return op == Load || op == Store || op == AtomicAdd || op == Atomic
}

// AccessesArray reports whether op reads or changes element A of array Imm.
func (op Op) AccessesArray() bool { return op == Get || op == Set || op == AtomicShared }

// IsMathFunction reports whether op on type t is a math function, which [Expand] rewrites in
// simpler operations.
func (op Op) IsMathFunction(t Type) bool { return op >= Exp && op <= Pow || op == Rem && t.IsFloat() }
