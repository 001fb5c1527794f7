//go:build !amd64 || purego

package reduce

// ArgmaxFast equals ArgmaxGo.
func ArgmaxFast[T Float](x []T) int { return ArgmaxGo(x) }
