package fuzztest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

type mutator struct{ *rand.Rand }

func newMutator() mutator { return mutator{rand.New(rand.NewPCG(1, 0x66757a7a))} }

// value returns a changed v, perhaps with parts of donor, which has its type.
func (m mutator) value(v, donor any) any {
	switch v := v.(type) {
	case string:
		return m.text(v, donor.(string))
	case []byte:
		return []byte(m.text(string(v), string(donor.([]byte))))
	case float64:
		return math.Float64frombits(math.Float64bits(v) ^ m.Uint64()>>m.IntN(64))
	case bool:
		return !v
	}
	panic(fmt.Sprintf("fuzztest cannot mutate a %T", v))
}

// Edits are of whole tokens, so that most mutants get past the first check of syntax.
var (
	token = regexp.MustCompile(`(?s)-?\d+(\.\d+)?|\w+|.`)

	numbers = strings.Fields("0 -1 1 2 0.5 1,5 255 65536 2147483647 -2147483648 4294967296 9223372036854775807 1e308 1e999 1e-320 NaN null")
	marks   = append(strings.Split("\n\r\t \"'\\,;:|#>@+-={}[]()\x00\xff", ""), "\r\n", "\ufeff", "é")
)

func (m mutator) pick(from []string) string { return from[m.IntN(len(from))] }

// stretch returns the ends of a few neighbouring tokens.
func (m mutator) stretch(tokens []string) (from, to int) {
	from = m.IntN(len(tokens))
	return from, min(len(tokens), from+1+m.IntN(1<<m.IntN(5)))
}

// split ends with an empty token, so that there is always one to edit.
func split(text string) []string { return append(token.FindAllString(text, -1), "") }

func (m mutator) text(text, donor string) string {
	for range 1 + m.IntN(3) {
		tokens := split(text)
		from, to := m.stretch(tokens)
		switch m.IntN(9) {
		case 0:
			tokens = slices.Delete(tokens, from, to)
		case 1:
			tokens = slices.Insert(tokens, to, slices.Repeat(tokens[from:to], 1+m.IntN(3))...)
		case 2:
			tokens = tokens[:from]
		case 3:
			tokens = slices.Insert(tokens, from, m.pick(marks))
		case 4:
			other := split(donor)
			first, last := m.stretch(other)
			tokens = slices.Replace(tokens, from, to, other[first:last]...)
		case 5:
			if b := []byte(tokens[from]); len(b) > 0 {
				b[m.IntN(len(b))] ^= 1 << m.IntN(8)
				tokens[from] = string(b)
			}
		case 6:
			tokens[from] = m.pick(tokens)
		default:
			if i := slices.IndexFunc(tokens[from:], func(t string) bool { return strings.ContainsAny(t, "0123456789") }); i >= 0 {
				from += i
			}
			tokens[from] = m.pick(numbers)
		}
		text = strings.Join(tokens, "")
	}
	return text
}
