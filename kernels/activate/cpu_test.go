package activate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpukit-go/gpukit/kernels"
)

// tangled returns a graph with function f in most nodes, gates, masks and feedback.
func tangled(r *rand.Rand, f Function) *Graph {
	const inputs, nodes = 3, 40
	t := Topology{Inputs: inputs, Nodes: make([]Node, nodes), Outputs: []uint32{nodes - 2, nodes - 1}}
	for i := inputs; i < nodes; i++ {
		t.Nodes[i] = Node{[]Function{f, f, Tanh}[r.IntN(3)], Aggregation(r.IntN(2)), 0.5 + r.Float64(), []float64{1, 0.5}[r.IntN(2)]}
		for range r.IntN(5) {
			refs := []Ref{At(Current, r.IntN(i)), At(Previous, r.IntN(nodes)), At(State, i), NoGate, NoGate, NoGate}
			t.Edges = append(t.Edges, Edge{From: refs[r.IntN(3)], Gate: refs[r.IntN(len(refs))], To: uint32(i)})
		}
	}
	return Compile(t)
}

func TestNodeByNodeGivesTheBitsOfLevels(t *testing.T) {
	eachPath(t, func(t *testing.T) {
		for f := range Function(Functions) {
			r := rand.New(rand.NewPCG(1, uint64(f)))
			numbers := func(n int) []float32 {
				x := make([]float32, n)
				for i := range x {
					x[i] = r.Float32() - 0.5
				}
				return x
			}
			l, structure := Arrange([]*Graph{tangled(r, f), tangled(r, f)})
			h := kernels.Host{Threads: 1, In: [][]byte{kernels.Bytes(structure), kernels.Bytes(numbers(l.Edges)), kernels.Bytes(numbers(l.Nodes))}}
			j, v := job{Params: Params{Layout: l}, h: h}, newPack[float32](&h, &l.Packs[0])
			before := numbers(v.slots())
			want, got := slices.Clone(before), slices.Clone(before)
			j.runLevels(&v, want, new(chunk))
			runNodes(&v, got, got[uint32(State)*v.Nodes:])
			same := func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) || a != a && b != b }
			if slices.Equal(got, before) || !slices.EqualFunc(got, want, same) {
				t.Fatalf("function %d: got %v; want %v", f, got, want)
			}
		}
	})
}
