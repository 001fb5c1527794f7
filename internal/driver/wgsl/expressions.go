package wgsl

import (
	"go/constant"
	gotoken "go/token"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An expression is what downlevel needs to know of one.
type expression struct {
	start, end int // in the source
	typ        string
	operands   []*expression  // those that have its type
	symbol     *symbol        // if it is only a name
	value      constant.Value // see fold

	isConst     bool
	isComposite bool // a vector, a matrix or an array; known only where typ is abstract
	isShifted   bool // it is the left operand of a shift, where wgpu does not even choose i32
	isLarge     bool // it has a literal that an i32 cannot hold
	// hasNames is set if it is more than literals, arithmetic and constructors. Our wgpu converts such a
	// literal expression itself where it is an operand or the argument of a constructor.
	hasNames bool
	// hasCalls is set if it has a shift or a call of a function, whose operands must be converted one by one.
	hasCalls, divides bool
}

func concrete(typ string) string {
	switch typ {
	case abstractInt:
		return "i32"
	case abstractFloat:
		return "f32"
	}
	return typ
}

// convert makes e, if it is abstract, a value of the given type. Our wgpu makes an f32 of a float itself.
func (r *reader) convert(e *expression, typ string) {
	if e.typ == abstractFloat && typ == "f64" && e.value != nil {
		r.wrap(typ, e.start, e.end)
		e.typ, e.value = typ, nil
	}
	if typ = concrete(typ); e.typ != abstractInt || GoTypes[typ] == "" || typ == "bool" {
		return
	}
	toFloat := typ[0] == 'f'
	switch {
	case e.isComposite && e.divides && toFloat: // Converting the operands would change the quotient.
	case e.isComposite || e.hasCalls && !toFloat:
		for _, operand := range e.operands {
			operand.isShifted = operand.isShifted || e.isShifted
			r.convert(operand, typ)
		}
	case typ == "i32" && !e.isShifted:
	case e.hasCalls:
		r.convert(e, "i32")
		fallthrough
	default:
		r.wrap(typ, e.start, e.end)
	}
	if e.typ = typ; toFloat {
		e.value = nil
	}
}

// unify converts the operands to their common type, and returns an expression of that type. least is the
// type if all are abstract integers. If all is false, literals are left for wgpu to convert.
func (r *reader) unify(operands []*expression, least string, all bool) *expression {
	e := &expression{typ: least, operands: operands, isConst: true}
	for _, o := range operands {
		if e.typ == abstractInt || e.typ == abstractFloat && o.typ != abstractInt {
			e.typ = o.typ
		}
		e.isConst, e.isComposite, e.isLarge = e.isConst && o.isConst, e.isComposite || o.isComposite, e.isLarge || o.isLarge
		e.hasNames, e.hasCalls, e.divides = e.hasNames || o.hasNames, e.hasCalls || o.hasCalls, e.divides || o.divides
	}
	for _, o := range operands {
		if e.typ != abstractInt && (all || o.hasNames) {
			r.convert(o, e.typ)
		}
	}
	return e
}

var precedence = map[string]int{
	"||": 1, "&&": 2, "|": 3, "^": 3, "&": 3, "==": 4, "!=": 4, "<": 4, ">": 4, "<=": 4, ">=": 4,
	"<<": 5, ">>": 5, "+": 6, "-": 6, "*": 7, "/": 7, "%": 7,
}

// operator returns the binary operator that comes next and its number of tokens, or "" and 0.
func (r *reader) operator() (string, int) {
	first := r.peek(0)
	if pair := first + r.peek(1); pair == "<=" || pair == ">=" || pair == ">>" {
		return pair, 2
	} else if precedence[first] == 0 {
		return "", 0
	}
	return first, 1
}

// expression reads an expression whose operators all bind more tightly than the given precedence.
func (r *reader) expression(above int) *expression {
	left := r.operand()
	for {
		operator, length := r.operator()
		if precedence[operator] <= above || r.peek(length) == "=" {
			return left
		}
		r.next += length
		earlierCalls := len(r.calls)
		right := r.expression(precedence[operator])
		if operator == "&&" || operator == "||" {
			r.conditional = append(r.conditional, r.calls[earlierCalls:]...)
		}
		var e *expression
		if operator == "<<" || operator == ">>" {
			if left.isShifted = true; right.hasNames {
				r.convert(right, "u32")
			}
			e = r.unify([]*expression{left}, abstractInt, false)
			e.isConst, e.hasNames, e.hasCalls = e.isConst && right.isConst, true, true
		} else {
			e = r.unify([]*expression{left, right}, abstractInt, false)
		}
		if e.divides = e.divides || operator == "/" || operator == "%"; precedence[operator] < 3 || precedence[operator] == 4 {
			r.settle(e)
			e.typ = "bool"
		}
		e.start, e.end = left.start, right.end
		r.fold(e, compute(left.value, operator, right.value))
		left = e
	}
}

// settle converts e where nothing asks for a type, and wgpu would not choose one.
func (r *reader) settle(e *expression) {
	if e.hasCalls {
		r.convert(e, "i32")
	}
}

// prepareCast gives e a type if it is abstract, and our wgpu could not convert it to typ.
func (r *reader) prepareCast(e *expression, typ string) {
	switch {
	case e.typ != abstractFloat && (e.typ != abstractInt || typ != "bool"), typ != "i32" && typ != "u32" && typ != "bool":
	case e.isComposite:
		for _, operand := range e.operands {
			r.prepareCast(operand, typ)
		}
	default:
		r.wrap(concrete(e.typ), e.start, e.end)
	}
}

// operand reads a literal, a name, a call or an expression in brackets, with its prefixes and suffixes.
func (r *reader) operand() *expression {
	first := r.tokens[min(r.next, len(r.tokens)-1)]
	e := &expression{}
	var value constant.Value
	switch text := r.peek(0); {
	case slices.Contains([]string{"(", "-", "~", "!", "&", "*"}, text):
		r.next++
		if text == "(" {
			e = r.unify([]*expression{r.expression(0)}, abstractInt, false)
			value = e.operands[0].value
			r.accept(")")
		} else {
			e = r.unify([]*expression{r.operand()}, abstractInt, false)
			if text == "~" { // ~0 has all the bits of whichever type it becomes.
				e.hasNames, e.hasCalls = true, true
			} else if x := e.operands[0].value; text == "-" && x != nil && (constant.Sign(x) != 0 || e.typ == abstractInt) {
				value = constant.UnaryOp(gotoken.SUB, x, 0) // go/constant has no -0.0
			}
		}
	case isName(text):
		e = r.name()
		value = e.value
	case strings.ContainsAny(text, "0123456789"):
		r.next++
		e = literal(text)
	}
	for {
		e.start, e.end = first.at, max(first.at, r.tokens[max(0, min(r.next, len(r.tokens))-1)].end())
		if r.peek(0) != "[" && r.peek(0) != "." {
			r.fold(e, value)
			return e
		}
		e, value = r.part(e), nil
	}
}

// part reads an index or the name of a member, which follows whole.
func (r *reader) part(whole *expression) *expression {
	e := &expression{typ: concrete(whole.typ), isConst: whole.isConst, symbol: whole.symbol, hasNames: true}
	if r.accept("[") {
		index := r.expression(0)
		r.settle(index)
		r.accept("]")
		if s := whole.symbol; !index.isConst && s != nil && s.isTable {
			r.makeIndexable(s)
		}
		e.isConst = e.isConst && index.isConst
		return e
	}
	member := r.peek(1)
	r.next += 2
	if d := r.named[whole.typ]; d != nil {
		members := r.typedNames(d)
		e.typ = ""
		if i := slices.IndexFunc(members, func(m typedName) bool { return m.name == member }); i >= 0 {
			e.typ = members[i].typ
		}
	}
	return e
}

func literal(text string) *expression {
	e := &expression{typ: abstractFloat, isConst: true}
	n, notInteger := strconv.ParseInt(strings.TrimRight(text, "iu"), 0, 64)
	if notInteger == nil {
		e.value = constant.MakeInt64(n)
	}
	switch suffix := text[len(text)-1:]; {
	case notInteger == nil && suffix != "i" && suffix != "u":
		e.typ, e.isLarge = abstractInt, n > math.MaxInt32
	case strings.HasSuffix(text, "lf"):
		e.typ = "f64"
	case strings.Contains("iuf", suffix):
		e.typ = suffix + "32"
	default:
		if x, err := strconv.ParseFloat(text, 64); err == nil {
			e.value = constant.MakeFloat64(x)
		}
	}
	return e
}

var (
	matrixType = regexp.MustCompile(`^mat[234]x[234]f?$`)
	// generic matches the types and functions that may be followed by a list in angle brackets.
	generic = regexp.MustCompile(`^(vec[234]|mat[234]x[234]|array|bitcast)$`)
	// integerBuiltin matches the built-in functions that take integers and return the same type.
	integerBuiltin = regexp.MustCompile(`^(abs|min|max|clamp|dot|sign|select|(count|first|atomic|workgroupUniform)\w+|\w+Bits)$`)
	// otherBuiltin matches those whose result has another type than their arguments.
	otherBuiltin = regexp.MustCompile(`^(all|any|arrayLength|frexp|modf|atomicCompareExchangeWeak|(pack|unpack|texture|dot4)\w+)$`)
)

// name reads a name, and the arguments if it is called.
func (r *reader) name() *expression {
	start, name := r.next, r.peek(0)
	s, d := r.block.locals[name], r.named[name]
	if r.next++; s == nil && d == nil && generic.MatchString(name) && r.peek(0) == "<" {
		_, end := templateList(r.tokens, r.next)
		r.next = min(end+1, len(r.tokens))
	}
	callee := r.tokens[start:r.next]
	switch {
	case r.accept("("):
		r.arrayLengths(callee)
		r.calls = append(r.calls, callee[0])
		var arguments []*expression
		for more := true; more && r.peek(0) != ")"; more = r.accept(",") {
			arguments = append(arguments, r.expression(0))
		}
		r.accept(")")
		return r.call(callee, arguments)
	case name == "true" || name == "false":
		return &expression{typ: "bool", isConst: true}
	case s == nil && d != nil && slices.Contains([]string{"var", "const", "override"}, d.keyword.text):
		s = r.global(d)
	case s == nil:
		s = &symbol{}
	}
	return &expression{typ: s.typ, symbol: s, value: s.value, isConst: s.isConst, hasNames: true}
}

func (r *reader) call(callee []token, arguments []*expression) *expression {
	name, d, typ := callee[0].text, r.named[callee[0].text], r.typeOf(callee)
	e := &expression{typ: typ, hasNames: true}
	if len(arguments) == 1 && name != "bitcast" && name != "array" {
		r.prepareCast(arguments[0], typ)
	}
	switch {
	case d != nil && d.keyword.text != "alias":
		for i, p := range r.typedNames(d) {
			if i < len(arguments) && (d.keyword.text == "fn" || arguments[i].hasNames) {
				r.convert(arguments[i], p.typ)
			}
		}
		if d.keyword.text == "fn" {
			e.typ = r.resultOf(d)
		}
	case GoTypes[name] != "" || name == "bitcast" || d != nil:
		e.isConst = !slices.ContainsFunc(arguments, func(a *expression) bool { return !a.isConst })
		for _, a := range arguments {
			if a.isLarge && (a.hasCalls || name == "bitcast") || a.hasCalls && name == "u32" {
				r.convert(a, "u32")
			}
			r.settle(a)
		}
	case typ != "":
		e = r.unify(arguments, typ, false)
	case generic.MatchString(name):
		e = r.unify(arguments, abstractInt, false)
		e.isComposite = true
	default:
		e = r.builtin(name, arguments)
	}
	return e
}

func (r *reader) builtin(name string, arguments []*expression) *expression {
	// Only the first arguments of these functions have the type of the result.
	n, least := len(arguments), abstractFloat
	if first := map[string]int{"select": 2, "insertBits": 2, "extractBits": 1, "ldexp": 1}[name]; first > 0 {
		n = min(n, first)
	}
	for _, a := range arguments[n:] {
		if name != "ldexp" {
			r.convert(a, "u32")
		}
	}
	if integerBuiltin.MatchString(name) {
		least = abstractInt
	} else if strings.HasPrefix(name, "unpack") {
		least = "u32"
	} else if otherBuiltin.MatchString(name) {
		least = ""
	}
	e := r.unify(arguments[:n], least, true)
	e.isConst, e.hasNames, e.hasCalls = false, true, true
	if e.typ == abstractInt {
		e.value = computeCall(name, arguments)
	}
	switch {
	case name == "arrayLength" || strings.HasPrefix(name, "pack"):
		e.typ = "u32"
	case name == "all" || name == "any":
		e.typ = "bool"
	case strings.HasPrefix(name, "unpack") && !strings.HasSuffix(name, "8"):
		e.typ = "f32"
	case otherBuiltin.MatchString(name):
		e.typ = ""
	}
	return e
}
