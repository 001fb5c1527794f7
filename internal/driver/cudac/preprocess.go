package cudac

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/driver/datatype"
)

// A preprocessor reads a source as the compiler will, to find out what it declares. It copies the
// user's headers into the source, but leaves conditions and macros in place for the compiler.
type preprocessor struct {
	tokens  []*token // of all the files, in the order of printing
	lexemes lexemes  // the expanded text, without what #if certainly leaves out

	macros   map[string]*macro
	fixed    map[string]bool // the macros that the caller has defined, and that the source may not change
	expanded int
	// uncertainWords holds the words of the macros whose definition depends on the card.
	uncertainWords []string
	branches       []branch
	headers        headers
}

// A truth is the outcome of a condition. It is maybe if it depends on the card or on the compiler.
type truth int

const (
	no truth = iota
	maybe
	yes
)

// A branch is an open #if.
type branch struct {
	current truth // whether this branch is compiled, given that the #if is reached
	earlier truth // whether an earlier branch was compiled
	start   int   // the number of lexemes before the branch
}

func (p *preprocessor) compiled() truth {
	all := yes
	for _, b := range p.branches {
		all = min(all, b.current)
	}
	return all
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// read appends a file's tokens.
func (p *preprocessor) read(file, text string) error {
	tokens := tokenize(file, lineBreaks.Replace(strings.TrimPrefix(text, "\uFEFF")), true)
	var run lexemes // the text since the last directive
	for i, t := range tokens {
		p.tokens = append(p.tokens, t)
		if !t.isDirective() && p.compiled() != no {
			run = append(run, lexeme{text: t.text, first: len(p.tokens) - 1, last: len(p.tokens) - 1})
		}
		if t.isDirective() || i == len(tokens)-1 {
			p.lexemes, run = append(p.lexemes, p.expand(run)...), nil
		}
		if p.expanded > maxExpansion {
			return t.errorf("%w", errExpansion)
		}
		if t.isDirective() {
			if err := p.obey(t, tokens[i+1:]); err != nil {
				return err
			}
		}
	}
	return nil
}

// emit appends a line that is meant only for the compiler.
func (p *preprocessor) emit(line string) {
	p.tokens = append(p.tokens, &token{space: "\n", text: line + "\n", file: mainFile})
}

// obey carries out the directive t, which is followed by the tokens rest.
func (p *preprocessor) obey(t *token, rest []*token) error {
	words := tokenize(t.file, t.text[1:], false)
	if len(words) == 0 {
		return nil
	}
	name, operands := words[0].text, lexemes{}
	for _, w := range words[1:] {
		operands = append(operands, lexeme{text: w.text})
	}
	switch {
	case name == "if" || name == "ifdef" || name == "ifndef":
		p.branches = append(p.branches, branch{p.decide(name, operands, rest), no, len(p.lexemes)})
	case (name == "elif" || name == "else") && len(p.branches) > 0:
		b := &p.branches[len(p.branches)-1]
		if !isBalanced(p.lexemes[b.start:]) {
			b.current = yes // Each branch opens the same bracket, so only one of them can be read.
		}
		b.earlier = max(b.earlier, b.current)
		b.current, b.start = min(yes-b.earlier, p.decide(name, operands, rest)), len(p.lexemes)
	case name == "endif" && len(p.branches) > 0:
		p.branches = p.branches[:len(p.branches)-1]
	case p.compiled() == no:
	case (name == "define" || name == "undef") && p.fixed[operands.at(0)]:
		t.dropped = true
	case name == "define" && len(words) > 1:
		m := parseMacro(words[2:])
		if m.uncertain = p.compiled() == maybe; m.uncertain {
			p.uncertainWords = append(p.uncertainWords, m.body.texts()...)
		}
		p.macros[words[1].text] = m
	case name == "undef":
		delete(p.macros, operands.at(0))
	case name == "pragma" && operands.at(0) == "once":
		t.dropped, p.headers.once[t.file] = true, true
	case name == "include":
		if isWord(operands.at(0)) {
			operands = p.expand(operands)
		}
		return p.include(t, strings.Join(operands.texts(), ""))
	}
	return nil
}

func isBalanced(l lexemes) bool {
	depth := 0
	for _, x := range l {
		depth += strings.Count("({", x.text) - strings.Count(")}", x.text)
	}
	return depth == 0
}

// compilerMacro matches the macros that the compiler or the toolkit's headers may define, their include
// guards among them.
var compilerMacro = regexp.MustCompile(`^(__CU|__NV|_CG_|_CCCL|__has_|__cpp_)|VERSION$|^__\w+_H(PP)?__$`)

// decide evaluates the condition of the directive with the given name.
func (p *preprocessor) decide(name string, condition lexemes, rest []*token) truth {
	switch name {
	case "else":
		return yes
	case "ifdef":
		condition = slices.Concat(lexemesOf("defined"), condition)
	case "ifndef":
		isGuard := len(rest) > 0 && rest[0].isDirective() && lexemesOf(rest[0].text).at(2) == condition.at(0)
		if isGuard && p.macros[condition.at(0)] == nil {
			return yes
		}
		condition = slices.Concat(lexemesOf("!defined"), condition)
	}
	var plain lexemes
	for i := 0; i < len(condition); i++ {
		x := condition[i]
		if m := p.macros[x.text]; m != nil && m.uncertain {
			return maybe
		}
		if x.text == "defined" {
			operand := condition.at(i + 1)
			if i++; operand == "(" {
				operand, i = condition.at(i+1), i+2
			}
			m := p.macros[operand]
			if m == nil && compilerMacro.MatchString(operand) && operand != "__CUDA_ARCH__" || m != nil && m.uncertain {
				return maybe
			}
			if x.text = "0"; m != nil || operand == "__CUDA_ARCH__" {
				x.text = "1"
			}
		}
		plain = append(plain, x)
	}
	value, ok := datatype.Evaluate(p.expand(plain).texts(), func(word string) (int64, bool) {
		return 0, isWord(word) && !compilerMacro.MatchString(word)
	})
	switch {
	case !ok:
		return maybe
	case value != 0:
		return yes
	}
	return no
}
