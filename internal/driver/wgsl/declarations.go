package wgsl

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A token is a word, a number or an operator, with its offset in the source.
type token struct {
	text string
	at   int
}

func (t token) end() int { return t.at + len(t.text) }

var tokenPattern = regexp.MustCompile(`[\pL_][\pL\pN_]*|0[xX][[:xdigit:].]+(?:[pP][-+]?\d+)?\w?|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w*|&&|\|\||[=!]=|<<|->|\S`)

func tokenize(source string) []token {
	var tokens []token
	for _, at := range tokenPattern.FindAllStringIndex(source, -1) {
		tokens = append(tokens, token{source[at[0]:at[1]], at[0]})
	}
	return tokens
}

func isName(text string) bool {
	c, _ := utf8.DecodeRuneInString(text)
	return c == '_' || unicode.IsLetter(c)
}

// textAt returns the text of tokens[i], or "" if there is no such token.
func textAt(tokens []token, i int) string {
	if i < 0 || i >= len(tokens) {
		return ""
	}
	return tokens[i].text
}

func indexOf(tokens []token, texts ...string) int {
	return slices.IndexFunc(tokens, func(t token) bool { return slices.Contains(texts, t.text) })
}

func join(tokens []token) string {
	var b strings.Builder
	for _, t := range tokens {
		b.WriteString(t.text)
	}
	return b.String()
}

// A declaration is one function, type, constant, variable or directive at the top of a shader.
type declaration struct {
	tokens     []token // all of them, the attributes included
	attributes map[string][]token
	keyword    token
	name       string
	// space is a variable's address space and access mode, such as "storage,read". It is empty for a
	// texture or a sampler.
	space       string
	typ, value  []token // the tokens after the colon, and after the equals sign
	rest        []token // the tokens after the name
	isMalformed bool
}

var keywords = []string{"fn", "struct", "var", "const", "override", "alias", "const_assert", "enable", "requires", "diagnostic"}

// split cuts a shader's tokens into declarations. Whatever it does not understand becomes a malformed
// declaration, about which the compiler will complain.
func split(tokens []token) []*declaration {
	var all []*declaration
	for len(tokens) > 0 {
		d := &declaration{attributes: map[string][]token{}}
		i := 0
		for textAt(tokens, i) == "@" && i+2 < len(tokens) {
			name, start := tokens[i+1].text, i+2
			if i = start; tokens[i].text == "(" {
				i = min(closing(tokens, i)+1, len(tokens)-1)
			}
			d.attributes[name] = tokens[start:i]
		}
		d.keyword = tokens[i]
		end, complete := endOf(tokens, i)
		d.tokens, d.isMalformed = tokens[:end], !complete || !slices.Contains(keywords, d.keyword.text)
		d.readParts(tokens[i+1 : end])
		all, tokens = append(all, d), tokens[end:]
	}
	return all
}

// closing returns the index of the bracket that closes tokens[open], or len(tokens).
func closing(tokens []token, open int) int {
	depth := 0
	for i := open; i < len(tokens); i++ {
		switch tokens[i].text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return len(tokens)
}

// endOf returns the end of the declaration whose keyword is tokens[start].
func endOf(tokens []token, start int) (end int, complete bool) {
	for i := start; i < len(tokens); i++ {
		switch text := tokens[i].text; {
		case text == ";":
			return i + 1, true
		case text == "{":
			i = closing(tokens, i)
			return min(i+1, len(tokens)), i < len(tokens)
		case i > start && slices.Contains(keywords, text) && tokens[i-1].text != "@":
			return i, false
		}
	}
	return len(tokens), false
}

// readParts fills in d from the tokens that follow its keyword.
func (d *declaration) readParts(tokens []token) {
	if end := indexOf(tokens, ">"); d.keyword.text == "var" && textAt(tokens, 0) == "<" && end > 0 {
		d.space, tokens = strings.TrimSuffix(join(tokens[1:end]), ","), tokens[end+1:]
	}
	if !isName(textAt(tokens, 0)) || d.keyword.text == "const_assert" {
		return
	}
	d.name, d.rest = tokens[0].text, tokens[1:]
	if d.isMalformed || d.keyword.text == "fn" || d.keyword.text == "struct" {
		return
	}
	parts := d.rest[:len(d.rest)-1]
	if equals := indexOf(parts, "="); equals >= 0 {
		parts, d.value = parts[:equals], parts[equals+1:]
	}
	if textAt(parts, 0) == ":" {
		d.typ = parts[1:]
	}
}

// references returns the names that d uses and does not itself declare as parameters, members or local
// variables.
func (d *declaration) references() []string {
	var names, locals []string
	var scopes []int // for each open block, the number of locals before it
	pending, loop := "", -1
	for i, t := range d.tokens {
		before, after := textAt(d.tokens, i-1), textAt(d.tokens, i+1)
		switch {
		case t.text == "for":
			loop = len(locals) // The loop's variable ends with its body.
		case t.text == "{":
			if loop < 0 {
				loop = len(locals)
			}
			scopes, loop = append(scopes, loop), -1
		case t.text == "}" && len(scopes) > 0:
			locals, scopes = locals[:min(len(locals), scopes[len(scopes)-1])], scopes[:len(scopes)-1]
		case t.text == ";" && pending != "":
			locals, pending = append(locals, pending), ""
		case !isName(t.text) || before == "." || before == "@" || textAt(d.tokens, i-2) == "builtin":
		case before == "let" || before == "var" || before == "const":
			pending = t.text
		case after == ":" && d.keyword.text == "struct":
		case after == ":" && len(scopes) == 0:
			locals = append(locals, t.text)
		case !slices.Contains(locals, t.text):
			names = append(names, t.text)
		}
	}
	return names
}
