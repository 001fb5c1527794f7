package neat

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	maxDepth = 64
	// maxValueBytes bounds what is held in memory at once: one node, one
	// connection, or one other field of a network.
	maxValueBytes = 32 << 20
	// nameBytes is how much of a key or a name is kept: more than any known one
	// has, and enough to quote in an error.
	nameBytes = 64
	readBytes = 64 << 10
)

var errTruncated = errors.New("the JSON ends too early; the file may be cut short")

// A decoder reads JSON piece by piece, so that a file is refused as soon as it
// passes a limit. It is here because encoding/json takes several times as long.
//
// It keeps its first error, after which all reading gives zero values.
type decoder struct {
	in  io.Reader
	err error

	buf    []byte
	at     int  // buf[at:] is unread
	offset int  // of buf[0] in the file
	start  int  // in the file, of the piece that maxValueBytes applies to
	retain bool // buf must hold all of that piece

	line, lineStart int // line counts from 0
	depth           int
	keys            [maxDepth + 1][]byte // by depth; empty in an array
	names           map[string]string
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err, d.at = err, len(d.buf)
	}
}

// within puts a place before the error, if there is one.
func (d *decoder) within(format string, args ...any) {
	if d.err != nil {
		d.err = fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), d.err)
	}
}

func (d *decoder) place() string {
	return fmt.Sprintf("line %d, column %d", d.line+1, d.offset+d.at-d.lineStart+1)
}

// invalid reports that want is not what comes next.
func (d *decoder) invalid(want string) {
	d.fail(fmt.Errorf("not valid JSON at %s: want %s, not %s", d.place(), want, d.ahead()))
}

// ahead quotes the start of the unread text.
func (d *decoder) ahead() string {
	text, _, _ := bytes.Cut(d.buf[d.at:], []byte{'\n'})
	return fmt.Sprintf("%#.20q", text)
}

// nextPiece starts a new count towards maxValueBytes.
func (d *decoder) nextPiece() { d.start = d.offset + d.at }

// fill adds to the unread bytes, which may move, or fails.
func (d *decoder) fill() bool {
	if d.offset+len(d.buf)-d.start > maxValueBytes {
		d.fail(fmt.Errorf("one JSON value is over the limit of %d MiB", maxValueBytes>>20))
	}
	if d.err != nil {
		return false
	}
	done := d.at
	if d.retain {
		done = d.start - d.offset
	}
	if done > 0 {
		d.buf, d.at, d.offset = d.buf[:copy(d.buf, d.buf[done:])], d.at-done, d.offset+done
	}
	held := len(d.buf)
	if cap(d.buf)-held < readBytes {
		d.buf = slices.Grow(d.buf, min(held, maxValueBytes-held)+2*readBytes)
	}
	n, err := io.ReadAtLeast(d.in, d.buf[held:held+readBytes], 1)
	if d.buf = d.buf[:held+n]; errors.Is(err, io.EOF) {
		d.fail(errTruncated)
	} else if err != nil {
		d.fail(err)
	}
	return err == nil
}

// peek passes over white space and returns the next byte, or 0 after an error.
func (d *decoder) peek() byte {
	if d.at < len(d.buf) && d.buf[d.at] > ' ' {
		return d.buf[d.at]
	}
	return d.afterSpace()
}

func (d *decoder) afterSpace() byte {
	for d.at < len(d.buf) || d.fill() {
		switch c := d.buf[d.at]; c {
		case '\n':
			d.line, d.lineStart = d.line+1, d.offset+d.at+1
		case ' ', '\t', '\r':
		default:
			return c
		}
		d.at++
	}
	return 0
}

// take reads c if that comes next.
func (d *decoder) take(c byte) bool {
	found := d.peek() == c
	if found {
		d.at++
	}
	return found
}

// quoted reads a string, which is valid until the next call.
func (d *decoder) quoted() []byte {
	escaped := false
	for n := 1; ; n++ {
		for d.at+n >= len(d.buf) {
			if !d.fill() {
				return nil
			}
		}
		switch c := d.buf[d.at+n]; {
		case c == '\\':
			escaped = true
			n++
		case c < ' ':
			d.invalid("text that ends on its line and has no control character")
			return nil
		case c == '"':
			text := d.buf[d.at+1 : d.at+n]
			if escaped {
				var s string
				if json.Unmarshal(d.buf[d.at:d.at+n+1], &s) != nil {
					d.invalid(`text with \\ for each backslash`)
					return nil
				}
				text = []byte(s)
			}
			d.at += n + 1
			return text
		}
	}
}

// word returns the number, true, false or null that peek has found, and leaves
// it unread.
func (d *decoder) word() []byte {
	text := d.buf[d.at:]
	if n := numberLength(text); n > 0 && n < len(text) && (text[n] == ',' || text[n] == '}') {
		return text[:n] // the usual case, in one pass
	}
	n := 0
	for ; d.at+n < len(d.buf) || d.fill(); n++ {
		if c := d.buf[d.at+n]; c-'0' > 9 && c|0x20-'a' >= 26 && c != '.' && c != '-' && c != '+' {
			break
		}
	}
	if d.err != nil {
		return nil
	}
	w := d.buf[d.at : d.at+n]
	if (n == 0 || numberLength(w) < n) && string(w) != "null" && string(w) != "true" && string(w) != "false" {
		d.invalid("a value")
		return nil
	}
	return w
}

// numberLength returns how much of text is a number by JSON's grammar, which is
// narrower than strconv's.
func numberLength(text []byte) int {
	start := 0
	if len(text) > 0 && text[0] == '-' {
		start++
	}
	n := afterDigits(text, start)
	if n == start || text[start] == '0' && n > start+1 {
		return 0
	}
	if n+1 < len(text) && text[n] == '.' && text[n+1]-'0' <= 9 {
		n = afterDigits(text, n+1)
	}
	if exponent := n + 1; exponent < len(text) && text[n]|0x20 == 'e' {
		if text[exponent] == '+' || text[exponent] == '-' {
			exponent++
		}
		if end := afterDigits(text, exponent); end > exponent {
			n = end
		}
	}
	return n
}

func afterDigits(text []byte, i int) int {
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return i
}

// sequence reads the array or object whose bracket peek has found, and calls
// item for each of its parts.
func (d *decoder) sequence(closing byte, item func()) {
	if d.depth == maxDepth {
		d.fail(fmt.Errorf("the JSON is nested more than %d deep", maxDepth))
		return
	}
	d.at++
	d.depth++
	d.keys[d.depth] = d.keys[d.depth][:0]
	for more := !d.take(closing); more && d.err == nil; {
		item()
		if more = d.take(','); !more && !d.take(closing) && d.err == nil {
			d.invalid("a comma or " + string(closing))
		}
	}
	d.depth--
}

// members calls read, which must read or skip a value, for each key of an object.
func (d *decoder) members(read func(key []byte)) {
	if d.peek() != '{' {
		d.mismatch("an object")
		return
	}
	d.sequence('}', func() {
		if d.peek() != '"' {
			d.invalid("a key in double quotes")
			return
		}
		key := d.quoted()
		d.keys[d.depth] = append(d.keys[d.depth][:0], key[:min(len(key), nameBytes)]...)
		if !d.take(':') {
			d.invalid("a colon")
			return
		}
		read(d.keys[d.depth])
	})
}

// elements calls read for each element of an array, which errors call what.
func (d *decoder) elements(what string, read func()) {
	if d.peek() != '[' {
		d.mismatch("an array")
		return
	}
	i := 0
	d.sequence(']', func() {
		d.nextPiece()
		if read(); d.err != nil {
			d.within("%s %d", what, i)
		}
		i++
	})
}

// skip reads any value.
func (d *decoder) skip() {
	switch d.peek() {
	case '{':
		d.members(func([]byte) { d.skip() })
	case '[':
		d.sequence(']', d.skip)
	case '"':
		d.quoted()
	default:
		d.pass(d.word())
	}
}

// pass reads what word returned.
func (d *decoder) pass(word []byte) { d.at += len(word) }

// raw reads any value, and returns its text.
func (d *decoder) raw() json.RawMessage {
	d.peek()
	d.nextPiece()
	d.retain = true
	d.skip()
	if d.retain = false; d.err != nil {
		return nil
	}
	return bytes.Clone(d.buf[d.start-d.offset : d.at])
}

// mismatch reports that the next value is not of the kind wanted.
func (d *decoder) mismatch(want string) {
	var found string
	switch d.peek() {
	case '{':
		found = "an object"
	case '[':
		found = "an array"
	case '"':
		found = fmt.Sprintf("the text %.60q", d.quoted())
	default:
		found = fmt.Sprintf("%.60s", d.word())
	}
	if key := d.keys[d.depth]; len(key) > 0 {
		d.fail(fmt.Errorf("%.60q must be %s, not %s", key, want, found))
	}
	d.fail(fmt.Errorf("want %s, not %s", want, found))
}

// end checks that only white space is left.
func (d *decoder) end() {
	if d.err != nil {
		return
	}
	if d.peek(); d.err == nil {
		d.fail(fmt.Errorf("the JSON ends, but more follows at %s; several networks go in one array", d.place()))
	} else if errors.Is(d.err, errTruncated) {
		d.err = nil
	}
}
