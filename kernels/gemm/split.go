package gemm

import (
	"math"

	"github.com/gpukit-go/gpukit/kernels"
)

const (
	// fullGrid is roughly the number of tiles that keeps a large card busy.
	fullGrid = 1024
	// minPartDepth is the least k for which a partial product is usually worth writing to memory and
	// reading again.
	minPartDepth = 256
	// Operands of largeOperands elements or more take too long to read with fewer than leastGrid tiles,
	// so their parts may be shallower.
	largeOperands, leastGrid = 1 << 19, 384
	// depthStep divides the depth of a part, which keeps the operands' vectors aligned.
	depthStep = 16
	// serialParts is the most partial products that one thread adds up.
	serialParts = 64
)

// partDepth returns the steps of k in each of the partial sums into which a product is split (split-K),
// so that a small output with a long k still fills a card. It is at least p.K if there is no split. On
// one device it depends only on the shape, so the result is reproducible.
func (l launcher) partDepth(p Product) int {
	tiles := p.Batch * kernels.CeilDiv(p.M, tileSize) * kernels.CeilDiv(p.N, tileSize)
	enough, least := fullGrid/4, leastGrid
	if p.whole().isNarrow() { // such a tile may occupy only half of its threads
		enough, least = fullGrid/2, fullGrid/2
	}
	if tiles == 0 || tiles > enough || p.Batch > 1 && !l.splitsInOneLaunch(p) {
		return p.K
	}
	depthOf := func(parts int) int { return kernels.CeilDiv(p.K, max(1, parts)*depthStep) * depthStep }
	depth := depthOf(min(fullGrid/tiles, p.K/minPartDepth))
	if p.Batch*(p.M+p.N)*p.K >= largeOperands && tiles*kernels.CeilDiv(p.K, depth) < least {
		depth = max(depthStep, p.K/kernels.CeilDiv(least, tiles)/depthStep*depthStep)
	}
	return max(depth, depthOf(l.g.Caps().MaxBinding/(l.size*p.Batch*p.M*p.N)))
}

// splitsInOneLaunch reports whether one launch can compute all the partial products.
func (l launcher) splitsInOneLaunch(p Product) bool {
	c := l.g.Caps()
	return c.CUDA && max(l.a.Size, l.b.Size) <= c.MaxBinding && p.work() <= float64(c.LaunchWork())
}

// split computes a partial product for every depth steps of k, and adds them up into c.
func (l launcher) split(p Product, depth int, c kernels.Region) {
	count, whole, parts := p.Batch*p.M*p.N, p.K/depth, kernels.CeilDiv(p.K, depth)
	partial := operand{l.g.Scratch(parts * count * l.size), stridesOf(p.M, p.N, false, false)}
	if l.splitsInOneLaunch(p) {
		l.launch(box{}, p.whole(), depth, partial)
	} else { // the parts of a single product form a batch
		l.a.batch, l.b.batch = depth*l.a.col, depth*l.b.row
		l.product(box{}, box{whole, p.M, depth, p.N}, partial)
		if whole < parts {
			last := operand{partial.Slice(whole*count*l.size, count*l.size), partial.strides}
			l.product(box{batch: whole}, box{1, p.M, p.K - whole*depth, p.N}, last)
		}
	}
	if parts > serialParts {
		fewer := l.g.Scratch(int(math.Sqrt(float64(parts))) * count * l.size)
		l.combine(partial.Region, fewer)
		partial.Region = fewer
	}
	l.combine(partial.Region, c.Slice(0, count*l.size))
}

// combine cuts partial into pieces of the size of sums, the last of which may be shorter, and adds them up.
func (l launcher) combine(partial, sums kernels.Region) {
	count := sums.Size / l.size
	l.g.Launch(program(l.g.Caps(), "combine", l.size == 8), [3]int{kernels.CeilDiv(count, 64), 1, 1},
		kernels.Scalars(count, partial.Size/l.size), partial, sums)
}
