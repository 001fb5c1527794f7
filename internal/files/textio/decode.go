package textio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gpukit-go/gpukit/internal/files/gunzip"
)

// Once a gzip file has yielded freeExpansion bytes, it is refused if it expands
// more than maxExpansion times. Reads shrink 5 to 50 times; deflate's ceiling is 1032.
const (
	maxExpansion  = 500
	freeExpansion = 64 << 20
)

// headSize is how much is looked at to tell the encoding.
const headSize = 512

// foreign lists the starts of files that are often given in place of text.
var foreign = []struct{ magic, advice string }{
	{"\xd0\xcf\x11\xe0", "an Excel workbook of the old kind, or one with a password; save the sheet as CSV or xlsx"},
	{"BZh91AY", "compressed with bzip2; unpack it, or use gzip"},
	{"\xfd7zXZ", "compressed with xz; unpack it, or use gzip"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip"},
	{"\x89HDF", "an HDF5 file; if it is a BIOM table, export it with biom convert --to-tsv"},
	{gunzip.Magic, "compressed twice; unpack it once"},
}

// decode undoes compression and UTF-16, and drops the byte-order mark. A zip
// archive is returned as it is.
func decode(r io.Reader) (_ io.Reader, isZip bool, _ error) {
	// The small buffers serve Peek; large reads bypass them.
	in := bufio.NewReaderSize(r, headSize)
	head, err := peekHead(in)
	if bytes.HasPrefix(head, []byte(gunzip.Magic)) {
		in = bufio.NewReaderSize(&gunzipper{Reader: gunzip.NewReader(in)}, headSize)
		head, err = in.Peek(headSize)
	}
	if len(head) == 0 && err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	var text io.Reader = in
	if err != nil { // Peek has consumed the error, which belongs after the text
		text = io.MultiReader(bytes.NewReader(head), failing{err})
	}
	if bytes.HasPrefix(head, []byte(zipMagic)) {
		return text, true, nil
	}
	for _, f := range foreign {
		if bytes.HasPrefix(head, []byte(f.magic)) {
			return nil, false, errors.New("this is " + f.advice)
		}
	}
	if order, ok := utf16Order(head); ok {
		return transform.NewReader(text, unicode.UTF16(order, unicode.UseBOM).NewDecoder()), false, nil
	}
	if bytes.IndexByte(head, 0) >= 0 {
		return nil, false, errors.New("this is not a text file (it holds zero bytes)")
	}
	if bytes.HasPrefix(head, bom) {
		_, _ = io.CopyN(io.Discard, text, int64(len(bom)))
	}
	return text, false, nil
}

// peekHead is Peek(headSize), except that it does not wait for more once it has
// whole lines of plain text. A program at the other end of a pipe may be waiting
// for an answer to them.
func peekHead(in *bufio.Reader) (head []byte, err error) {
	for n := 2; err == nil && len(head) < headSize; n = len(head) + 1 {
		if head, err = in.Peek(n); err == nil {
			head, _ = in.Peek(min(in.Buffered(), headSize))
		}
		if bytes.HasSuffix(head, []byte{'\n'}) && bytes.IndexByte(head, 0) < 0 && utf8.Valid(head) {
			break
		}
	}
	return head, err
}

// utf16Order recognises UTF-16 by its mark or, without one, by the zero that
// is one half of every ASCII character.
func utf16Order(head []byte) (order unicode.Endianness, ok bool) {
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	mostly := func(half int) bool { return 4*zeros[half] > len(head) && 8*zeros[1-half] < zeros[half] }
	switch {
	case bytes.Contains(head, []byte{0, 0, 0}): // UTF-32, or binary
		return order, false
	case bytes.HasPrefix(head, []byte{0xff, 0xfe}), mostly(1):
		return unicode.LittleEndian, true
	case bytes.HasPrefix(head, []byte{0xfe, 0xff}), mostly(0):
		return unicode.BigEndian, true
	}
	return order, false
}

// A gunzipper limits the expansion of a gzip file, and puts its faults in a user's words.
type gunzipper struct {
	*gunzip.Reader
	unpacked int64
}

func (g *gunzipper) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	g.unpacked += int64(n)
	switch {
	case g.unpacked > freeExpansion && g.unpacked > maxExpansion*g.Consumed():
		err = fmt.Errorf("the gzip data expands more than %d times, which is the limit; if the file is genuine, unpack it first", maxExpansion)
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the gzip data is truncated; copy or download the file again")
	case errors.As(err, new(gunzip.Damage)):
		err = fmt.Errorf("the gzip data is damaged (%w)", err)
	}
	return n, err
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }
