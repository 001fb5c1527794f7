package amplicon

import (
	_ "embed"
	"strings"
	"sync"
)

// phixFASTA is the genome of phage phiX174, GenBank NC_001422.
//
//go:embed phix.fa
var phixFASTA string

const (
	phixWord    = 16 // a word fills a uint32
	phixSpacing = 17 // between the starts of the two words that convict a read
	sieveBits   = 19
)

// A phixIndex holds the words of the circular genome's two strands.
type phixIndex struct {
	strands map[uint32]uint8 // a bit per strand
	// sieve has a bit per hash of a word, and spares 98% of the map look-ups.
	sieve [1 << sieveBits / 64]uint64
}

func sieveHash(word uint32) uint32 { return word * 0x9E3779B1 >> (32 - sieveBits) }

func phixGenome() string {
	_, lines, _ := strings.Cut(phixFASTA, "\n")
	return strings.Join(strings.Fields(lines), "")
}

var phix = sync.OnceValue(func() *phixIndex {
	circle := phixGenome()
	circle += circle[:phixWord-1]
	x := &phixIndex{strands: make(map[uint32]uint8, 2*len(circle))}
	for strand, sequence := range []string{circle, reverseComplement(circle)} {
		var word uint32
		for p := range len(sequence) {
			word = word<<2 | uint32(baseCode[sequence[p]])
			if p >= phixWord-1 {
				x.strands[word] |= 1 << strand
				h := sieveHash(word)
				x.sieve[h/64] |= 1 << (h % 64)
			}
		}
	}
	return x
})

// matches reports whether two words of sequence, far enough apart, occur in
// the same strand.
func (x *phixIndex) matches(sequence []byte) bool {
	var word uint32
	var first [2]int      // where each strand's first word ended; 0 before that
	whole := phixWord - 1 // the first position that ends a word of A, C, G and T
	for p, b := range sequence {
		code := baseCode[b]
		if code == notACGT {
			whole = p + phixWord
		}
		word = word<<2 | uint32(code&3)
		if h := sieveHash(word); x.sieve[h/64]>>(h%64)&1 == 0 || p < whole {
			continue
		}
		strands := x.strands[word]
		for strand := range first {
			switch {
			case strands>>strand&1 == 0:
			case first[strand] == 0:
				first[strand] = p
			case p-first[strand] >= phixSpacing:
				return true
			}
		}
	}
	return false
}
