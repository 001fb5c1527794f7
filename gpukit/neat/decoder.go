package neat

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"strconv"
)

const (
	maxDepth = 64
	// maxValueBytes bounds what is held in memory at once: one node, one
	// connection, or one other field of a network.
	maxValueBytes = 32 << 20
)

var errTruncated = errors.New("the JSON ends too early; the file may be cut short")

// A decoder reads JSON piece by piece, so that a file is refused as soon as it
// passes a limit.
type decoder struct {
	json *json.Decoder
	in   *meter
}

func newDecoder(r io.Reader) *decoder {
	in := &meter{r: r}
	return &decoder{json.NewDecoder(in), in}
}

// A meter enforces the limits on the bytes that pass through it.
type meter struct {
	r                 io.Reader
	err               error
	pending, depth    int
	inString, escaped bool
}

func (m *meter) Read(p []byte) (int, error) {
	if m.pending > maxValueBytes {
		m.err = fmt.Errorf("one JSON value is over the limit of %d MiB", maxValueBytes>>20)
	}
	if m.err != nil {
		return 0, m.err
	}
	n, err := m.r.Read(p[:min(len(p), 1<<20)])
	m.pending += n
	for i, c := range p[:n] {
		switch {
		case m.escaped:
			m.escaped = false
		case c == '"':
			m.inString = !m.inString
		case m.inString:
			m.escaped = c == '\\'
		case c == ']' || c == '}':
			m.depth--
		case c == '[' || c == '{':
			if m.depth++; m.depth > maxDepth {
				m.err = fmt.Errorf("the JSON is nested more than %d deep", maxDepth)
				return i, m.err
			}
		}
	}
	return n, err
}

// explain rewords an error of encoding/json for the file's owner.
func (d *decoder) explain(err error) error {
	d.in.pending = 0
	if err == nil {
		return nil
	}
	var (
		syntax   *json.SyntaxError
		mismatch *json.UnmarshalTypeError
	)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errTruncated
	case errors.As(err, &syntax):
		return fmt.Errorf("not valid JSON after byte %d: %w", d.json.InputOffset(), err)
	case errors.As(err, &mismatch):
		want := map[reflect.Kind]string{
			reflect.Int: "a whole number", reflect.Float64: "a finite number", reflect.String: "text",
			reflect.Bool: "true or false", reflect.Slice: "an array", reflect.Struct: "an object",
		}[mismatch.Type.Kind()]
		if mismatch.Field != "" {
			return fmt.Errorf("%q must be %s, not %.60s", mismatch.Field, want, mismatch.Value)
		}
		return fmt.Errorf("want %s, not %.60s", want, mismatch.Value)
	}
	return err
}

func (d *decoder) token() (json.Token, error) {
	t, err := d.json.Token()
	return t, d.explain(err)
}

// value decodes the next value into v, or skips it if v is nil.
func (d *decoder) value(v any) error {
	if v == nil {
		v = new(json.RawMessage)
	}
	return d.explain(d.json.Decode(v))
}

func (d *decoder) open(bracket json.Delim, want string) error {
	t, err := d.token()
	if err == nil && t != bracket {
		return fmt.Errorf("want %s", want)
	}
	return err
}

// elements calls read for each element of an open array, then closes it.
func (d *decoder) elements(what string, read func() error) error {
	for i := 0; d.json.More(); i++ {
		if err := read(); err != nil {
			return fmt.Errorf("%s %d: %w", what, i, err)
		}
	}
	_, err := d.token()
	return err
}

// members calls read for each key of an open object, then closes it.
func (d *decoder) members(read func(key string) error) error {
	for {
		t, err := d.token()
		key, more := t.(string)
		if !more {
			return err
		}
		if err := read(key); err != nil {
			return err
		}
	}
}

func (d *decoder) end() error {
	offset := d.json.InputOffset()
	var syntax *json.SyntaxError
	switch _, err := d.json.Token(); {
	case errors.Is(err, io.EOF):
		return nil
	case err == nil, errors.As(err, &syntax), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the JSON ends at byte %d, but more follows; several networks go in one array", offset)
	default:
		return err
	}
}

// UnmarshalJSON implements json.Unmarshaler.
func (n *number) UnmarshalJSON(text []byte) (err error) {
	if *n = (number{present: true, null: string(text) == "null"}); n.null {
		return nil
	}
	if n.value, err = strconv.ParseFloat(string(text), 64); err != nil {
		return &json.UnmarshalTypeError{Value: string(text), Type: reflect.TypeFor[float64]()}
	}
	return nil
}

// A fieldReader checks the numbers of one object and keeps the first fault.
type fieldReader struct{ err error }

func (f *fieldReader) required(name string, n number) float64 {
	switch {
	case f.err != nil:
	case !n.present:
		f.err = fmt.Errorf("%q is missing", name)
	case n.null:
		f.err = fmt.Errorf("%q is null, which is how JSON saves NaN and infinity", name)
	}
	return n.value
}

// optional returns a factor that is 1 by default.
func (f *fieldReader) optional(name string, n number) float64 {
	if !n.present {
		return 1
	}
	return f.required(name, n)
}

func (f *fieldReader) index(name string, n number) int {
	x := f.required(name, n)
	if f.err == nil && (x != math.Trunc(x) || math.Abs(x) > math.MaxInt32) {
		f.err = fmt.Errorf("%q is %v, which is out of range or not a whole number", name, x)
	}
	return int(x)
}
