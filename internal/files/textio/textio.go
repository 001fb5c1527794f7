// Package textio opens text files as people have them: plain or gzipped, in
// UTF-8 or UTF-16, with any system's line endings. What it delivers has no
// byte-order mark and ends its lines with "\n".
package textio

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// MaxLine is the most bytes that Line accepts in one line.
const MaxLine = 16 << 20

const bufferSize = 128 << 10

var bom = []byte("\uFEFF")

// A File is decoded text. Read it by lines or as an io.Reader, not both. Its
// errors name the file.
type File struct {
	name   string
	src    io.Reader
	closer io.Closer
	note   string

	buf        []byte
	start, end int // buf[start:end] is unread
	line       int
	afterCR    bool  // the last byte from src was a carriage return
	err        error // what src ended with
}

// Open opens the file at path, or standard input if path is "-". The form is
// told from the content, never from the name. A workbook's sheet is read as
// tab-separated text; see SplitSheet and ReadSheet.
func Open(path string) (*File, error) { return open(path, nil) }

func open(path string, found func(path, sum string)) (*File, error) {
	if path == "-" {
		return NewReader(os.Stdin, "standard input")
	}
	file, sheet := SplitSheet(path)
	f, err := os.Open(file)
	if err != nil {
		return nil, named(path, err)
	}
	var in io.Reader = f
	if found != nil {
		in = hashing(f, func(sum string) { found(path, sum) })
	}
	text, err := newFile(in, path, sheet)
	if err == nil {
		err = NoteInput(path)
	}
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	text.closer = f
	return text, nil
}

// NewReader is Open for a stream, which errors call name.
func NewReader(r io.Reader, name string) (*File, error) { return newFile(r, name, "") }

func newFile(r io.Reader, name, sheet string) (*File, error) {
	f := &File{name: name, buf: make([]byte, bufferSize)}
	src, isZip, err := decode(r)
	if isZip {
		src, err = f.openSheet(src, sheet)
	}
	if err != nil {
		return nil, named(name, err)
	}
	f.src = src
	return f, nil
}

// ReadFile returns the whole text of a file, which may not exceed limit bytes.
func ReadFile(path string, limit int) ([]byte, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(text) > limit {
		return nil, fmt.Errorf("%s: larger than the limit of %s", f.name, byteCount(limit))
	}
	return ToUTF8(text), nil
}

// ToUTF8 returns text itself if it is valid UTF-8, and otherwise reads it as
// Windows-1252, which is what spreadsheets on Windows save by default.
func ToUTF8(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	out := make([]byte, 0, len(text)+len(text)/4)
	for _, b := range text {
		out = utf8.AppendRune(out, charmap.Windows1252.DecodeByte(b))
	}
	return out
}

// Name returns what errors call the file.
func (f *File) Name() string { return f.name }

// LineNumber returns the number, from 1, of the line that Line last returned.
func (f *File) LineNumber() int { return f.line }

// Start returns the first few kilobytes of a file that has not been read yet, or
// all of a shorter one. They are valid until the first read, which gives any error.
func (f *File) Start() []byte {
	const enough = 4 << 10
	for f.end < enough && f.err == nil {
		f.fill()
	}
	return f.buf[:min(f.end, enough)]
}

// Close releases the file. Nothing was written, so it cannot fail.
func (f *File) Close() {
	if f.closer != nil {
		_ = f.closer.Close()
	}
}

// Line returns the next line without its ending, or io.EOF. The bytes are valid
// until the next call, and have not been through ToUTF8. Any other error is an
// *Error.
func (f *File) Line() ([]byte, error) {
	for searched := 0; ; {
		unread := f.buf[f.start:f.end]
		n := bytes.IndexByte(unread[searched:], '\n')
		switch {
		case n >= 0 && searched+n <= MaxLine:
			n += searched
			f.start += n + 1
		case len(unread) > MaxLine:
			return nil, &Error{f.name, f.line + 1, fmt.Errorf("the line is longer than the limit of %s", byteCount(MaxLine))}
		case f.err == nil:
			searched = len(unread)
			f.fill()
			continue
		case !errors.Is(f.err, io.EOF):
			return nil, &Error{f.name, f.line + 1, f.err}
		case len(unread) == 0:
			return nil, io.EOF
		default:
			n, f.start = len(unread), f.end
		}
		f.line++
		// Files joined with cat have a mark wherever one of them began.
		return bytes.TrimPrefix(unread[:n:n], bom), nil
	}
}

// Read implements io.Reader. It applies no limit but that on compression.
func (f *File) Read(p []byte) (int, error) {
	for f.start == f.end {
		if errors.Is(f.err, io.EOF) {
			return 0, io.EOF
		} else if f.err != nil {
			return 0, named(f.name, f.err)
		}
		f.fill()
	}
	n := copy(p, f.buf[f.start:f.end])
	f.start += n
	return n, nil
}

// fill makes room and reads once from the source.
func (f *File) fill() {
	if f.start > 0 {
		f.start, f.end = 0, copy(f.buf, f.buf[f.start:f.end])
	}
	if f.end == len(f.buf) {
		grown := make([]byte, min(2*len(f.buf), MaxLine+bufferSize))
		copy(grown, f.buf)
		f.buf = grown
	}
	var n int
	n, f.err = f.src.Read(f.buf[f.end:])
	f.end += f.unifyEndings(f.buf[f.end : f.end+n])
}

// unifyEndings turns CRLF and lone CR into LF in place, and returns the new length.
func (f *File) unifyEndings(chunk []byte) int {
	n := 0
	for rest := chunk; len(rest) > 0; {
		if f.afterCR && rest[0] == '\n' {
			rest = rest[1:]
		}
		var before []byte
		before, rest, f.afterCR = bytes.Cut(rest, []byte{'\r'})
		if len(before) == len(chunk) {
			return len(chunk)
		}
		n += copy(chunk[n:], before)
		if f.afterCR {
			chunk[n] = '\n'
			n++
		}
	}
	return n
}

// An Error is a fault at a place in a file.
type Error struct {
	Name string
	Line int // 0 if the fault concerns the whole file
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.Name, e.Err)
	}
	return fmt.Sprintf("%s: line %d: %v", e.Name, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// named puts the file's name before err, once.
func named(name string, err error) error {
	if pe := (*fs.PathError)(nil); errors.As(err, &pe) {
		err = pe.Err
	}
	return &Error{Name: name, Err: err}
}

func byteCount(n int) string {
	if n > 0 && n%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d bytes", n)
}
