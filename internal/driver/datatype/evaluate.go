package datatype

import (
	"slices"
	"strconv"
	"strings"
)

// operators lists the binary operators of C and WGSL, from the loosest to the tightest.
var operators = [][]string{{"||"}, {"&&"}, {"|"}, {"^"}, {"&"}, {"==", "!="}, {"<", ">", "<=", ">="}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"}}

// maxNesting limits the depth of brackets and unary operators in an expression.
const maxNesting = 200

// Evaluate computes an integer expression, such as an array's length or the condition of an #if, from
// its tokens. lookup gives the value of a name. ok is false if the expression is anything else.
func Evaluate(tokens []string, lookup func(name string) (int64, bool)) (value int64, ok bool) {
	e := evaluator{tokens: tokens, lookup: lookup}
	value = e.conditional()
	return value, !e.failed && len(e.tokens) == 0
}

type evaluator struct {
	tokens []string
	lookup func(string) (int64, bool)
	depth  int
	failed bool
}

func (e *evaluator) accept(choices ...string) string {
	if len(e.tokens) == 0 || !slices.Contains(choices, e.tokens[0]) {
		return ""
	}
	token := e.tokens[0]
	e.tokens = e.tokens[1:]
	return token
}

func (e *evaluator) expect(token string) { e.failed = e.accept(token) == "" || e.failed }

func (e *evaluator) conditional() int64 {
	condition := e.binary(0)
	if e.accept("?") == "" {
		return condition
	}
	yes := e.conditional()
	e.expect(":")
	if no := e.conditional(); condition == 0 {
		return no
	}
	return yes
}

func (e *evaluator) binary(level int) int64 {
	if level == len(operators) {
		return e.unary()
	}
	x := e.binary(level + 1)
	for op := e.accept(operators[level]...); op != ""; op = e.accept(operators[level]...) {
		y := e.binary(level + 1)
		if y == 0 && (op == "/" || op == "%") {
			e.failed = true
			continue
		}
		x = apply(op, x, y)
	}
	return x
}

func apply(op string, x, y int64) int64 {
	switch op {
	case "|":
		return x | y
	case "^":
		return x ^ y
	case "&":
		return x & y
	case "<<":
		return x << uint64(y)
	case ">>":
		return x >> uint64(y)
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "%":
		return x % y
	}
	return truth(map[string]bool{
		"||": x != 0 || y != 0, "&&": x != 0 && y != 0, "==": x == y, "!=": x != y, "<": x < y, ">": x > y, "<=": x <= y, ">=": x >= y,
	}[op])
}

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func (e *evaluator) unary() int64 {
	if e.depth++; len(e.tokens) == 0 || e.depth > maxNesting {
		e.failed, e.tokens = true, nil
		return 0
	}
	defer func() { e.depth-- }()
	token := e.tokens[0]
	e.tokens = e.tokens[1:]
	switch token {
	case "(":
		defer e.expect(")")
		return e.conditional()
	case "+", "int", "u32", "i32":
		return e.unary()
	case "-":
		return -e.unary()
	case "~":
		return ^e.unary()
	case "!":
		return truth(e.unary() == 0)
	case "true", "false":
		return truth(token == "true")
	}
	if n, err := strconv.ParseUint(strings.ReplaceAll(strings.TrimRight(token, "uUlLi"), "'", ""), 0, 64); err == nil {
		return int64(n)
	}
	value, ok := e.lookup(token)
	e.failed = e.failed || !ok
	return value
}
