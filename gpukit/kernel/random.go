package kernel

import "github.com/gpukit-go/gpukit/internal/compiler/philox"

// A Random is a stream of random numbers, which has the same bits on every device and in plain Go. Its
// generator is Philox4x32-10, which is not meant for secrets. Its methods are:
//
//	Uint32() uint32        32 random bits
//	Uint64() uint64        64 random bits
//	IntN(n int) int        one of 0 to n−1, each equally likely; it panics unless n is positive
//	Float32() float32      uniform in [0, 1)
//	Float64() float64      uniform in [0, 1)
//	NormFloat32() float32  normal, with mean 0 and standard deviation 1
//	NormFloat64() float64  normal, with mean 0 and standard deviation 1
type Random = philox.Random

// NewRandom returns one of a seed's streams. Different streams are independent and cost nothing to start,
// so a kernel gives each index its own:
//
//	r := kernel.NewRandom(seed, i)
//	y[i] = r.NormFloat32()
func NewRandom(seed uint64, stream int) Random { return philox.NewRandom(seed, stream) }
