package gunzip

import "math/bits"

// The symbols of a block are the bytes, its end, and the classes of a match's length.
const (
	endOfBlock, lastLength = 256, 285
	lastDistance           = 29
	widestCode             = 15
)

// lengthOf returns the least length of a class, and how many bits follow to add to it.
func lengthOf(symbol int) (base, extra int) {
	class := symbol - (endOfBlock + 1)
	switch {
	case symbol == lastLength:
		return 258, 0
	case class < 4:
		return 3 + class, 0
	}
	extra = class/4 - 1
	return 3 + (4+class%4)<<extra, extra
}

// distanceOf is lengthOf for distances.
func distanceOf(class int) (base, extra int) {
	if class < 2 {
		return 1 + class, 0
	}
	extra = class/2 - 1
	return 1 + (2+class%2)<<extra, extra
}

// A code is a canonical Huffman code.
type code struct {
	// The symbols of width w are sorted[starts[w]:starts[w+1]], and their codes count up from firsts[w].
	sorted         [288]uint16
	starts, firsts [widestCode + 2]int
}

// set takes each symbol's width, and reports whether that many codes can exist.
func (c *code) set(widths []uint8) bool {
	var counts [widestCode + 1]int
	for _, w := range widths {
		counts[w]++
	}
	for w := 1; w <= widestCode; w++ {
		if c.firsts[w]+counts[w] > 1<<w {
			return false
		}
		c.starts[w+1], c.firsts[w+1] = c.starts[w]+counts[w], 2*(c.firsts[w]+counts[w])
	}
	next := c.starts
	for symbol, w := range widths {
		if w > 0 {
			c.sorted[next[w]] = uint16(symbol)
			next[w]++
		}
	}
	return true
}

func (c *code) ofWidth(w int) []uint16 { return c.sorted[c.starts[w]:c.starts[w+1]] }

// pattern returns the kth code of a width as it lies in the input.
func (c *code) pattern(w, k int) int { return int(bits.Reverse16(uint16(c.firsts[w]+k)) >> (16 - w)) }

// read returns the next symbol, or −1 if the input spells none.
func (c *code) read(in *input) int {
	ahead := int(bits.Reverse16(uint16(in.peek())))
	for w := 1; w <= widestCode; w++ {
		symbols, k := c.ofWidth(w), ahead>>(16-w)-c.firsts[w]
		if k < len(symbols) {
			in.bit += w
			return int(symbols[k])
		}
	}
	in.bit += widestCode
	return -1
}

// A number is a length or a distance, as far as its code gives it. It takes that
// many bits of the input, and those after the first coded are added to base.
type number struct {
	bits, coded uint8
	base        uint16
}

func (n number) value(word uint64) int {
	return int(n.base) + int(word&(1<<(n.bits&63)-1)>>(n.coded&63))
}

const mostLiterals = 3

// A step is some literals, and then a match's length unless base is 0.
type step struct {
	number
	literals [mostLiterals + 1]byte // the last is their count
}

const (
	stepBits, distanceBits       = 11, 10
	stepEntries, distanceEntries = 1 << stepBits, 1 << distanceBits
)

// tables give the meaning of the next bits. An entry of 0 bits stands for a wider
// code, a wrong one, or the end of the block. The assembly knows this layout.
type tables struct {
	steps     [stepEntries]step
	distances [distanceEntries]number
}

// codes are the two codes of a block.
type codes struct {
	tables
	symbols, distances code
	// open lists by width the steps that another symbol could follow.
	open [stepBits + 1][]placedStep
}

type placedStep struct {
	step
	pattern int
}

// set is code.set for both codes. Each table grows a bit at a time: it is doubled,
// and then takes the entries of exactly that width.
func (c *codes) set(symbolWidths, distanceWidths []uint8) bool {
	if !c.symbols.set(symbolWidths) || !c.distances.set(distanceWidths) {
		return false
	}
	c.steps[0], c.open[0] = step{}, append(c.open[0][:0], placedStep{})
	for w := 1; w <= stepBits; w++ {
		copy(c.steps[1<<(w-1):], c.steps[:1<<(w-1)])
		c.open[w] = c.open[w][:0]
		for before := range w {
			c.extend(before, w)
		}
	}
	table := &c.tables.distances
	table[0] = number{}
	for w := 1; w <= distanceBits; w++ {
		copy(table[1<<(w-1):], table[:1<<(w-1)])
		for k, class := range c.distances.ofWidth(w) {
			if class <= lastDistance {
				base, extra := distanceOf(int(class))
				table[c.distances.pattern(w, k)] = number{uint8(w + extra), uint8(w), uint16(base)}
			}
		}
	}
	return true
}

// extend enters the steps of width w that add a symbol to an open one of width before.
func (c *codes) extend(before, w int) {
	if len(c.open[before]) == 0 {
		return
	}
	for k, symbol := range c.symbols.ofWidth(w - before) {
		if symbol == endOfBlock || symbol > lastLength {
			continue
		}
		last, base, extra := c.symbols.pattern(w-before, k)<<before, 0, 0
		if symbol > endOfBlock {
			base, extra = lengthOf(int(symbol))
		}
		for _, s := range c.open[before] {
			s.number, s.pattern = number{uint8(w + extra), uint8(w), uint16(base)}, s.pattern|last
			if symbol < endOfBlock {
				count := s.literals[mostLiterals]
				s.literals[count], s.literals[mostLiterals] = byte(symbol), count+1
				if count+1 < mostLiterals && w < stepBits {
					c.open[w] = append(c.open[w], s)
				}
			}
			c.steps[s.pattern] = s.step
		}
	}
}
