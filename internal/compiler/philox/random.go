package philox

import (
	"math"
	"math/bits"
)

// A Random is one stream of random numbers. It is the generator Philox4x32-10 (Salmon and others, 2011),
// which encrypts a counter. The key is the seed. The upper half of the counter is the stream's number, and
// the lower half counts the blocks of four words that the stream has given.
type Random struct {
	key0, key1 uint32
	counter    randomBlock
	// unread holds the words of the last block that have not been given yet. left is their number.
	unread randomBlock
	left   uint32
	// Normal numbers are made in pairs. spare is the second of the last pair, if hasSpare is set.
	spare    float32
	hasSpare bool
}

type randomBlock struct{ a, b, c, d uint32 }

// NewRandom returns the start of a stream.
func NewRandom(seed uint64, stream int) Random {
	return Random{key0: uint32(seed), key1: uint32(seed >> 32), counter: randomBlock{c: uint32(stream), d: uint32(uint64(stream) >> 32)}}
}

// encrypt applies Philox's ten rounds. It has no loop, because some drivers limit the loop iterations of
// an invocation.
func (x randomBlock) encrypt(key0, key1 uint32) randomBlock {
	x, key0, key1 = x.twoRounds(key0, key1)
	x, key0, key1 = x.twoRounds(key0, key1)
	x, key0, key1 = x.twoRounds(key0, key1)
	x, key0, key1 = x.twoRounds(key0, key1)
	x, _, _ = x.twoRounds(key0, key1)
	return x
}

// twoRounds also returns the key of the next round.
func (x randomBlock) twoRounds(key0, key1 uint32) (randomBlock, uint32, uint32) {
	const step0, step1 = 0x9e3779b9, 0xbb67ae85
	a, b, c, d := philoxRound(x.a, x.b^key0, x.c, x.d^key1)
	a, b, c, d = philoxRound(a, b^(key0+step0), c, d^(key1+step1))
	return randomBlock{a, b, c, d}, key0 + 2*step0%(1<<32), key1 + 2*step1%(1<<32)
}

// philoxRound takes b and d with the round's key already mixed in.
func philoxRound(a, b, c, d uint32) (uint32, uint32, uint32, uint32) {
	highA, lowA := bits.Mul32(a, 0xd2511f53)
	highC, lowC := bits.Mul32(c, 0xcd9e8d57)
	return highC ^ b, lowC, highA ^ d, lowA
}

// take returns a block whose first n words are the stream's next. If fewer than n words of the last block
// are left, it skips them.
func (r *Random) take(n uint32) randomBlock {
	if r.left < n {
		r.unread, r.left = r.counter.encrypt(r.key0, r.key1), 4
		r.counter.a++
		if r.counter.a == 0 {
			r.counter.b++
		}
	}
	r.left -= n
	return r.unread
}

// Uint32 returns 32 random bits.
func (r *Random) Uint32() uint32 {
	x := r.take(1)
	r.unread = randomBlock{x.b, x.c, x.d, 0}
	return x.a
}

func (r *Random) twoWords() (uint32, uint32) {
	x := r.take(2)
	r.unread = randomBlock{x.c, x.d, 0, 0}
	return x.a, x.b
}

// Uint64 returns 64 random bits.
func (r *Random) Uint64() uint64 {
	low, high := r.twoWords()
	return uint64(high)<<32 | uint64(low)
}

// IntN returns one of the integers from 0 to n−1, each equally likely. It panics unless n is positive.
func (r *Random) IntN(n int) int {
	if n <= 0 {
		panic("the argument of IntN is not positive")
	}
	// The result is the high half of a random word times n. Rejecting the 2⁶⁴ mod n smallest low halves
	// leaves each result the same number of words (Lemire, 2019).
	size := uint64(n)
	for {
		if high, low := bits.Mul64(r.Uint64(), size); low >= size || low >= -size%size {
			return int(high)
		}
	}
}

// Float32 returns a uniform number in [0, 1).
func (r *Random) Float32() float32 { return float32(float32(r.Uint32()>>8) * 0x1p-24) }

// Float64 returns a uniform number in [0, 1).
func (r *Random) Float64() float64 {
	low, high := r.twoWords()
	return float64(float64(high)*0x1p-32) + float64(float64(low>>11)*0x1p-53)
}

// NormFloat32 returns a normal number with mean 0 and standard deviation 1.
func (r *Random) NormFloat32() float32 {
	x := r.spare
	if !r.hasSpare {
		size, angle := r.twoWords()
		x, r.spare = boxMuller(fraction(float32(size), 0x1p-32), fraction(float32(angle>>2), 0x1p-30), angle, false)
	}
	r.hasSpare = !r.hasSpare
	return x
}

// NormFloat64 returns a normal number with mean 0 and standard deviation 1.
func (r *Random) NormFloat64() float64 {
	x := r.take(4)
	size, angle := multiplyAdd(float64(x.a), 0x1p32, float64(x.b)), multiplyAdd(float64(x.c), 0x1p30, float64(x.d>>2))
	normal, _ := boxMuller(fraction(size, 0x1p-64), fraction(angle, 0x1p-62), x.d, true)
	return normal
}

// The functions below give the same bits everywhere because they only add and multiply. Devices differ in
// how they round a quotient, a root, a logarithm or a sine. Each product is converted, which stops Go from
// fusing it with a sum. The parameter double says whether T needs the precision of a float64.

type realNumber interface{ float32 | float64 }

func multiplyAdd[T realNumber](a, b, c T) T { return T(a*b) + c }

// fraction returns the middle of step number n of the interval from 0 to 1.
func fraction[T realNumber](n, step T) T { return T((n + 0.5) * step) }

// boxMuller makes two independent normal numbers from two uniform ones in (0, 1]. The second gives an
// angle within a quarter of the circle, and the low two bits of quarter choose which quarter.
func boxMuller[T realNumber](u, v T, quarter uint32, double bool) (x, y T) {
	radius := squareRoot(T(-2*logarithm(u, double)), double)
	y, x = sineAndCosine(T((v-0.5)*(math.Pi/2)), double)
	if quarter&1 != 0 {
		x, y = y, x
	}
	if quarter&2 != 0 {
		radius = -radius
	}
	return T(radius * x), T(radius * y)
}

// logarithm writes x as 2ᵏ·m with m between √½ and √2. Then ln m = 2·atanh s for s = (m−1)/(m+1).
func logarithm[T realNumber](x T, double bool) T {
	const bitsOfRootHalf = 0x3f3504f3
	k := int32(math.Float32bits(float32(x))-bitsOfRootHalf) >> 23
	m := T(x * T(math.Float32frombits(uint32(127-k)<<23)))
	// Each step of Newton's method squares the relative error of 1/(m+1), which starts below 2%.
	inverse := multiplyAdd(m, -0.2391, 0.7463)
	inverse = T(inverse * multiplyAdd(m+1, -inverse, 2))
	inverse = T(inverse * multiplyAdd(m+1, -inverse, 2))
	if double {
		inverse = T(inverse * multiplyAdd(m+1, -inverse, 2))
		inverse = T(inverse * multiplyAdd(m+1, -inverse, 2))
	}
	s := T((m - 1) * inverse)
	z := T(s * s)
	sum := T(2.0 / 9)
	if double {
		sum = horner(z, horner(z, 2.0/21, 2.0/19, 2.0/17, 2.0/15), 2.0/13, 2.0/11, 2.0/9)
	}
	return multiplyAdd(T(k), math.Ln2, T(s*multiplyAdd(horner(z, sum, 2.0/7, 2.0/5, 2.0/3), z, 2)))
}

// squareRoot refines a guess at 1/√x by Newton's method. Halving the bits of x gives it to within 4%.
func squareRoot[T realNumber](x T, double bool) T {
	y, half := T(math.Float32frombits(0x5f3759df-math.Float32bits(float32(x))>>1)), T(x*-0.5)
	y = T(y * multiplyAdd(T(half*y), y, 1.5))
	y = T(y * multiplyAdd(T(half*y), y, 1.5))
	y = T(y * multiplyAdd(T(half*y), y, 1.5))
	if double {
		y = T(y * multiplyAdd(T(half*y), y, 1.5))
	}
	return T(x * y)
}

// sineAndCosine sums Taylor's series, for |x| ≤ π/4.
func sineAndCosine[T realNumber](x T, double bool) (sine, cosine T) {
	z := T(x * x)
	sine, cosine = 1.0/362880, 1.0/40320
	if double {
		sine = horner(z, -1.0/1307674368000, 1.0/6227020800, -1.0/39916800, sine)
		cosine = horner(z, multiplyAdd(z, 1.0/20922789888000, -1.0/87178291200), 1.0/479001600, -1.0/3628800, cosine)
	}
	return multiplyAdd(T(x*z), horner(z, sine, -1.0/5040, 1.0/120, -1.0/6), x), multiplyAdd(z, horner(z, cosine, -1.0/720, 1.0/24, -0.5), 1)
}

// horner returns az³ + bz² + cz + d.
func horner[T realNumber](z, a, b, c, d T) T { return T((T((T(a*z)+b)*z)+c)*z) + d }
