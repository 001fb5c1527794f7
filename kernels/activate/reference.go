package activate

import (
	"slices"

	"github.com/gpukit-go/gpukit/kernels"
)

type float interface{ float32 | float64 }

// reference computes in float64, node by node, adding in the libraries' order.
func reference(h *kernels.Host, p Params) error {
	if p.Wide {
		return define[float64](h, &p)
	}
	return define[float32](h, &p)
}

func define[T float](h *kernels.Host, p *Params) error {
	in, out := kernels.As[T](h.In[InRows]), kernels.As[T](h.Out[OutRows])
	for i := range p.Packs {
		v := newPack[float64](h, &p.Packs[i])
		exact := kernels.As[float64](h.In[InExact])[3*v.FirstNode:]
		nodes := int(v.Nodes)
		var values []float64
		if p.Stateful {
			values = v.state(h)
		} else {
			values = make([]float64, v.slots())
		}
		for row := range p.Rows {
			if err := h.Ctx.Err(); err != nil {
				return err
			}
			for n := range int(v.Networks) {
				first, end, outputs := v.network(n, p.Outputs)
				network := int(v.FirstNetwork) + n
				for k, x := range in[p.inputAt(row, network):][:p.Inputs] {
					values[first+k] = float64(x)
				}
				for node := first + p.Inputs; node < end; node++ {
					response, mask, f := exact[3*node], exact[3*node+1], definitions[int(exact[3*node+2])]
					x, s := v.argument(uint32(node), response, values, 1, 0)
					values[node], values[int(State)*nodes+node] = mask*f(x), s
				}
				for k, node := range outputs {
					out[p.outputAt(row, network)+k] = T(values[node])
				}
			}
			copy(values[int(Previous)*nodes:], values[:nodes])
		}
	}
	return nil
}

// A pack is a block with its weights and biases.
type pack[T float] struct {
	block
	weights, biases []T
}

func newPack[T float](h *kernels.Host, p *Pack) pack[T] {
	return pack[T]{
		p.view(kernels.As[uint32](h.In[InStructure])),
		kernels.As[T](h.In[InWeights])[p.FirstEdge:][:p.Edges],
		kernels.As[T](h.In[InBiases])[p.FirstNode:][:p.Nodes],
	}
}

func (p *Pack) slots() int { return planes * int(p.Nodes) }

func (v *pack[T]) state(h *kernels.Host) []T {
	return kernels.As[T](h.Out[OutState])[planes*v.FirstNode:][:v.slots()]
}

// argument returns what a node's function is applied to, and the node's state.
// The value of a slot is values[slot·stride + offset].
func (v *pack[T]) argument(node uint32, response T, values []T, stride, offset int) (x, s T) {
	r := v.records[node]
	how := r.aggregation()
	var sorted []T
	switch how {
	case Accumulate:
		s = v.biases[node]
	case Product:
		s = 1
	}
	for e := r.firstEdge; e < r.firstEdge+r.count(); e++ {
		t := product(values[int(v.from[e])*stride+offset], v.weights[e])
		if r.kind&gatedBit != 0 && v.gate[e] != NoGate {
			t = product(t, values[int(v.gate[e])*stride+offset])
		}
		switch {
		case how <= Sum || how == Mean:
			s += t
		case how == Product:
			s *= t
		case how == Median:
			sorted = append(sorted, t)
		case e == r.firstEdge, how == Max && t > s, how == Min && t < s, how == MaxAbs && max(t, -t) > max(s, -s):
			s = t
		}
	}
	switch n := r.count(); {
	case how == Accumulate:
		return response * s, s
	case how == Mean && n > 0:
		s /= T(n)
	case how == Median && n > 0:
		slices.Sort(sorted)
		s = (sorted[(n-1)/2] + sorted[n/2]) / 2
	}
	return v.biases[node] + product(response, s), s
}

// product is rounded, so Go cannot fuse it with a sum that follows.
func product[T float](a, b T) T {
	return T(a * b) //nolint:unconvert // the conversion is what rounds
}
