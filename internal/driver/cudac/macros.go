package cudac

import (
	"errors"
	"slices"
	"strconv"
)

// A macro is what a #define declares.
type macro struct {
	parameters []string // nil unless it is called like a function
	variadic   bool
	body       lexemes
	// uncertain is set if it was defined under a condition that only the compiler can decide.
	uncertain bool
}

type macroChain struct {
	name  string
	outer *macroChain
}

func (c *macroChain) contains(name string) bool {
	return c != nil && (c.name == name || c.outer.contains(name))
}

// parseMacro reads the tokens that follow the name in a #define.
func parseMacro(tokens []*token) *macro {
	m := &macro{}
	for _, t := range tokens {
		m.body = append(m.body, lexeme{text: t.text})
	}
	if len(tokens) == 0 || tokens[0].text != "(" || tokens[0].space != "" {
		return m
	}
	list, next := m.body.inside(0)
	m.parameters, m.body = []string{}, m.body[next:]
	for _, p := range list.splitList(false) {
		name := p.at(0)
		if m.variadic = p.has("..."); name == "..." {
			name = "__VA_ARGS__"
		}
		m.parameters = append(m.parameters, name)
	}
	return m
}

// maxExpansion limits the lexemes that macros may make, since a few lines can define billions.
const maxExpansion = 1 << 20

var errExpansion = errors.New("the macros expand to more than a million tokens")

// expand replaces the macros in input. It stops early if p.expanded passes maxExpansion.
func (p *preprocessor) expand(input lexemes) (output lexemes) {
	pending := slices.Clone(input)
	slices.Reverse(pending) // so that a macro's text can be pushed back
	for len(pending) > 0 && p.expanded <= maxExpansion {
		x := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		m := p.macros[x.text]
		var call lexemes
		if m != nil && m.parameters != nil {
			call = leadingCall(pending)
		}
		if m == nil || x.expanding.contains(x.text) || m.parameters != nil && call == nil {
			output = append(output, x)
			continue
		}
		var arguments []lexemes
		if call != nil {
			pending, x.last = pending[:len(pending)-len(call)], call[len(call)-1].last
			arguments = macroArguments(call[1:len(call)-1], m)
		}
		p.expanded += 1 + len(call)
		chain := &macroChain{x.text, x.expanding}
		for _, y := range slices.Backward(p.substitute(m, arguments)) {
			pending = append(pending, lexeme{y.text, x.first, x.last, chain})
			p.expanded++
		}
	}
	return output
}

// leadingCall returns the bracketed list with which a reversed text starts, or nil.
func leadingCall(reversed lexemes) (call lexemes) {
	depth := 0
	for _, x := range slices.Backward(reversed) {
		switch x.text {
		case "(":
			depth++
		case ")":
			depth--
		}
		if call = append(call, x); depth <= 0 {
			break
		}
	}
	if depth != 0 || len(call) < 2 {
		return nil
	}
	return call
}

func macroArguments(list lexemes, m *macro) []lexemes {
	arguments := make([]lexemes, len(m.parameters)+1)
	depth, n := 0, 0
	for _, x := range list {
		switch {
		case x.text == "(":
			depth++
		case x.text == ")":
			depth--
		case x.text == "," && depth == 0 && n < len(m.parameters) && (!m.variadic || n < len(m.parameters)-1):
			n++
			continue
		}
		arguments[n] = append(arguments[n], x)
	}
	return arguments
}

// substitute returns the body of m with its arguments, after the operators # and ## have been applied.
func (p *preprocessor) substitute(m *macro, arguments []lexemes) (text lexemes) {
	canPaste := false
	for i, x := range m.body {
		before, piece := m.body.at(i-1), lexemes{x}
		if n := slices.Index(m.parameters, x.text); n >= 0 && before == "#" {
			piece = lexemes{{text: strconv.Quote(arguments[n].String())}}
		} else if n >= 0 && (before == "##" || m.body.at(i+1) == "##") {
			piece = arguments[n]
		} else if n >= 0 {
			piece = p.expand(arguments[n])
		} else if x.text == "#" || x.text == "##" {
			continue
		}
		if before == "##" && canPaste && len(piece) > 0 && text[len(text)-1].text != "," {
			text[len(text)-1].text += piece[0].text
			piece = piece[1:]
		}
		canPaste = len(piece) > 0 || before == "##" && canPaste
		text = append(text, piece...)
	}
	return text
}
