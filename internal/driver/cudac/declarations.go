package cudac

import "slices"

// A declaration is a function, a type, a variable or the like, at the top of a file, in a namespace or
// in a struct.
type declaration struct {
	all       lexemes
	template  lexemes // the parameters of a template; not nil for a specialisation either
	head      lexemes // what follows them
	namespace string  // such as "a::b::"
	names     []string
	// open is the index in head of the bracket before a function's parameters, and body that of the
	// brace before its statements or before a struct's members. Each is 0 if there is none.
	open, body int
	members    []*declaration
	private    bool // for a struct, whether it has members that are not public
}

var (
	// An attribute is followed by brackets that are not a function's.
	attributes    = []string{"__launch_bounds__", "__cluster_dims__", "__maxnreg__", "__align__", "alignas", "__attribute__", "__declspec", "decltype"}
	deviceMarkers = []string{"__global__", "__device__", "__constant__", "__shared__", "__managed__"}
	structWords   = []string{"struct", "class", "union"}
)

// maxNesting limits the depth of structs within structs.
const maxNesting = 32

// split cuts source into declarations, and returns them with the names of the namespaces that it opens.
func split(source lexemes, depth int) (all []*declaration, namespaces []string) {
	scopes := []string{""} // the qualifier of each open brace
	for len(source) > 0 {
		brace, n := source[:min(len(source), 8)].index("{", "=", ";"), 1
		switch first := source.at(0); {
		case first == ";" || first == "inline" && source.at(1) == "namespace":
		case first == "}":
			scopes = scopes[:max(1, len(scopes)-1)]
		case source.at(1) == ":" && isWord(first): // public: and the like
			n = 2
		case first == "extern" && source.at(2) == "{":
			scopes, n = append(scopes, scopes[len(scopes)-1]), 3
		case first == "namespace" && source.at(brace) == "{":
			qualifier := scopes[len(scopes)-1]
			if brace > 1 {
				qualifier += source[1:brace].String() + "::"
			}
			scopes, namespaces, n = append(scopes, qualifier), append(namespaces, source[1:brace].texts()...), brace+1
		default:
			d := readDeclaration(source, depth)
			d.namespace = scopes[len(scopes)-1]
			all, n = append(all, d), len(d.all)
		}
		source = source[n:]
	}
	return all, namespaces
}

// readDeclaration returns the declaration with which source starts.
func readDeclaration(source lexemes, depth int) *declaration {
	d, start := &declaration{}, 0
	for source.at(start) == "template" && source.at(start+1) == "<" {
		d.template, start = source.inside(start + 1)
	}
	end := d.readHead(source[start:])
	d.all, d.head = source[:start+end], source[start:start+end]
	if d.open == 0 && d.body > 0 && depth < maxNesting {
		inner, _ := d.head.inside(d.body)
		if before := d.head[:d.body]; before.has("enum") {
			for _, enumerator := range inner.splitList(false) {
				d.names = append(d.names, enumerator.at(0))
			}
		} else {
			d.members, _ = split(inner, depth+1)
			d.private = inner.has("private", "protected") || before.has("class") && inner.at(0) != "public"
		}
	}
	return d
}

// readHead finds the names that l declares, its parameters and its body, and returns its length.
func (d *declaration) readHead(l lexemes) int {
	inValue, isType := false, false
	for i := 0; i < len(l); i++ {
		text, before := l[i].text, l.at(i-1)
		switch {
		case text == ";":
			return i + 1
		case text == "}" && i > 0:
			return i
		case text == "=" || text == ",":
			inValue = text == "="
		case text == "{" && d.open > 0 && !inValue && !initialisesMember(l[d.open:i]):
			d.body = i
			return min(l.closing(i)+1, len(l))
		case text == "{" && isType && d.body == 0 && !inValue:
			d.body, i = i, l.closing(i)
		case text == "(" && !inValue && d.open == 0 && !slices.Contains(attributes, before):
			if pointer := l.at(i+1) == "*"; pointer {
				d.names = append(d.names, l.at(i+2))
			} else if before != ")" && !l[:i].has("typedef") && !isDigit((l.at(i+1) + " ")[0]) {
				d.open, d.names = i, d.names[max(0, len(d.names)-1):]
			}
			i = l.closing(i)
		case text == "{" || text == "(" || text == "[" || text == "<" && isWord(before) && l.closing(i) < len(l):
			i = l.closing(i)
		case inValue || d.open > 0 || !isWord(text) || slices.Contains(attributes, text) || slices.Contains(numberWords, text):
		case text == "operator":
			for d.names = []string{text}; i < len(l) && (l.at(i+1) != "(" || l.at(i+3) == "(" && l.at(i+2) == ")"); {
				i++
			}
			d.open, i = min(i+1, len(l)-1), l.closing(i+1)
		case text == "enum" || slices.Contains(structWords, text):
			isType = true
		case isDeclared(l, i, isType && d.body == 0 && len(d.names) == 0):
			d.names = append(d.names, text)
		}
	}
	return len(l)
}

// isDeclared reports whether the word l[i] is a name that is being declared, rather than one that is
// being used. isTag is set if a struct's name is expected.
func isDeclared(l lexemes, i int, isTag bool) bool {
	after := l.at(i + 1)
	if after == "<" { // The name of a specialisation is followed by its arguments.
		after = l.at(l.closing(i+1) + 1)
		return after == "(" || isTag && (after == "{" || after == ":")
	}
	isBase := slices.Contains([]string{":", "public", "private", "protected"}, l.at(i-1)) && after == "{"
	return !isBase && (slices.Contains([]string{";", ",", "=", "[", "(", "{", ":"}, after) || isTag && after == "final" || after == "__attribute__")
}

// initialisesMember reports whether a brace after l, the text from a function's parameters on, belongs
// to a constructor's list of initialisers.
func initialisesMember(l lexemes) bool {
	last := l.at(len(l) - 1)
	return (isWord(last) || last == ">") && l[min(l.closing(0), len(l)):].has(":")
}

// specifiers returns the part of d that says what kind of thing it declares.
func (d *declaration) specifiers() lexemes {
	switch {
	case d.open > 0:
		return d.head[:d.open]
	case d.body > 0:
		return slices.Concat(d.head[:d.body], d.head[min(d.head.closing(d.body), len(d.head)):])
	}
	return d.head
}

func (d *declaration) isSpecialisation() bool { return d.template != nil && len(d.template) == 0 }

func (d *declaration) isKernel() bool { return d.open > 0 && d.specifiers().has("__global__") }

// isHostOnly reports whether d is a function or a variable that device code cannot use.
func (d *declaration) isHostOnly(isMember bool) bool {
	specifiers := d.specifiers()
	switch {
	case specifiers.has(deviceMarkers...) || specifiers.has("constexpr", "typedef", "using", "namespace", "static_assert"):
		return false
	case d.open > 0:
		return d.head.at(len(d.head)-3) != "=" // A defaulted or deleted function serves both sides.
	}
	isType := d.body > 0 || specifiers.has(structWords...) && len(specifiers) <= 3
	return !isMember && !isType && !specifiers.has("const") && len(d.names) > 0
}
