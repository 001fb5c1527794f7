package wgsl

import (
	"regexp"
	"strings"

	"github.com/gpukit-go/gpukit/internal/driver/datatype"
)

var (
	word = regexp.MustCompile(`\.?\s*[\pL\pN_]+`)
	// move matches a statement that only copies a value into an array element, such as a[i] = b[j].
	move      = regexp.MustCompile(`^\s*\w+\[.*\]\s*=\s*\w+(\[[^\[\]]*(\[[^\[\]]*\][^\[\]]*)*\])*\s*$`)
	selection = regexp.MustCompile(`([\pL\pN_]+)\s*\.`)
	length    = regexp.MustCompile(`arrayLength\s*\(\s*&\s*\w+`)
	bitcast   = regexp.MustCompile(`bitcast\s*<[^()]*>\s*\(((?:[^();]|\([^()]*\))*)`)
)

// mentions counts each word of text. The name of a struct member is counted with its leading dot.
func mentions(text string) map[string]int {
	counts := map[string]int{}
	for _, w := range word.FindAllString(text, -1) {
		counts[strings.Join(strings.Fields(w), "")]++
	}
	return counts
}

// findUses records how the code uses each variable (see Number.Read, Number.Recast and
// Variable.AsBits). It matches words and ignores scopes, which is enough to tell unused padding and
// deliberate bit casts from type mistakes.
func (s *Shader) findUses() {
	var recast, moved strings.Builder
	for _, m := range bitcast.FindAllStringSubmatch(s.Source, -1) {
		recast.WriteString(m[1] + ";")
	}
	for statement := range strings.FieldsFuncSeq(s.Source, func(c rune) bool { return c == ';' || c == '{' || c == '}' }) {
		if !move.MatchString(statement) {
			statement = strings.Join(length.FindAllString(statement, -1), ";")
		}
		moved.WriteString(statement + ";")
	}
	all, inBitcast, inMoves := mentions(s.Source), mentions(recast.String()), mentions(moved.String())
	usesByMember := map[string]int{}
	for _, m := range selection.FindAllStringSubmatch(s.Source, -1) {
		usesByMember[m[1]]++
	}
	for at, v := range s.Variables {
		uses := all[v.Name] - 1 // the declaration is not a use
		v.AsBits = len(inBitcast) > 0 || uses <= inMoves[v.Name]
		for i, n := range v.Numbers {
			spelling := v.Name
			if n.Member != "" {
				spelling = "." + n.Member
			}
			v.Numbers[i].Read = uses > 0 && all[spelling] > 0
			v.Numbers[i].Recast = inBitcast[spelling] > 0
		}
		if all[v.Name]-1 <= usesByMember[v.Name] {
			markUnused(v.Type, all)
		}
		s.Variables[at] = v
	}
}

// markUnused marks the members of a struct that the code never selects. It must not be called for a
// variable that is copied whole.
func markUnused(t *datatype.Type, mentioned map[string]int) {
	for i := 0; t != nil && i < len(t.Fields); i++ {
		t.Fields[i].Unused = mentioned["."+t.Fields[i].Name] == 0
	}
}
