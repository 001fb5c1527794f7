package gunzip

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync"
)

// A block is the state of the deflate block in hand.
type block struct {
	final  bool
	stored int    // bytes left, in a block without compression
	codes  *codes // of a compressed block: own, or the fixed ones
	own    codes
}

func (z *Reader) blockHeader() error {
	var err error
	z.final = z.in.take(1) == 1
	z.next = z.compressed
	switch z.in.take(2) {
	case 0:
		z.in.align()
		z.stored, z.next = z.in.take(16), z.uncompressed
		if z.in.take(16) != z.stored^0xFFFF {
			err = Damage("a block's length is wrong")
		}
	case 1:
		z.codes = fixedCodes()
	case 2:
		z.codes = &z.own
		err = z.readCodes()
	default:
		err = Damage("a block is of no known kind")
	}
	return cmp.Or(z.in.overran(), err)
}

func (z *Reader) endBlock() {
	z.next = z.blockHeader
	if z.final {
		z.next = z.trailer
	}
}

func (z *Reader) uncompressed() error {
	if z.stored == 0 {
		z.endBlock()
		return nil
	}
	if !z.in.fill(1) {
		return z.in.short()
	}
	n := copy(z.out[z.written:min(z.written+z.stored, outputLimit)], z.in.data[z.in.bit/8:])
	z.in.bit += 8 * n
	z.written += n
	z.stored -= n
	return nil
}

var fixedCodes = sync.OnceValue(func() *codes {
	run := func(n int, width uint8) []uint8 { return slices.Repeat([]uint8{width}, n) }
	c := new(codes)
	c.set(slices.Concat(run(144, 8), run(112, 9), run(24, 7), run(8, 8)), run(32, 5))
	return c
})

const errCodes = Damage("a block's codes are not valid")

// readCodes reads the widths of a block's codes, which have a code of their own.
func (z *Reader) readCodes() error {
	in := &z.in
	symbols := 257 + in.take(5)
	distances := 1 + in.take(5)
	order := [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	var outerWidths [len(order)]uint8
	for _, symbol := range order[:4+in.take(4)] {
		outerWidths[symbol] = uint8(in.take(3))
	}
	var outer code
	if !outer.set(outerWidths[:]) {
		return errCodes
	}
	widths := make([]uint8, 0, 512)
	for len(widths) < symbols+distances {
		symbol := outer.read(in)
		width, times := uint8(0), 1
		switch {
		case symbol < 0, symbol == 16 && len(widths) == 0:
			return errCodes
		case symbol < 16:
			width = uint8(symbol)
		case symbol == 16:
			width, times = widths[len(widths)-1], 3+in.take(2)
		case symbol == 17:
			times = 3 + in.take(3)
		default:
			times = 11 + in.take(7)
		}
		for range times {
			widths = append(widths, width)
		}
	}
	if len(widths) > symbols+distances || !z.own.set(widths[:symbols], widths[symbols:]) {
		return errCodes
	}
	return nil
}

// stepInput is the most bytes that a step looks at.
const stepInput = 16

// compressed decodes until the block ends or the output is full.
func (z *Reader) compressed() error {
	for z.written < outputLimit {
		if z.in.fill(stepInput + 1) {
			z.in.bit, z.written = steps(&z.codes.tables, z.in.data, z.in.bit, z.out, z.origin, z.written)
		}
		ended, err := z.symbol()
		if ended || err != nil {
			return err
		}
	}
	return nil
}

// symbol decodes one literal or match without the tables, and with every check.
func (z *Reader) symbol() (ended bool, err error) {
	in := &z.in
	symbol, length, distance := z.codes.symbols.read(in), 0, 0
	if symbol > endOfBlock && symbol <= lastLength {
		base, extra := lengthOf(symbol)
		length = base + in.take(extra)
		far := z.codes.distances.read(in)
		if far >= 0 && far <= lastDistance {
			base, extra = distanceOf(far)
			distance = base + in.take(extra)
		}
	}
	switch {
	case in.overran() != nil:
		return false, in.short()
	case symbol == endOfBlock:
		z.endBlock()
		return true, nil
	case symbol >= 0 && symbol < endOfBlock:
		z.out[z.written] = byte(symbol)
		z.written++
	case distance == 0:
		return false, Damage("a block holds an unknown code")
	case distance > z.written-z.origin:
		return false, Damage("a block refers to data before the start")
	default:
		repeat(z.out, z.written, distance, length)
		z.written += length
	}
	return false, nil
}

// repeat copies a match to out[at:]. The two may overlap.
func repeat(out []byte, at, distance, length int) {
	for from, end := at-distance, at+length; at < end; {
		at += copy(out[at:end], out[from:at])
	}
}

// stepsGo decodes from a bit of in to out[at:], and returns where it stopped in
// both: near the end of either, or before a step that the tables lack or that
// reaches back past origin. It may write past that place.
func stepsGo(t *tables, in []byte, bit int, out []byte, origin, at int) (stopBit, stopAt int) {
	for bit>>3 < len(in)-stepInput && at < outputLimit {
		word := binary.LittleEndian.Uint64(in[bit>>3:]) >> (bit & 7)
		s := &t.steps[word%stepEntries]
		if s.bits == 0 {
			break
		}
		*(*[4]byte)(out[at:]) = s.literals
		to := at + int(s.literals[mostLiterals])
		if s.base == 0 {
			bit, at = bit+int(s.bits), to
			continue
		}
		rest := word >> (s.bits & 63)
		d := t.distances[rest%distanceEntries]
		length, distance := s.value(word), d.value(rest)
		if d.bits == 0 || distance > to-origin {
			break
		}
		if length <= min(distance, 16) {
			*(*[16]byte)(out[to:]) = [16]byte(out[to-distance:])
		} else {
			repeat(out, to, distance, length)
		}
		bit, at = bit+int(s.bits)+int(d.bits), to+length
	}
	return bit, at
}
