package diversity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/engine"
	"github.com/gpukit-go/gpukit/internal/progress"
)

// DefaultPermutations is the number of permutations that PERMANOVA draws by default, as in vegan.
const DefaultPermutations = 999

// PERMANOVAOptions say how the permutations are drawn.
type PERMANOVAOptions struct {
	Permutations int // 0 means DefaultPermutations
	Seed         uint64
}

// A GroupTest is the result of PERMANOVA for one variable. R2, F and P are NaN if the variable cannot be
// tested: it has a single value, or a group for each sample, or the samples are all alike.
type GroupTest struct {
	Variable string
	// R2 is the share of the sum of squares that the variable explains, and F is the pseudo-F ratio. P
	// is the share of the permutations, the observed one included, whose F is at least as large.
	R2, F, P float64
	// Samples counts the samples that were used, DF the variable's degrees of freedom, and Permutations
	// those that were tried besides the observed one.
	Samples, DF, Permutations int
}

// PERMANOVA tests whether the Bray-Curtis dissimilarities depend on each of the variables (Anderson
// 2001). Each variable is tested on its own, as by vegan's adonis2(d ~ variable). Empty samples are left
// out. With seven samples or fewer, every permutation is tried.
//
// The permutations run as a matrix product on the session's device. Any that the device's rounding
// leaves undecided is computed again in float64, so every device gives the same result.
func (r *Result) PERMANOVA(ctx context.Context, s *gpukit.Session, options PERMANOVAOptions, variables ...Variable) ([]GroupTest, error) {
	if s == nil || r == nil {
		return nil, errors.New("PERMANOVA: the session or the result is nil")
	}
	if options.Permutations < 0 {
		return nil, fmt.Errorf("PERMANOVA: the number of permutations, %d, is negative", options.Permutations)
	}
	p := permutationTester{PERMANOVAOptions: options, session: s, distances: r.BrayCurtis}
	defer p.release()
	tests := make([]GroupTest, len(variables))
	for i, v := range variables {
		d, err := r.designOf(v)
		if err == nil {
			err = engine.RetryIfLost(ctx, func() (err error) {
				if tests[i], err = p.test(ctx, v.Name, d); err != nil {
					p.release()
				}
				return err
			}, nil)
		}
		if err != nil {
			return nil, fmt.Errorf("PERMANOVA of the variable %q: %w", v.Name, err)
		}
	}
	return tests, nil
}

// A permutationTester tests several variables against one matrix of dissimilarities.
type permutationTester struct {
	PERMANOVAOptions
	session   *gpukit.Session
	distances [][]float64
	gower     *gowerMatrix // nil until a variable needs the device
}

func (p *permutationTester) release() {
	if p.gower != nil {
		p.gower.tensor.Release()
		p.gower = nil
	}
}

const (
	// mostEnumerated is the most samples for which every permutation is tried, as in vegan.
	mostEnumerated = 7
	// tieTolerance is the share of the total sum of squares within which two statistics are equal. It is
	// far above the rounding error of float64, and far below the spread between permutations.
	tieTolerance = 1e-10
	// batchCells limits the size of a batch of permutations, in cells of the matrix product.
	batchCells = 1 << 21
)

func (p *permutationTester) test(ctx context.Context, name string, d *design) (GroupTest, error) {
	n, total := len(d.samples), sumOfSquares(p.distances, d.samples)
	t := GroupTest{Variable: name, R2: math.NaN(), F: math.NaN(), P: math.NaN(), Samples: n, DF: d.df}
	if d.df == 0 || d.df >= n-1 || total == 0 {
		return t, nil
	}
	identity := make([]int, n)
	for k := range identity {
		identity[k] = k
	}
	observed := d.explained(p.distances, identity, total)
	residual := max(0, total-observed) // rounding can make a perfect fit's residual negative
	t.R2, t.F = observed/total, observed/float64(d.df)/(residual/float64(n-1-d.df))

	t.Permutations = cmp.Or(p.Permutations, DefaultPermutations)
	random := rand.New(rand.NewPCG(p.Seed, 0))
	permute := func(order []int, _ int) {
		random.Shuffle(n, func(i, j int) { order[i], order[j] = order[j], order[i] })
	}
	if n <= mostEnumerated {
		t.Permutations = combin.NumPermutations(n, n) - 1
		permute = func(order []int, index int) { combin.IndexToPermutation(order, index+1, n, n) } // 0 is the identity
	}
	batch := batchCells / len(p.distances)
	if p.productPays(d) {
		batch = 1 + batch/d.df
	}
	orders, reached := make([][]int, min(batch, t.Permutations)), 0
	for done := 0; done < t.Permutations; done += len(orders) {
		orders = orders[:min(len(orders), t.Permutations-done)]
		for i := range orders {
			orders[i] = append(orders[i][:0], identity...)
			permute(orders[i], done+i)
		}
		// F grows with the explained sum of squares, since the total is the same in every permutation.
		count, err := p.countReaching(ctx, d, orders, observed-tieTolerance*total, total)
		if err != nil {
			return t, err
		}
		if reached += count; batch < t.Permutations {
			progress.Step(ctx, "permuting "+name, done+len(orders), t.Permutations)
		}
	}
	t.P = float64(1+reached) / float64(1+t.Permutations)
	return t, nil
}

// productPays reports whether the matrix product is faster than visiting the pairs within each group.
// The product's work grows with the number of groups, and the number of such pairs falls.
func (p *permutationTester) productPays(d *design) bool {
	// A visit to a pair takes about as long as this many multiplications in the product. The figure is
	// measured for the CPU, and is an estimate for a GPU.
	perPair := 48.0
	if p.session.Info().Threads == 0 {
		perPair = 1000
	}
	n := float64(len(p.distances))
	return n*n*float64(d.df) < perPair*d.pairsVisited()
}

// countReaching counts the orders whose explained sum of squares is at least threshold.
func (p *permutationTester) countReaching(ctx context.Context, d *design, orders [][]int, threshold, total float64) (count int, err error) {
	undecided := orders
	if p.productPays(d) {
		if p.gower == nil {
			if p.gower, err = uploadGower(ctx, p.session, p.distances); err != nil {
				return 0, err
			}
		}
		estimates, err := p.gower.estimate(ctx, d, orders)
		if err != nil {
			return 0, err
		}
		margin := float64(d.df)*p.gower.errorBound + tieTolerance/4*total
		undecided = nil
		for i, estimate := range estimates {
			switch {
			case estimate > threshold+margin:
				count++
			case estimate < threshold-margin:
			default:
				undecided = append(undecided, orders[i])
			}
		}
	}
	var reached atomic.Int64
	var group errgroup.Group
	threads := p.session.Threads()
	for first := range min(threads, len(undecided)) {
		group.Go(func() error {
			for i := first; i < len(undecided) && ctx.Err() == nil; i += threads {
				if d.explained(p.distances, undecided[i], total) >= threshold {
					reached.Add(1)
				}
			}
			return ctx.Err()
		})
	}
	err = group.Wait()
	return count + int(reached.Load()), err
}
