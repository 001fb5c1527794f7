package repl

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"strings"

	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/array"
	nprandom "github.com/gpukit-go/gpukit/gpukit/array/random"
)

// A generator is the result of np.random.default_rng or np.random.RandomState.
type generator struct {
	unhashable
	state *nprandom.Generator
}

var generatorKind = &valueKind{name: "generator", doc: "A stream of random numbers, from np.random.default_rng(seed)."}

func (g *generator) Type() string                             { return "generator" }
func (g *generator) String() string                           { return "<generator>" }
func (g *generator) AttrNames() []string                      { return methodNames("generator") }
func (g *generator) Attr(name string) (starlark.Value, error) { return method(g, name), nil }

// A stream is the parameter through which a method draws from its generator.
type stream struct{ *nprandom.Generator }

// streamOf returns what to draw from. A comparison draws from copies, which it keeps in the shell's
// randomState. So each device gets the same numbers, and the generator itself stays as it was.
func streamOf(c *call, v starlark.Value) (stream, error) {
	g := v.(*generator) // only methods have this parameter
	if !c.comparing {
		return stream{g.state}, nil
	}
	copies := map[*generator]*nprandom.Generator{}
	maps.Copy(copies, c.draws.copies)
	copies[g], c.draws.copies = cmp.Or(copies[g], g.state).Clone(), copies
	return stream{copies[g]}, nil
}

// sharedGenerator returns the generator behind functions such as np.random.rand.
func (sh *shell) sharedGenerator() *generator {
	if sh.draws.shared == nil {
		sh.draws.shared = sh.legacyGenerator(nil)
	}
	return sh.draws.shared
}

func (sh *shell) legacyGenerator(seed *uint32) *generator {
	if seed == nil {
		seed = new(uint32(sh.freshSeed(nil)))
	}
	return &generator{state: nprandom.Legacy(*seed)}
}

// defineDraw defines a method of generators under each of the names, and a function of np.random that
// calls it on the shared generator.
func defineDraw(signature, doc string, fn any) {
	names, params, _ := strings.Cut(signature, "(")
	for name := range strings.SplitSeq(names, "|") {
		define(topicArrays, "generator."+name+"("+params, doc, fn)
		numpy.add("random."+name, starlark.NewBuiltin("np.random."+name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			return method(callOn(thread).sharedGenerator(), name).(starlark.Callable).CallInternal(thread, args, kwargs)
		}))
	}
}

// drawn returns an array of the given size, or one number if size is nil.
func drawn[T float32 | float64 | int64](c *call, sc *array.Scope, draw func() T, size *shape) (starlark.Value, error) {
	if size == nil {
		return toStarlark(draw()), nil
	}
	return c.result(nprandom.Fill(sc, draw, *size...))
}

// scaled returns location + scale·draw(). Its shape is size, or else that of the parameters.
func (c *call) scaled(sc *array.Scope, draw func() float64, location, scale starlark.Value, size *shape, then func(arr) arr) (starlark.Value, error) {
	x, err := c.ufuncOperands(starlark.Tuple{location, scale}, c.ndarrayOf)
	if err != nil {
		return nil, err
	}
	dims, err := array.BroadcastShapes(x[0].Shape(), x[1].Shape())
	if err != nil {
		return nil, err
	}
	dims = *cmp.Or(size, (*shape)(&dims))
	result := nprandom.Fill(sc, draw, dims...).Mul(x[1]).Add(x[0]).BroadcastTo(dims...).Copy()
	if then != nil {
		result = then(result)
	}
	if size == nil {
		number, err := c.numberOf(result)
		return untyped(number), err
	}
	return c.result(result)
}

func checkScale(v starlark.Value) error {
	if scale, ok := asFloat(v); ok && scale < 0 {
		return fmt.Errorf("the scale is %v, but may not be negative", scale)
	}
	return nil
}

func init() {
	const unseeded = "\nWithout a seed, it takes one from the shell's --seed."
	defineNumPy("random.default_rng(seed=None)", "Make a generator that draws what NumPy's does from the same seed."+unseeded,
		func(c *call, seed *uint64) *generator { return &generator{state: nprandom.New(c.freshSeed(seed))} })
	defineNumPy("random.RandomState(seed=None)", "Make a generator of the older kind that np.random.seed sets."+unseeded,
		func(c *call, seed *uint32) *generator { return c.legacyGenerator(seed) })
	defineNumPy("random.seed(seed=None)", "Seed the generator behind np.random.rand and the like."+unseeded,
		func(c *call, seed *uint32) { c.draws.shared = c.legacyGenerator(seed) })
	registerConverter(streamOf)
	defineContinuous()
	defineDiscrete()
	define(topicArrays, "normal(*shape, loc=0, scale=1, dtype='float32', seed=None)", `Make a tensor of normal random numbers with mean loc and standard deviation scale.
The seed works as in random.`, func(c *call, sc *array.Scope, dims shape, loc, scale float64, dtype gpukit.DType, seed *uint64) (arr, error) {
		if !(scale >= 0) {
			return nil, fmt.Errorf("scale is %v, but may not be negative", scale)
		}
		x := sc.Normal(dtype, c.freshSeed(seed), dims...)
		if loc != 0 || scale != 1 {
			x = x.Mul(scale).Add(loc).Eval()
		}
		return x, nil
	})
}

func defineContinuous() {
	type gen = *nprandom.Generator
	for _, f := range []struct {
		names, short, doc string
		draw              func(gen) float64
		narrow            func(gen) float32
	}{
		{"random|random_sample", "rand", "Draw uniform numbers from 0 up to but not including 1.", gen.Float64, gen.Float32},
		{"standard_normal", "randn", "Draw normal numbers with mean 0 and standard deviation 1.", gen.Normal, func(g gen) float32 { return float32(g.Normal()) }},
	} {
		defineDraw(f.names+"(size=None, dtype='float64')", f.doc, func(c *call, sc *array.Scope, g stream, size *shape, dtype gpukit.DType) (starlark.Value, error) {
			switch dtype {
			case gpukit.Float32:
				return drawn(c, sc, func() float32 { return f.narrow(g.Generator) }, size)
			case gpukit.Float64:
				return drawn(c, sc, func() float64 { return f.draw(g.Generator) }, size)
			}
			return nil, fmt.Errorf("dtype: %v is not a float type", dtype)
		})
		defineDraw(f.short+"(*shape)", f.doc, func(c *call, sc *array.Scope, g stream, dims shape) (starlark.Value, error) {
			size := &dims
			if len(dims) == 0 {
				size = nil
			}
			return drawn(c, sc, func() float64 { return f.draw(g.Generator) }, size)
		})
	}
	defineDraw("uniform(low=0.0, high=1.0, size=None)", "Draw uniform numbers from low up to high.",
		func(c *call, sc *array.Scope, g stream, low starlark.Value, high ndarray, size *shape) (starlark.Value, error) {
			bottom, err := c.ndarrayOf(low)
			if err != nil {
				return nil, err
			}
			width, err := c.result(high.AsType(gpukit.Float64).Sub(bottom))
			if err != nil {
				return nil, err
			}
			return c.scaled(sc, g.Float64, low, width, size, nil)
		})
	for signature, then := range map[string]func(arr) arr{"normal(loc=0.0, scale=1.0": nil, "lognormal(mean=0.0, sigma=1.0": arr.Exp} {
		defineDraw(signature+", size=None)", "Draw normal numbers with a mean and a standard deviation. lognormal gives their exponentials.",
			func(c *call, sc *array.Scope, g stream, mean, scale starlark.Value, size *shape) (starlark.Value, error) {
				if err := checkScale(scale); err != nil {
					return nil, err
				}
				return c.scaled(sc, g.Normal, mean, scale, size, then)
			})
	}
	defineDraw("exponential(scale=1.0, size=None)", "Draw exponential numbers with the mean scale.",
		func(c *call, sc *array.Scope, g stream, scale starlark.Value, size *shape) (starlark.Value, error) {
			if err := checkScale(scale); err != nil {
				return nil, err
			}
			return c.scaled(sc, g.Exponential, starlark.Float(0), scale, size, nil)
		})
	defineDraw("gamma(shape, scale=1.0, size=None)", "Draw from a gamma distribution.", func(c *call, sc *array.Scope, g stream, k, scale float64, size *shape) (starlark.Value, error) {
		if !(min(k, scale) >= 0 && isFinite(k)) {
			return nil, fmt.Errorf("the shape %v and the scale %v must be finite and not negative", k, scale)
		}
		return drawn(c, sc, func() float64 { return scale * g.Gamma(k) }, size)
	})
	defineDraw("beta(a, b, size=None)", "Draw from a beta distribution.", func(c *call, sc *array.Scope, g stream, a, b float64, size *shape) (starlark.Value, error) {
		if err := checkPositive(a, b); err != nil {
			return nil, err
		}
		return drawn(c, sc, func() float64 { return g.Beta(a, b) }, size)
	})
}

func checkPositive(parameters ...float64) error {
	for _, v := range parameters {
		if !(v > 0) || math.IsInf(v, 0) {
			return fmt.Errorf("a parameter is %v, but must be above zero and finite", v)
		}
	}
	return nil
}

func defineDiscrete() {
	for name, plainByDefault := range map[string]bool{"integers": false, "randint": true} {
		defineDraw(name+"(low, high=None, size=None, dtype=None, endpoint=False)", "Draw integers from low up to but not including high, or from 0 up to low.",
			func(c *call, sc *array.Scope, g stream, low int64, high *int64, size *shape, given *gpukit.DType, endpoint bool) (starlark.Value, error) {
				dtype := *cmp.Or(given, new(gpukit.Int64))
				if high == nil {
					low, high = 0, new(low)
				}
				last := *high - map[bool]int64{false: 1}[endpoint]
				if last < low || last > *high || isFloat(dtype) {
					return nil, fmt.Errorf("no integer of type %v lies from %d up to %d", dtype, low, *high)
				} else if err := cmp.Or(sc.Number(low).AsType(dtype).Err(), sc.Number(last).AsType(dtype).Err()); err != nil {
					return nil, err
				}
				draw := func() int64 { return g.Integer(low, last) }
				switch {
				case size != nil:
					return c.result(nprandom.Fill(sc, draw, *size...).AsType(dtype))
				case plainByDefault && given == nil:
					return toStarlark(draw()), nil
				}
				return integerScalar(dtype, uint64(draw())).value(), nil
			})
	}
	defineDraw("poisson(lam=1.0, size=None)", "Draw from a Poisson distribution.", func(c *call, sc *array.Scope, g stream, mean float64, size *shape) (starlark.Value, error) {
		if !(mean >= 0 && mean < 0x1p53) {
			return nil, fmt.Errorf("the mean cannot be %v", mean)
		}
		return drawn(c, sc, func() int64 { return g.Poisson(mean) }, size)
	})
	defineDraw("binomial(n, p, size=None)", "Draw from a binomial distribution.", func(c *call, sc *array.Scope, g stream, n int64, p float64, size *shape) (starlark.Value, error) {
		if !(p >= 0 && p <= 1) || n < 0 || n >= 1<<53 {
			return nil, fmt.Errorf("there cannot be %d trials with the probability %v", n, p)
		}
		return drawn(c, sc, func() int64 { return g.Binomial(n, p) }, size)
	})
	defineDraw("permutation(x)", "Give the rows of x in random order, or the numbers below x.", func(c *call, sc *array.Scope, g stream, x starlark.Value) (arr, error) {
		a, n, err := c.population(sc, x)
		if err = cmp.Or(err, checkHostSize(n)); err != nil {
			return nil, err
		}
		return a.Take(g.Permutation(n), 0), nil
	})
	defineDraw("shuffle(x)", "Put the rows of an array, or the items of a list, in random order, in place.", shuffle)
	defineDraw("choice(a, size=None, replace=True, p=None)", "Draw rows of a, or numbers below a, with the probabilities p.",
		func(c *call, sc *array.Scope, g stream, x starlark.Value, size *shape, replace bool, p []float64) (starlark.Value, error) {
			a, n, err := c.population(sc, x)
			result := sc.Zeros(gpukit.Bool, *cmp.Or(size, new(shape))...)
			if err = cmp.Or(err, result.Err(), checkHostSize(result.Len())); err == nil && !replace {
				err = checkHostSize(n)
			}
			if err != nil {
				return nil, err
			}
			chosen, err := g.Choice(n, result.Len(), replace, p)
			if err != nil {
				return nil, err
			}
			if size == nil && isPlainNumber(x) {
				return toStarlark(chosen[0]), nil
			}
			return c.numberOf(a.Take(sc.Upload(chosen).Reshape(result.Shape()...), 0))
		})
}

// population returns the array to draw rows from, and their number. An integer stands for those below it.
func (c *call) population(sc *array.Scope, v starlark.Value) (a arr, rows int, err error) {
	if n, notNumber := convertTo[int](c, v); notNumber == nil {
		a, err = checked(sc.Arange(gpukit.Int64, 0, float64(n), 1))
	} else {
		a, err = c.ndarrayOf(v)
	}
	if err != nil {
		return nil, 0, err
	}
	rows, err = axisSize(a, 0)
	return a, rows, err
}

func shuffle(c *call, sc *array.Scope, g stream, x starlark.Value) error {
	switch x := x.(type) {
	case *tensor:
		a, n, err := c.population(sc, x)
		if err = cmp.Or(err, checkHostSize(n)); err != nil {
			return err
		}
		return c.assign(x, a.Take(g.Permutation(n), 0))
	case *starlark.List:
		items := x.Slice(0, x.Len(), 1).(*starlark.List)
		for i, from := range g.Permutation(x.Len()) {
			if err := x.SetIndex(i, items.Index(int(from))); err != nil {
				return err
			}
		}
		return nil
	}
	return typeMismatch(x, "an array or a list")
}
