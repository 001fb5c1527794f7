//go:build !amd64 || purego

package primer

func (*seeds) skip([]byte) int { return 0 }
