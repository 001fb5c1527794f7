package cudac

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A token is a word, a number, a literal, an operator or a whole preprocessor directive, as it stands in
// a file. The text for the compiler is made by printing the tokens again.
type token struct {
	space, text string // space is the white space and the comments before text
	file        string
	line        int
	dropped     bool // if set, only the line breaks are printed
}

func (t *token) isDirective() bool { return len(t.text) > 1 && t.text[0] == '#' && t.text != "##" }

func (t *token) place() string {
	if t.file == mainFile {
		return fmt.Sprintf("line %d", t.line)
	}
	return fmt.Sprintf("%s, line %d", t.file, t.line)
}

func (t *token) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", t.place(), fmt.Errorf(format, args...))
}

const (
	comment = `//(?:[^\n\\]|\\\r?\n|\\)*|/\*(?s:.*?)\*/`
	literal = `"(?:[^"\\\n]|\\(?s:.))*"|'(?:[^'\\\n]|\\.)*'`
)

var (
	blockOrLine = regexp.MustCompile(`^(?:` + comment + `)`)
	directive   = regexp.MustCompile(`^#(?:\\\r?\n|` + literal + `|` + comment + `|[^\n])*`)
	quoted      = regexp.MustCompile(`^(?:` + literal + `)`)
	rawString   = regexp.MustCompile(`^R"([^(\s]{0,16})\(`)
	number      = regexp.MustCompile(`^\.?\d(?:[eEpP][-+]|'\w|[\w.])*`)
	pairs       = []string{"::", "##", "&&", "||", "==", "!=", "<=", ">=", "<<", ">>", "->"}
)

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWord(text string) bool { return text != "" && isWordByte(text[0]) && !isDigit(text[0]) }

// tokenize splits the text of a file. If directives is set, a line that starts with # is one token.
func tokenize(file, text string, directives bool) []*token {
	var tokens []*token
	for line := 1; ; {
		space := text[:spaceLength(text)]
		if text = text[len(space):]; text == "" {
			return tokens
		}
		line += strings.Count(space, "\n")
		t := &token{space: space, file: file, line: line}
		if directives && text[0] == '#' && (tokens == nil || strings.Contains(space, "\n")) {
			t.text = directive.FindString(text)
		} else {
			t.text = text[:tokenLength(text)]
		}
		tokens, text = append(tokens, t), text[len(t.text):]
		line += strings.Count(t.text, "\n")
	}
}

func spaceLength(text string) (n int) {
	for n < len(text) {
		switch rest := text[n:]; {
		case rest[0] <= ' ' && rest[0] != 0, strings.HasPrefix(rest, "\\\n"), strings.HasPrefix(rest, "\\\r"):
			n++
		case rest[0] == '/' && blockOrLine.MatchString(rest):
			n += len(blockOrLine.FindString(rest))
		default:
			return n
		}
	}
	return n
}

func tokenLength(text string) (n int) {
	if strings.HasPrefix(text, `R"`) {
		if m := rawString.FindStringSubmatch(text); m != nil && strings.Contains(text, ")"+m[1]+`"`) {
			return strings.Index(text, ")"+m[1]+`"`) + len(m[1]) + 2
		}
	}
	switch c := text[0]; {
	case strings.HasPrefix(text, "..."):
		return 3
	case strings.HasPrefix(text, "/*"): // a comment that is never closed
		return len(text)
	case isDigit(c) || c == '.':
		n = len(number.FindString(text))
	case c == '"' || c == '\'':
		n = len(quoted.FindString(text))
	case isWordByte(c):
		for n < len(text) && isWordByte(text[n]) {
			n++
		}
	case len(text) > 1 && slices.Contains(pairs, text[:2]):
		n = 2
	}
	return max(n, 1)
}

func printTokens(tokens []*token) string {
	var b strings.Builder
	for _, t := range tokens {
		if t.dropped {
			b.WriteString(onlyLineBreaks(t.space + t.text))
		} else {
			b.WriteString(t.space + t.text)
		}
	}
	return b.String()
}

func onlyLineBreaks(text string) string { return strings.Repeat("\n", strings.Count(text, "\n")) }

// A lexeme is a token as the compiler sees it, after macros have been expanded.
type lexeme struct {
	text string
	// first and last are the indices of the tokens that it came from: one token, or a macro's whole call.
	first, last int
	expanding   *macroChain // the macros that made it, which must not be expanded again
}

// lexemes is a piece of expanded source.
type lexemes []lexeme

func lexemesOf(text string) (list lexemes) {
	for _, t := range tokenize("", text, false) {
		list = append(list, lexeme{text: t.text})
	}
	return list
}

// at returns the text of l[i], or "" if there is no such lexeme.
func (l lexemes) at(i int) string {
	if i < 0 || i >= len(l) {
		return ""
	}
	return l[i].text
}

func (l lexemes) index(texts ...string) int {
	return slices.IndexFunc(l, func(x lexeme) bool { return slices.Contains(texts, x.text) })
}

func (l lexemes) has(texts ...string) bool { return l.index(texts...) >= 0 }

func (l lexemes) texts() []string {
	texts := make([]string, len(l))
	for i, x := range l {
		texts[i] = x.text
	}
	return texts
}

// String joins the lexemes, with the usual spaces of a C declaration.
func (l lexemes) String() string {
	var b strings.Builder
	for i, x := range l {
		before := l.at(i - 1)
		afterWord := before != "" && isWordByte(before[0]) || before == ">"
		if before == "," || afterWord && (isWordByte(x.text[0]) || x.text == "*") || before == x.text && (before == "-" || before == "+") {
			b.WriteByte(' ')
		}
		b.WriteString(x.text)
	}
	return b.String()
}

// closing returns the index of the bracket that closes l[open], or len(l). An opening < is matched with
// a >, or with half of a >>.
func (l lexemes) closing(open int) int {
	depth, angles := 0, 0
	for i := open; i < len(l); i++ {
		switch text := l[i].text; {
		case text == "(" || text == "[" || text == "{":
			depth++
		case text == ")" || text == "]" || text == "}":
			depth--
		case depth > 0:
		case text == "<" && (i == open || isWord(l[i-1].text)):
			angles++
		case text == ">" || text == ">>":
			angles -= len(text)
		case text == ";":
			return len(l)
		}
		if depth < 0 {
			break
		} else if depth == 0 && angles <= 0 {
			return i
		}
	}
	return len(l)
}

// inside returns what lies between l[open] and the bracket that closes it, and the index after that bracket.
func (l lexemes) inside(open int) (inner lexemes, next int) {
	end := l.closing(open)
	inner = l[min(open+1, end):end]
	if l.at(end) == ">>" {
		inner = append(slices.Clone(inner), lexeme{text: ">"})
	}
	return inner, min(end+1, len(l))
}

// splitList cuts l at the commas that lie outside brackets. If templates is set, < after a word is a bracket.
func (l lexemes) splitList(templates bool) (items []lexemes) {
	start := 0
	for i := 0; i < len(l); i++ {
		switch text := l[i].text; {
		case text == ",":
			items, start = append(items, l[start:i]), i+1
		case text == "(" || text == "[" || text == "{" || text == "<" && templates && isWord(l.at(i-1)) && l.closing(i) < len(l):
			i = l.closing(i)
		}
	}
	if len(l) > 0 {
		items = append(items, l[start:])
	}
	return items
}
