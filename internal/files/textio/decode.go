package textio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Once a gzip file has yielded freeExpansion bytes, it is refused if it expands
// more than maxExpansion times. Reads shrink 5 to 50 times; deflate's ceiling is 1032.
const (
	maxExpansion  = 500
	freeExpansion = 64 << 20
)

const (
	gzipMagic = "\x1f\x8b"
	headSize  = 512 // how much is looked at to tell the encoding
)

// foreign lists the starts of files that are often given in place of text.
var foreign = []struct{ magic, advice string }{
	{"\xd0\xcf\x11\xe0", "an Excel workbook of the old kind, or one with a password; save the sheet as CSV or xlsx"},
	{"BZh91AY", "compressed with bzip2; unpack it, or use gzip"},
	{"\xfd7zXZ", "compressed with xz; unpack it, or use gzip"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip"},
	{"\x89HDF", "an HDF5 file; if it is a BIOM table, export it with biom convert --to-tsv"},
	{gzipMagic, "compressed twice; unpack it once"},
}

// decode undoes compression and UTF-16, and drops the byte-order mark. A zip
// archive is returned as it is.
func decode(r io.Reader) (_ io.Reader, isZip bool, _ error) {
	packed := &counter{r: r}
	in := bufio.NewReaderSize(packed, 64<<10)
	head, err := peekHead(in)
	if bytes.HasPrefix(head, []byte(gzipMagic)) {
		// The small buffer serves Peek; large reads bypass it.
		in = bufio.NewReaderSize(&gunzipper{in: in, packed: packed}, headSize)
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

// A gunzipper reads every member of a gzip file.
type gunzipper struct {
	in       *bufio.Reader
	packed   *counter
	unpacked int64
	member   gzip.Reader
	inMember bool
}

func (g *gunzipper) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if !g.inMember {
			if err = g.nextMember(); err != nil {
				break
			}
		}
		if n, err = g.member.Read(p); errors.Is(err, io.EOF) {
			g.inMember, err = false, nil
		}
	}
	g.unpacked += int64(n)
	switch {
	case g.unpacked > freeExpansion && g.unpacked > maxExpansion*(g.packed.n-int64(g.in.Buffered())):
		err = fmt.Errorf("the gzip data expands more than %d times, which is the limit; if the file is genuine, unpack it first", maxExpansion)
	case err == nil, errors.Is(err, io.EOF):
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the gzip data is truncated; copy or download the file again")
	default:
		err = fmt.Errorf("the gzip data is damaged (%w)", err)
	}
	return n, err
}

// nextMember skips the zeros with which archivers pad a file, and reads a header.
func (g *gunzipper) nextMember() error {
	for {
		if b, err := g.in.ReadByte(); err != nil {
			return err
		} else if b != 0 {
			break
		}
	}
	_ = g.in.UnreadByte()
	if err := g.member.Reset(g.in); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	g.member.Multistream(false)
	g.inMember = true
	return nil
}

type counter struct {
	r io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n += int64(n)
	return n, err
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }
