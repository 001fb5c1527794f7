//go:build !amd64 || purego

package align

func (b *batch) fill(first, last int) { b.fillGo(first, last) }

var (
	transpose   = transposeGo
	turning     = turningGo
	inPlace     = inPlaceGo
	differences = differencesGo
	cells       = cellsGo
)
