package gunzip

import (
	"encoding/binary"
	"errors"
	"io"
)

const inputSize = 64 << 10

// An input is a stream of bits, the lowest of each byte first. Past its end it gives zeros.
type input struct {
	source  io.Reader
	err     error // what source ended with
	data    []byte
	bit     int   // the next one of data
	dropped int64 // bytes before data
}

// fill reports whether n bytes are at hand, reading more if needed.
func (in *input) fill(n int) bool {
	for len(in.data)-in.bit/8 < n && in.err == nil {
		done := in.bit / 8
		kept := copy(in.data, in.data[done:])
		in.bit, in.dropped = in.bit%8, in.dropped+int64(done)
		var got int
		got, in.err = io.ReadAtLeast(in.source, in.data[kept:inputSize], 1)
		in.data = in.data[:kept+got]
	}
	return len(in.data)-in.bit/8 >= n
}

// peek returns at least the next 57 bits.
func (in *input) peek() uint64 {
	if in.fill(8) {
		return binary.LittleEndian.Uint64(in.data[in.bit/8:]) >> (in.bit % 8)
	}
	var padded [8]byte
	copy(padded[:], in.data[min(in.bit/8, len(in.data)):])
	return binary.LittleEndian.Uint64(padded[:]) >> (in.bit % 8)
}

// take returns the next n bits as a number.
func (in *input) take(n int) int {
	value := int(in.peek() & (1<<n - 1))
	in.bit += n
	return value
}

func (in *input) skip(bytes int) {
	for range bytes {
		in.take(8)
	}
}

func (in *input) align() { in.bit = (in.bit + 7) &^ 7 }

// overran returns an error if bits were taken from past the end.
func (in *input) overran() error {
	if in.bit > 8*len(in.data) {
		return in.short()
	}
	return nil
}

// short returns the error for wanting more than the source has.
func (in *input) short() error {
	if errors.Is(in.err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return in.err
}
