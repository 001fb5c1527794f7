//go:build !amd64 || purego

package align

func (b *batch) fill(first, last int)            { fillRows(b, first, last) }
func (b *batch) bestEnds(e *ends, along *border) { b.bestEndsGo(e, along) }
func (t *tracer) follow(first, last int)         { t.followGo(first, last) }

func (f *finisher) substitute(path []uint32, c, u []byte) int { return f.substituteGo(path, c, u) }

func prefetch(*uint64, int) {}

func surelyLetters(string) bool { return false }

// On arm64, neon_arm64.go replaces some of these.
var (
	fillRows    = (*batch).fillGo
	transpose   = transposeGo
	inPlace     = inPlaceGo
	packedCells = packedCellsGo
	sumChanges  = sumChangesGo
	addRows     = addRowsGo
	cells       = cellsGo
	spell       = spellGo
)
