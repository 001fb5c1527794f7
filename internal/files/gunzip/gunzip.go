// Package gunzip reads gzip files (RFC 1952 and 1951).
//
// Reads compress to short matches and literals in an order that no processor can
// predict, so a general decoder spends most of its time on wrong branches. This
// one takes a few literals and a match in one step, without a branch.
package gunzip

import (
	"encoding/binary"
	"hash/crc32"
	"io"
)

// Magic is how a gzip file starts.
const Magic = "\x1f\x8b"

// A Damage is a fault in the compressed data. Data that stops short gives
// io.ErrUnexpectedEOF instead.
type Damage string

func (d Damage) Error() string { return string(d) }

const (
	// history is how far back a match can reach.
	history = 32 << 10
	// outputLimit is where in the buffer decoding pauses. A last step and a last
	// symbol, each with a match of 258 bytes, fit in the overrun.
	outputLimit, overrun = history + 96<<10, 1 << 10
)

// A Reader unpacks every member of a gzip file, and skips the zeros with which
// archivers pad one. What precedes a fault is delivered before the error.
type Reader struct {
	in  input
	err error
	// next is what to decode when the output has been taken.
	next func() error

	// out[origin:written] is the member's history, and out[taken:written] is unread.
	out                    []byte
	origin, taken, written int
	// crc and size cover the member up to out[summed].
	crc, size uint32
	summed    int

	block
}

// NewReader returns a reader of the gzip data in r.
func NewReader(r io.Reader) *Reader {
	z := &Reader{in: input{source: r, data: make([]byte, 0, inputSize)}, out: make([]byte, outputLimit+overrun)}
	z.next = z.header
	return z
}

// Consumed returns how many compressed bytes have been decoded.
func (z *Reader) Consumed() int64 { return z.in.dropped + int64(z.in.bit/8) }

func (z *Reader) Read(p []byte) (int, error) {
	for z.taken == z.written && len(p) > 0 {
		if z.err != nil {
			return 0, z.err
		}
		if z.written >= outputLimit {
			z.slide()
		}
		z.err = z.next()
	}
	n := copy(p, z.out[z.taken:z.written])
	z.taken += n
	return n, nil
}

// slide drops all output but the history.
func (z *Reader) slide() {
	z.sum()
	dropped := z.written - history
	copy(z.out, z.out[dropped:z.written])
	z.origin = max(0, z.origin-dropped)
	z.taken, z.written, z.summed = history, history, history
}

func (z *Reader) sum() {
	fresh := z.out[z.summed:z.written]
	z.crc = crc32.Update(z.crc, crc32.IEEETable, fresh)
	z.size += uint32(len(fresh))
	z.summed = z.written
}

// The flags of a member's header.
const (
	hasHeaderSum = 2 << iota
	hasExtra
	hasName
	hasComment
	reservedFlags = 0xE0
)

func (z *Reader) header() error {
	in := &z.in
	for in.fill(1) && in.data[in.bit/8] == 0 {
		in.bit += 8
	}
	if !in.fill(1) {
		return in.err
	}
	const deflate = "\x08"
	for _, want := range []byte(Magic + deflate) {
		if in.take(8) != int(want) && in.overran() == nil {
			return Damage("a member has no gzip header")
		}
	}
	flags := in.take(8)
	if flags&reservedFlags != 0 {
		return Damage("a member's header has unknown flags")
	}
	in.skip(6) // the time, the level and the system
	if flags&hasExtra != 0 {
		in.skip(in.take(16))
	}
	for _, text := range []int{hasName, hasComment} {
		for more := flags&text != 0; more; {
			more = in.take(8) != 0
		}
	}
	if flags&hasHeaderSum != 0 {
		in.skip(2)
	}
	z.origin, z.crc, z.size = z.written, 0, 0
	z.next = z.blockHeader
	return in.overran()
}

func (z *Reader) trailer() error {
	z.in.align()
	if !z.in.fill(8) {
		return z.in.short()
	}
	z.sum()
	stated := z.in.data[z.in.bit/8:]
	if binary.LittleEndian.Uint32(stated) != z.crc || binary.LittleEndian.Uint32(stated[4:]) != z.size {
		return Damage("its checksum is wrong")
	}
	z.in.bit += 64
	z.next = z.header
	return nil
}
