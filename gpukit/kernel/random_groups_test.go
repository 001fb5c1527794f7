package kernel_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// groupLibrary stands in for package kernel in the oracle's program.
const groupLibrary = `
type library struct{}
var kernel library
func (library) Threads(n int) int { return n }
func (library) Max(p *int32, x int32) { *p = max(*p, x) }
func (library) Or(p *uint32, x uint32) { *p |= x }
`

// A groupGenerator writes random kernels with Threads loops, over two shared arrays of structs. They have no
// races: in each loop, threads change different elements of one array and read any of the other.
type groupGenerator struct {
	*kernelGenerator
	threads int
}

// randomGroupKernel returns a kernel of the form that oracle calls, and its helpers.
func randomGroupKernel(seed int) string {
	w := groupGenerator{kernelGenerator: &kernelGenerator{Rand: rand.New(rand.NewPCG(uint64(seed), 8)), name: fmt.Sprint("k", seed)}}
	w.threads = pick(w.kernelGenerator, 8, 24, 64, 100)
	w.printf(`func KERNEL(g int, ints []uint32, floats []float32, x []float32, u []uint32, text []uint8, s int32, f float32) {
		if g >= %d { return }
		var a, b [SIZE]KERNELShared
		var all KERNELShared`, randomIndices/w.threads)
	for range 3 {
		w.groupStatement(2)
	}
	w.printf(`for t := range kernel.Threads(SIZE) {
			sum := a[t]
			sum.absorb(b[SIZE-1-t])
			sum.absorb(all)
			ints[g*SIZE+t] += uint32(sum.n) ^ sum.bits[0] ^ sum.bits[1]
			floats[g*SIZE+t] += sum.w
		}
	}
	type KERNELShared struct { n int32; w float32; bits [2]uint32 }
	func (c *KERNELShared) absorb(d KERNELShared) { c.n = c.n*3 + d.n; c.w = max(c.w, d.w) - 1; c.bits[d.n&1] += d.bits[0] }`)
	return strings.NewReplacer("KERNEL", w.name, "SIZE", fmt.Sprint(w.threads)).Replace(w.String() + randomStruct)
}

// groupStatement writes a statement outside the Threads loops.
func (w groupGenerator) groupStatement(depth int) {
	to, from := "a", "b"
	if w.IntN(2) == 0 {
		to, from = from, to
	}
	condition := pick(w.kernelGenerator, "g%3 == 1", "all.n&1 == 0", from+"[3].n&2 == 0", "ints[g*SIZE+1]&1 == 0")
	choice := w.IntN(9)
	if depth == 0 {
		choice %= 6
	}
	switch choice {
	case 0, 1, 2:
		w.threadsLoop(to, from)
	case 3: // threads pass values through a slice
		w.printf("for t := range kernel.Threads(SIZE) { ints[g*SIZE+t] += %s[t].bits[1] + u[g*SIZE+t] }", from)
		w.printf("for t := range kernel.Threads(SIZE) { %s[t].bits[0] ^= ints[g*SIZE+(t+5)%%SIZE] }", to)
	case 4: // the positions depend on the data
		w.printf("for t := range kernel.Threads(SIZE) { %s[(t+int(all.n&7))%%SIZE].absorb(%s[t]) }", to, from)
	case 5:
		w.printf(pick(w.kernelGenerator, "all.absorb(%s[2])", "for j := 1; j < SIZE; j++ { %s[j].n += %[1]s[j-1].n + int32(j) }",
			"ints[g*SIZE+1] += %s[1].bits[0]", "if g%%4 == 3 && %s[0].n&1 == 0 { floats[g*SIZE]++; return }", "%s = [SIZE]KERNELShared{2: all}"), to)
	case 6:
		w.printf("if %s {", condition)
		w.groupStatement(depth - 1)
		w.printf("} else {")
		w.groupStatement(depth - 1)
		w.printf("}")
	default:
		w.printf("for range %s {", pick(w.kernelGenerator, "2", "g%3", "s&3"))
		w.groupStatement(depth - 1)
		w.printf("if %s { %s }", condition, pick(w.kernelGenerator, "break", "continue", "all.n++"))
		w.groupStatement(depth - 1)
		w.printf("}")
	}
}

func (w groupGenerator) threadsLoop(to, from string) {
	label := w.fresh("turn")
	w.printf("%s:\nfor t := range kernel.Threads(%s) {", label, pick(w.kernelGenerator, "SIZE", "SIZE", "SIZE/2", "SIZE-g%4"))
	w.printf("if t == 5 { continue %s }", label)
	w.printf("i, other := g*SIZE+t, %s[%s]", from, pick(w.kernelGenerator, "t", "SIZE-1-t", "(t*7+1)%SIZE", "t/4", "int(text[t])%SIZE"))
	w.body(numberTypes, "continue "+label, 1, map[string][]string{
		"int32": {to + "[t].n", "other.n"}, "float32": {to + "[t].w", "other.w"}, "uint32": {to + "[t].bits[i&1]", "other.bits[0]"},
	})
	w.printf("%s[t].absorb(other)\n%[1]s[t].n += %s", to, w.expr("int32", 1))
	w.printf(pick(w.kernelGenerator, "all.n += %s", "kernel.Max(&all.n, %s)", "kernel.Or(&all.bits[t&1], uint32(%s))", "if t == 2 { all.n = %s }"), w.expr("int32", 1))
	w.printf("}")
}

func TestRandomGroupsAgreeWithGo(t *testing.T) { checkRandomKernels(t, randomGroupKernel) }
