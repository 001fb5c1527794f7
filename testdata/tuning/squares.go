package tuning

import "github.com/gpukit-go/gpukit/gpukit/kernel"

// PART is how many elements an index adds up before it touches the total.
const PART = 1

func squares(i int, total, x []float32) {
	var sum float32
	for j := i * PART; j < min((i+1)*PART, len(x)); j++ {
		sum += x[j] * x[j]
	}
	kernel.Add(&total[0], sum)
}
