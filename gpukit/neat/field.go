package neat

import (
	"fmt"
	"math"
	"strconv"
)

// A number tells a missing field from null, which JSON makes of NaN and
// infinity. Those two values are therefore free to stand for them.
type number float64

var (
	missing = number(math.NaN())
	null    = number(math.Inf(1))
)

func (n number) isMissing() bool { return math.IsNaN(float64(n)) }

// given reports whether n is neither missing nor null.
func (n number) given() bool { return finite(float64(n)) }

func (n number) pointer() *float64 {
	if !n.given() {
		return nil
	}
	return new(float64(n))
}

// takeNull reads null if that comes next.
func (d *decoder) takeNull() bool {
	if d.peek() != 'n' {
		return false
	}
	d.pass(d.word())
	return true
}

func (d *decoder) number() number {
	return d.numberThat("a finite number", func(float64) bool { return true })
}

func (d *decoder) whole() number {
	return d.numberThat("a whole number", func(x float64) bool { return x == math.Trunc(x) && math.Abs(x) <= 1<<53 })
}

func (d *decoder) numberThat(want string, valid func(float64) bool) number {
	if c := d.peek(); c == '-' || c-'0' <= 9 {
		if n, ok := d.position(); ok {
			return n
		}
		w := d.word()
		if x, err := strconv.ParseFloat(string(w), 64); err == nil && valid(x) {
			d.pass(w)
			return number(x)
		}
	} else if d.takeNull() {
		return null
	}
	d.mismatch(want)
	return missing
}

// position is a short cut for the commonest number: a few digits and a comma.
func (d *decoder) position() (_ number, ok bool) {
	text, n := d.buf[d.at:min(len(d.buf), d.at+9)], 0
	for i, c := range text {
		if c == ',' && (i == 1 || text[0] != '0') {
			d.at += i
			return number(n), true
		} else if c-'0' > 9 {
			break
		}
		n = 10*n + int(c-'0')
	}
	return 0, false
}

// is reads true, false or null, and reports whether it was value.
func (d *decoder) is(value bool) bool {
	c := d.peek()
	if c != 't' && c != 'f' && c != 'n' {
		d.mismatch("true or false")
	}
	d.pass(d.word())
	return c != 'n' && (c == 't') == value
}

// name reads text, or null as "". Equal names share their memory.
func (d *decoder) name() string {
	if d.peek() != '"' {
		if !d.takeNull() {
			d.mismatch("text")
		}
		return ""
	}
	text := d.quoted()
	text = text[:min(len(text), nameBytes)]
	name, known := d.names[string(text)]
	if !known {
		const mostShared = 1024
		if name = string(text); len(d.names) < mostShared {
			d.names[name] = name
		}
	}
	return name
}

// A fieldReader checks the numbers of one object and keeps the first fault.
type fieldReader struct{ err error }

func (f *fieldReader) required(name string, n number) float64 {
	switch {
	case f.err != nil:
	case n.isMissing():
		f.err = fmt.Errorf("%q is missing", name)
	case n == null:
		f.err = fmt.Errorf("%q is null, which is how JSON saves NaN and infinity", name)
	}
	return float64(n)
}

// optional returns a factor that is 1 by default.
func (f *fieldReader) optional(name string, n number) float64 {
	if n.isMissing() {
		return 1
	}
	return f.required(name, n)
}

func (f *fieldReader) index(name string, n number) int32 {
	x := f.required(name, n)
	if f.err == nil && (x != math.Trunc(x) || math.Abs(x) > math.MaxInt32) {
		f.err = fmt.Errorf("%q is %v, which is out of range or not a whole number", name, x)
	}
	return int32(x)
}
