//go:build (!amd64 && !arm64) || purego

package gemm

func chooseTiling[T float](overlap bool, _ int) tiling[T] { return portableTiling[T](overlap) }

var gatherStrips = gatherStripsGo
