package primer

// stride is how many bases the search for seeds takes in one step.
const stride = 4

// seeds are pieces of a primer, one more than the errors allowed, so that every
// whole match holds one of them exactly. They lie side by side in a word, for a
// shift-or search. Each is followed by stride-1 bits that match anything, which
// carry a hit to the end of a step.
type seeds struct {
	// differs has, for each place in a step and each letter, the bits that the letter fails.
	differs [stride][256]uint64
	// carried are the bits that live on to the next step, and hits those that mean a whole seed.
	carried, hits uint64
	sieves        []sieve // by seed
}

const sieveBases = 8

// A sieve tests a seed's first bases at many places at once. For each base it has
// 255 at the low four bits of every letter that matches. Letters are ASCII.
type sieve [sieveBases][16]byte

func newSieve(seed []baseSet) (s sieve) {
	for i := range s {
		for letter, set := range readSet {
			if i >= len(seed) || set&seed[i] != 0 {
				s[i][letter%16] = 255
			}
		}
	}
	return s
}

func (s *seeds) cut(primer []baseSet, pieces int) {
	room := 64/pieces - (stride - 1)
	if room < 1 {
		return
	}
	bit := 0
	for piece := range pieces {
		seed := primer[piece*len(primer)/pieces : (piece+1)*len(primer)/pieces]
		seed = seed[:min(len(seed), room)]
		s.sieves = append(s.sieves, newSieve(seed))
		for i, set := range seed {
			for letter := range readSet {
				for place := range stride {
					if readSet[letter]&set == 0 {
						s.differs[place][letter] |= 1 << (bit + i + stride - 1 - place)
					}
				}
			}
		}
		s.carried |= (1<<(len(seed)-1) - 1) << bit
		s.hits |= (1<<stride - 1) << (bit + len(seed) - 1)
		bit += len(seed) + stride - 1
	}
}

// first returns a position before which no seed ends. It is the length of the
// read only if the read has no seed.
func (s *seeds) first(read []byte) int {
	if s.hits == 0 {
		return 0
	}
	failed := ^uint64(0)
	carried, hits := s.carried, s.hits
	rest := read[s.skip(read):]
	for ; len(rest) >= stride; rest = rest[stride:] {
		failed = (failed&carried)<<stride | s.step(rest[0], rest[1], rest[2], rest[3])
		if failed&hits != hits {
			return len(read) - len(rest)
		}
	}
	var last [stride]byte
	copy(last[:], rest)
	failed = (failed&carried)<<stride | s.step(last[0], last[1], last[2], last[3])
	if failed&hits != hits {
		return len(read) - len(rest)
	}
	return len(read)
}

func (s *seeds) step(a, b, c, d byte) uint64 {
	return s.differs[0][a] | s.differs[1][b] | s.differs[2][c] | s.differs[3][d]
}
