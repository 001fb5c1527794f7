package wgsl

import (
	"cmp"
	"go/constant"
	"maps"
	"slices"
	"strings"
)

// Our version of wgpu predates parts of WGSL that shaders written for browsers use all the time. Above
// all, it takes an integer without a suffix for an i32 nearly everywhere, and so refuses i += 1 if i is a
// u32. downlevel spells out the conversions that the standard makes implicitly.
//
// That needs only a simple kind of type inference. A vector, a matrix, an array, an atomic and a pointer
// are all represented by their element, so a type is the name of a scalar or of a struct. Where a type is
// unknown, nothing is changed.

// These are the types of numbers without a suffix.
const abstractInt, abstractFloat = "abstract int", "abstract float"

// A symbol is a variable, a constant or a parameter.
type symbol struct {
	typ     string
	keyword token
	isConst bool
	value   constant.Value // of a const that is a number
	// isTable is set for a const or a let that holds an array or a matrix; see makeIndexable.
	isTable bool
	global  string // the name, if it is declared at the top of the source
}

// An edit replaces the source from start to end. Most edits only insert.
type edit struct {
	start, end int
	text       string
}

type downleveler struct {
	source    string
	effectsOf map[string]*effects // for each function
	named     map[string]*declaration
	globals   map[*declaration]*symbol
	edits     []edit
	// keywords holds the replacement for the keyword of each declaration that changes its kind.
	keywords map[token]string
}

// downlevel returns source, which has no comments, in the WGSL that our wgpu accepts. It also gives every
// override its type. No text moves to another line. refused holds an error for each function that cannot
// be run.
func downlevel(source string) (_ string, refused map[string]error) {
	declarations := split(tokenize(source))
	w := &downleveler{
		source: source, effectsOf: map[string]*effects{}, named: map[string]*declaration{},
		globals: map[*declaration]*symbol{}, keywords: map[token]string{},
	}
	for _, d := range declarations {
		if d.isMalformed {
			return source, nil
		}
		w.named[d.name] = d
	}
	for _, d := range declarations {
		switch r := (&reader{downleveler: w, tokens: d.rest}); d.keyword.text {
		case "fn":
			if len(d.rest) > 0 {
				r.function(d)
			}
		case "struct", "alias":
			r.arrayLengths(d.rest)
		default:
			w.global(d)
		}
	}
	for keyword, text := range w.keywords {
		w.edits = append(w.edits, edit{keyword.at, keyword.end(), text})
	}
	slices.SortStableFunc(w.edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out strings.Builder
	done := 0
	for _, e := range w.edits {
		out.WriteString(source[done:max(done, e.start)] + e.text)
		done = max(done, e.end)
	}
	return out.String() + source[done:], w.refusals()
}

// replace puts text in place of the source from start to end, and of any earlier edits there.
func (w *downleveler) replace(start, end int, text string) {
	w.edits = slices.DeleteFunc(w.edits, func(e edit) bool { return start <= e.start && e.end <= end })
	w.edits = append(w.edits, edit{start, end, text + onlyLineBreaks(w.source[start:end])})
}

// wrap puts the text from start to end in brackets, after prefix. A later call encloses the earlier ones.
func (w *downleveler) wrap(prefix string, start, end int) {
	w.edits = append(slices.Insert(w.edits, 0, edit{start, start, prefix + "("}), edit{end, end, ")"})
}

// global returns the symbol of a declaration at the top of the source, and reads it if it is the first time.
func (w *downleveler) global(d *declaration) *symbol {
	if w.globals[d] == nil {
		w.globals[d] = &symbol{} // in case it refers to itself
		r := &reader{downleveler: w, tokens: d.rest}
		w.globals[d] = r.variable(d.keyword)
		w.globals[d].global = d.name
		// Our wgpu does not infer the type of a global variable either. One that has a single token is a scalar.
		isScalar := d.keyword.text == "override" || d.keyword.text == "var" && len(d.value) == 1 && w.named[d.value[0].text] == nil
		if isScalar && d.typ == nil && d.value != nil && GoTypes[w.globals[d].typ] != "" {
			w.edits = append(w.edits, edit{d.rest[0].at, d.rest[0].at, ": " + w.globals[d].typ + " "})
		}
	}
	return w.globals[d]
}

// typeOf returns the scalar or the struct that a type is made of, or "".
func (w *downleveler) typeOf(tokens []token) string {
	for range maxDepth {
		i := slices.IndexFunc(tokens, func(t token) bool {
			return GoTypes[t.text] != "" || w.named[t.text] != nil || vectorType.MatchString(t.text)
		})
		if i < 0 {
			break
		}
		switch name, d := tokens[i].text, w.named[tokens[i].text]; {
		case d != nil && d.keyword.text == "alias":
			tokens = d.value
		case d != nil && d.keyword.text != "struct":
			tokens = tokens[i+1:]
		case d == nil && GoTypes[name] == "":
			return name[len(name)-1:] + "32"
		default:
			return name
		}
	}
	return ""
}

// A typedName is a parameter of a function or a member of a struct.
type typedName struct{ name, typ string }

// typedNames returns the parameters of a function or the members of a struct.
func (w *downleveler) typedNames(d *declaration) (list []typedName) {
	tokens := d.rest[:min(closing(d.rest, 0), len(d.rest))]
	for i, t := range tokens {
		if t.text == ":" && i > 0 {
			next := indexOf(tokens[i+1:], ":")
			if next < 1 {
				next = len(tokens) - i
			}
			list = append(list, typedName{tokens[i-1].text, w.typeOf(tokens[i+1 : i+next])})
		}
	}
	return list
}

func (w *downleveler) resultOf(function *declaration) string {
	arrow, brace := indexOf(function.rest, "->"), indexOf(function.rest, "{")
	if arrow < 0 || brace < arrow {
		return ""
	}
	return w.typeOf(function.rest[arrow:brace])
}

// A reader walks through the tokens of one declaration.
type reader struct {
	*downleveler
	tokens []token
	next   int
	block  block
	copied []string // the global tables that the function copies
	effects
}

// A block is what is in scope between two braces.
type block struct {
	locals   map[string]*symbol
	selector string // the type of the innermost switch
}

func (r *reader) peek(ahead int) string { return textAt(r.tokens, r.next+ahead) }

func (r *reader) accept(text string) bool {
	if r.peek(0) != text {
		return false
	}
	r.next++
	return true
}

// arrayLengths puts brackets round each length of an array in tokens that is more than a name or a number.
func (r *reader) arrayLengths(tokens []token) {
	for i, t := range tokens {
		if t.text != "array" || textAt(tokens, i+1) != "<" {
			continue
		}
		comma, end := templateList(tokens, i+1)
		if comma == 0 || end == len(tokens) || end == comma+1 {
			continue
		}
		length := &reader{downleveler: r.downleveler, tokens: tokens[comma+1 : end], block: r.block}
		if e := length.expression(0); end-comma > 2 {
			r.convert(e, "i32")
			r.wrap("", e.start, e.end)
		}
	}
}

// templateList returns the indices of the first comma in the list that tokens[open] opens, or 0, and of
// the > that closes it.
func templateList(tokens []token, open int) (comma, end int) {
	depth := 0
	for end = open; end < len(tokens); end++ {
		switch tokens[end].text {
		case "(":
			end = closing(tokens, end)
		case "<":
			depth++
		case ",":
			if depth == 1 && comma == 0 {
				comma = end
			}
		case ">":
			if depth--; depth == 0 {
				return comma, end
			}
		}
	}
	return comma, len(tokens)
}

// variable reads the optional type and value that follow a name.
func (r *reader) variable(keyword token) *symbol {
	s := &symbol{keyword: keyword, isConst: keyword.text == "const" || keyword.text == "override"}
	first, isTyped := "", r.accept(":")
	if rest := r.tokens[min(r.next, len(r.tokens)):]; isTyped {
		declared := rest[:max(0, indexOf(rest, "=", ";"))]
		first, s.typ, r.next = r.peek(0), r.typeOf(declared), r.next+len(declared)
		r.arrayLengths(declared)
	}
	if !r.accept("=") {
		return s
	}
	first = cmp.Or(first, r.peek(0))
	s.isTable = keyword.text != "var" && (first == "array" || matrixType.MatchString(first))
	switch value := r.expression(0); {
	case isTyped:
		if r.convert(value, s.typ); keyword.text == "const" {
			s.value = value.value
		}
	case keyword.text == "const" && value.value != nil:
		s.typ, s.value = value.typ, value.value
	case value.typ == abstractInt && value.isLarge:
		s.typ = "u32"
		r.convert(value, s.typ)
	case keyword.text == "const" && !value.isComposite:
		s.typ = value.typ
		r.convert(value, "i32")
	default:
		s.typ = concrete(value.typ)
		r.convert(value, s.typ)
	}
	return s
}

// function reads the statements of d.
func (r *reader) function(d *declaration) {
	r.block.locals, r.effectsOf[d.name] = map[string]*symbol{}, &r.effects
	for _, p := range r.typedNames(d) {
		r.block.locals[p.name] = &symbol{typ: p.typ}
	}
	r.next = max(0, indexOf(r.tokens, "{"))
	r.arrayLengths(r.tokens[:r.next])
	body := r.tokens[min(r.next, len(r.tokens)-1)].end()
	defer func() {
		for _, name := range r.copied {
			r.edits = append(r.edits, edit{body, body, " var " + name + " = " + name + "; "})
		}
	}()
	var outer []block
	isOpen := false // whether the next brace's block has been entered already, by a for or a switch
	enter := func() {
		if !isOpen {
			outer, r.block.locals = append(outer, r.block), maps.Clone(r.block.locals)
		}
	}
	for r.next < len(r.tokens) {
		t := r.tokens[r.next]
		switch r.next++; t.text {
		case "{", "for":
			enter()
			if isOpen = t.text == "for"; isOpen {
				r.accept("(")
			}
		case "}":
			if len(outer) > 0 {
				r.block, outer = outer[len(outer)-1], outer[:len(outer)-1]
			}
		case "switch":
			enter()
			r.block.selector, isOpen = concrete(r.expression(0).typ), true
		case "case", ",":
			if r.peek(0) != "default" && r.peek(0) != ":" && r.peek(0) != "{" {
				r.convert(r.expression(0), r.block.selector)
			}
		case "let", "var", "const":
			r.local(t)
		case "return":
			r.convert(r.expression(0), r.resultOf(d))
		case ";", ")", ":", "if", "else", "while", "loop", "continuing", "break", "continue", "default":
		default:
			start := r.next
			r.next--
			r.assignment()
			r.next = max(r.next, start)
		}
	}
}

// local reads a declaration in a function.
func (r *reader) local(keyword token) {
	if r.peek(0) == "<" {
		_, end := templateList(r.tokens, r.next)
		r.next = end + 1
	}
	name := r.peek(0)
	r.next++
	start := min(r.next, len(r.tokens))
	s := r.variable(keyword)
	s.isConst, r.block.locals[name] = false, s
	rest := r.tokens[start:min(r.next, len(r.tokens))]
	if len(rest) < 2 {
		return
	}
	switch end := rest[len(rest)-1].end(); {
	case s.value != nil && isAbstract(s.typ): // Its uses become literals.
		r.replace(keyword.at, end, "")
	case keyword.text == "const": // Our wgpu has none in a function.
		r.keywords[keyword] = "let"
	case keyword.text == "var" && indexOf(rest, "=") < 0:
		// Our wgpu would zero it only once, and not at each iteration of a loop. So v: T becomes v = T().
		r.edits = append(r.edits, edit{rest[0].at, rest[0].end(), " ="}, edit{end, end, "()"})
	}
}

// makeIndexable lets a table be indexed by a value that is not constant, which our wgpu allows only for a
// variable. A local table becomes one, and a global one is copied at the start of the function.
func (r *reader) makeIndexable(s *symbol) {
	if s.global == "" {
		r.keywords[s.keyword] = "var"
	} else if !slices.Contains(r.copied, s.global) {
		r.copied = append(r.copied, s.global)
	}
}

// assignment reads an expression, and the value that is assigned to it if there is one.
func (r *reader) assignment() {
	first := r.peek(0)
	target := r.expression(0)
	operator, length := r.operator()
	isAssignment, ending := r.peek(length) == "=", r.peek(-2)+r.peek(-1)
	if s := r.block.locals[first]; isAssignment || ending == "++" || ending == "--" {
		r.writes = r.writes || first != "_" && (s == nil || s.keyword.text != "var")
	}
	if !isAssignment {
		return
	}
	r.next += length + 1
	if operator == "<<" || operator == ">>" {
		target.typ = "u32"
	}
	r.convert(r.expression(0), target.typ)
}
