package examples

import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/gpukit-go/gpukit/gpukit/kernel"
)

// This file holds ten kernels from a first course on GPUs, each as a newcomer would write it.

const tile = 16

// tiledProduct computes one tile of the product of two n×n matrices. The group copies a tile of each factor
// to shared memory, where every element is then read 16 times.
func tiledProduct(tileRow, tileColumn int, c, a, b []float32, n int) {
	var left, right, sum [tile][tile]float32
	for first := 0; first < n; first += tile {
		for t := range kernel.Threads(tile * tile) {
			y, x := t/tile, t%tile
			row, column := tileRow*tile+y, tileColumn*tile+x
			left[y][x], right[y][x] = 0, 0
			if row < n && first+x < n {
				left[y][x] = a[row*n+first+x]
			}
			if first+y < n && column < n {
				right[y][x] = b[(first+y)*n+column]
			}
		}
		for t := range kernel.Threads(tile * tile) {
			y, x := t/tile, t%tile
			for k := range tile {
				sum[y][x] += left[y][k] * right[k][x]
			}
		}
	}
	for t := range kernel.Threads(tile * tile) {
		y, x := t/tile, t%tile
		if row, column := tileRow*tile+y, tileColumn*tile+x; row < n && column < n {
			c[row*n+column] = sum[y][x]
		}
	}
}

const block = 256

// blockSum adds up each block of x as a tree.
func blockSum(g int, sums, x []float32) {
	var part [block]float32
	for t := range kernel.Threads(block) {
		if i := g*block + t; i < len(x) {
			part[t] = x[i]
		}
	}
	for half := block / 2; half > 0; half /= 2 {
		for t := range kernel.Threads(block) {
			if t < half {
				part[t] += part[t+half]
			}
		}
	}
	sums[g] = part[0]
}

// prefixSum computes the running sums of each block of x, by the method of Hillis and Steele.
func prefixSum(g int, y, x []int32) {
	var sums, earlier [block]int32
	for t := range kernel.Threads(block) {
		sums[t] = x[g*block+t]
	}
	for offset := 1; offset < block; offset *= 2 {
		for t := range kernel.Threads(block) {
			if t >= offset {
				earlier[t] = sums[t-offset]
			}
		}
		for t := range kernel.Threads(block) {
			if t >= offset {
				sums[t] += earlier[t]
			}
		}
	}
	for t := range kernel.Threads(block) {
		y[g*block+t] = sums[t]
	}
}

const bytesPerGroup = 64 * block

// sharedHistogram counts a group's share of the bytes in shared memory, and then adds its counts to bins.
func sharedHistogram(g int, bins []int32, x []uint8) {
	var counts [256]int32
	end := min((g+1)*bytesPerGroup, len(x))
	for t := range kernel.Threads(block) {
		for i := g*bytesPerGroup + t; i < end; i += block {
			counts[x[i]]++
		}
	}
	for t := range kernel.Threads(block) {
		bins[t] += counts[t]
	}
}

// bitonicSort sorts each block of x into y.
func bitonicSort(g int, y, x []uint32) {
	var keys [block]uint32
	for t := range kernel.Threads(block) {
		keys[t] = x[g*block+t]
	}
	for size := 2; size <= block; size *= 2 {
		for stride := size / 2; stride > 0; stride /= 2 {
			for t := range kernel.Threads(block) {
				partner, ascending := t^stride, t&size == 0
				if partner > t && (keys[t] > keys[partner]) == ascending {
					keys[t], keys[partner] = keys[partner], keys[t]
				}
			}
		}
	}
	for t := range kernel.Threads(block) {
		y[g*block+t] = keys[t]
	}
}

// expand is one level of a breadth-first search. It appends the unseen neighbours of the vertex queue[head+i]
// to the queue, whose length is tail[0]. An unseen vertex has the distance -1.
func expand(i int, distances, queue, tail, starts, neighbours []int32, head int, level int32) {
	vertex := queue[head+i]
	for _, next := range neighbours[starts[vertex]:starts[vertex+1]] {
		if atomic.CompareAndSwapInt32(&distances[next], -1, level) {
			queue[atomic.AddInt32(&tail[0], 1)-1] = next
		}
	}
}

// asianOption follows one random path of a share's price for a year, and adds the payoff of a call on its mean
// price to total[0].
func asianOption(i int, total []float32, spot, strike, rate, volatility float32, seed uint64) {
	const steps = 64
	random := kernel.NewRandom(seed, i)
	drift, shock := (rate-volatility*volatility/2)/steps, volatility*sqrt(1.0/steps)
	price, sum := spot, float32(0)
	for range steps {
		price *= float32(math.Exp(float64(drift + shock*random.NormFloat32())))
		sum += price
	}
	total[0] += max(sum/steps-strike, 0)
}

// hash64 hashes each key with two folded multiplications.
func hash64(i int, hashes, keys []uint64, seed uint64) {
	hashes[i] = fold(fold(keys[i]^seed, 0x9e3779b97f4a7c15)^keys[i], 0xd6e8feb86659fd93)
}

func fold(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

var gaussian = [5][5]int32{{1, 4, 6, 4, 1}, {4, 16, 24, 16, 4}, {6, 24, 36, 24, 6}, {4, 16, 24, 16, 4}, {1, 4, 6, 4, 1}}

// blur smooths a grey image, whose edge pixels are repeated outwards.
func blur(row, column int, blurred, image []uint8, height, width int) {
	var sum int32
	for dy := range 5 {
		for dx := range 5 {
			y, x := min(max(row+dy-2, 0), height-1), min(max(column+dx-2, 0), width-1)
			sum += gaussian[dy][dx] * int32(image[y*width+x])
		}
	}
	blurred[row*width+column] = uint8(sum / 256)
}

type vector struct{ X, Y, Z float32 }

func (v vector) plus(w vector) vector   { return vector{v.X + w.X, v.Y + w.Y, v.Z + w.Z} }
func (v vector) minus(w vector) vector  { return vector{v.X - w.X, v.Y - w.Y, v.Z - w.Z} }
func (v vector) times(a float32) vector { return vector{a * v.X, a * v.Y, a * v.Z} }
func (v vector) dot(w vector) float32   { return v.X*w.X + v.Y*w.Y + v.Z*w.Z }

type particle struct {
	Position, Velocity vector
	Mass               float32
}

func (p *particle) advance(acceleration vector, dt float32) {
	p.Velocity = p.Velocity.plus(acceleration.times(dt))
	p.Position = p.Position.plus(p.Velocity.times(dt))
}

// gravity moves each particle for a time dt under the pull of all the others.
func gravity(i int, next, now []particle, dt float32) {
	const softening = 0.01
	p := now[i]
	var acceleration vector
	for _, other := range now {
		d := other.Position.minus(p.Position)
		squared := d.dot(d) + softening
		acceleration = acceleration.plus(d.times(other.Mass / (squared * sqrt(squared))))
	}
	p.advance(acceleration, dt)
	next[i] = p
}
