package cudac

import (
	_ "embed"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/gpukit-go/gpukit/kernels"
)

//go:embed printf.cuh
var printfHeader string

// The log of a kernel that prints has LogWords words, as many as CUDA's own. The first LogHeader of them
// come before the records; see printf.cuh.
const LogHeader, LogWords = 3, 1 << 18

// addLogParameter makes the log the first parameter of the named kernel, in each of its declarations.
func (u *unit) addLogParameter(name string) error {
	for _, d := range u.named[name] {
		if !d.isKernel() {
			continue
		}
		open, body := d.head[d.open], d.head[d.body]
		if open.expanding != nil || d.body > 0 && body.expanding != nil {
			return u.tokenOf(d).errorf("a kernel that a macro declares cannot call printf")
		}
		u.tokens[open.first].text += "unsigned *gpukit_log_words"
		if declared, _ := d.head.inside(d.open); declared.String() == "void" {
			u.tokens[declared[0].first].dropped = true
		} else if len(declared) > 0 {
			u.tokens[open.first].text += ", "
		}
		if d.body > 0 {
			u.tokens[body.first].text += " gpukit_log_pointer = gpukit_log_words;"
		}
	}
	return nil
}

// A logged value is an argument of printf. Its tag is 'i', 'f' or 's'.
type logged struct {
	tag  uint32
	bits uint64
	text string
}

// FormatLog returns the text of the records in a log that started as zeros. It stops at a record that a
// stray write of the kernel's has damaged.
func FormatLog(records []uint32) string {
	var out strings.Builder
	for len(records) > 0 && records[0] > 1 && uint64(records[0]) <= uint64(len(records)) {
		var values []logged
		for words := records[1:records[0]]; len(words) >= 2; {
			v, n := logged{tag: words[0]}, 3
			if v.tag == 's' {
				n = 2 + int(words[1]&0xffff+3)/4
			}
			if n > len(words) {
				return out.String()
			}
			if v.tag == 's' {
				v.text = string(kernels.Bytes(words[2:n])[:words[1]&0xffff])
			} else {
				v.bits = uint64(words[1]) | uint64(words[2])<<32
			}
			values, words = append(values, v), words[n:]
		}
		if len(values) > 0 {
			out.WriteString(sprintf(values[0].text, values[1:]))
		}
		records = records[records[0]:]
	}
	return out.String()
}

var conversion = regexp.MustCompile(`%([-+ #0]*)(\*|\d*)(?:(\.)(\*|\d*))?(hh|h|ll|l|z|t|j|L)?([diuoxXcspfFeEgGaA%])`)

// maxWidth limits the width and the precision of one conversion.
const maxWidth = 1000

// sprintf formats values as C's function does.
func sprintf(format string, values []logged) string {
	next := func() (v logged) {
		if len(values) > 0 {
			v, values = values[0], values[1:]
		}
		return v
	}
	count := func(text string) int {
		n, _ := strconv.Atoi(text)
		if text == "*" {
			n = int(int32(next().bits))
		}
		return max(-maxWidth, min(n, maxWidth))
	}
	return conversion.ReplaceAllStringFunc(format, func(text string) string {
		m := conversion.FindStringSubmatch(text)
		if m[6] == "%" {
			return "%"
		}
		c := specification{flags: m[1], width: count(m[2]), precision: -1, length: m[5], verb: m[6][0]}
		if m[3] != "" {
			c.precision = count(m[4])
		}
		return c.format(next())
	})
}

// A specification is one conversion in a format, such as %-8.3lf. A negative precision means none.
type specification struct {
	flags, length    string
	width, precision int
	verb             byte
}

// apply formats value with one of Go's verbs, and without the flags that are listed in ignored.
func (c specification) apply(verb byte, ignored string, value any) string {
	format := "%" + strings.Map(func(flag rune) rune {
		if strings.ContainsRune(ignored, flag) {
			return -1
		}
		return flag
	}, c.flags) + "*"
	if c.precision >= 0 {
		format += "." + strconv.Itoa(c.precision)
	}
	return fmt.Sprintf(format+string(verb), c.width, value)
}

func (c specification) word(text string) string {
	c.precision = -1
	return c.apply('s', "0#+", text)
}

func (c specification) format(v logged) string {
	wanted := uint32('i')
	if strings.IndexByte("fFeEgGaA", c.verb) >= 0 {
		wanted = 'f'
	} else if c.verb == 's' {
		wanted = 's'
	}
	unused := map[string]int{"hh": 56, "h": 48, "": 32}[c.length]
	switch {
	case v.tag != wanted: // C would print garbage.
		return fmt.Sprintf("%%!%c(%s)", c.verb, map[uint32]string{0: "missing", 'i': "integer", 'f': "float", 's': "string"}[v.tag])
	case wanted == 'f':
		return c.formatFloat(math.Float64frombits(v.bits))
	case wanted == 's':
		return c.apply('s', "0#+", v.text)
	case c.verb == 'c':
		return c.word(string([]byte{byte(v.bits)}))
	case c.verb == 'p':
		return c.word(fmt.Sprintf("%#x", v.bits))
	case c.verb == 'd' || c.verb == 'i':
		return c.apply('d', "#", int64(v.bits<<unused)>>unused)
	case c.verb == 'u':
		c.verb = 'd'
	case strings.Contains(c.flags, "#") && v.bits == 0:
		c.flags = strings.ReplaceAll(c.flags, "#", "")
	case strings.Contains(c.flags, "#") && strings.Contains(c.flags, "0") && !strings.Contains(c.flags, "-") && c.verb != 'o' && c.precision < 0:
		c.width = max(0, c.width-2) // Go does not count the 0x.
	}
	return c.apply(c.verb, "+ ", v.bits<<unused>>unused)
}

var paddedExponent = regexp.MustCompile(`([pP][-+])0(\d)`)

func (c specification) formatFloat(x float64) string {
	switch isHexadecimal := c.verb|0x20 == 'a'; {
	case math.IsNaN(x) || math.IsInf(x, 0):
		text := strings.ToLower(strconv.FormatFloat(x, 'g', -1, 64))
		if !strings.Contains(c.flags, "+") {
			text = strings.TrimPrefix(text, "+")
		}
		if c.verb < 'a' {
			text = strings.ToUpper(text)
		}
		return c.word(text)
	case isHexadecimal:
		bare := specification{flags: c.flags, precision: c.precision}
		return c.word(paddedExponent.ReplaceAllString(bare.apply(c.verb+'x'-'a', "#", x), "$1$2"))
	case c.precision < 0:
		c.precision = 6
	}
	return c.apply(c.verb, "", x)
}
