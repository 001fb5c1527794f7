package variables

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"maps"
	"slices"
)

// A codeSet stands for some code and all the code that it depends on.
type codeSet struct {
	// hashes holds a hash of the tokens of each declaration, so comments, layout and order do not count.
	hashes   map[[sha256.Size]byte]bool
	globals  map[string]bool // the variables above %% that the code uses
	packages map[string]bool // by path
}

func (set codeSet) digest() string {
	hash := sha256.New()
	for _, member := range slices.SortedFunc(maps.Keys(set.hashes), func(a, b [sha256.Size]byte) int { return bytes.Compare(a[:], b[:]) }) {
		hash.Write(member[:])
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
}

// A digester tells whether code has been edited. Code depends on the declarations of the names that it uses,
// and on the methods of those types. It does not depend on how a function's variables got their values.
type digester struct {
	*program
	store   *store
	hashes  map[ast.Node][sha256.Size]byte
	related map[ast.Node][]ast.Node // what a declaration also depends on
}

func newDigester(p *program, s *store) *digester {
	d := &digester{p, s, map[ast.Node][sha256.Size]byte{}, map[ast.Node][]ast.Node{}}
	for n := range ast.Preorder(p.file) {
		switch n := n.(type) {
		case *ast.FuncDecl:
			if n.Recv != nil {
				eachName(n.Recv, func(id *ast.Ident, _ role) { d.related[p.global[id.Name]] = append(d.related[p.global[id.Name]], n) })
			}
		case *ast.GenDecl:
			for i := 0; n.Tok == token.CONST && i < len(n.Specs); i++ {
				// A constant that uses iota, or repeats an expression, depends on its whole group.
				if spec := n.Specs[i].(*ast.ValueSpec); spec.Values == nil || bytes.Contains(p.textOf(spec), []byte("iota")) {
					d.related[spec] = append(d.related[spec], n)
				}
			}
		}
	}
	return d
}

// of returns the set for a declaration or a function literal.
func (d *digester) of(root ast.Node) codeSet {
	set, seen := codeSet{map[[sha256.Size]byte]bool{}, map[string]bool{}, map[string]bool{}}, map[ast.Node]bool{}
	var add func(ast.Node)
	add = func(n ast.Node) {
		if seen[n] {
			return
		}
		seen[n], set.hashes[d.hash(n)] = true, true
		for _, related := range d.related[n] {
			add(related)
		}
		eachName(n, func(id *ast.Ident, r role) {
			switch declared := declarationOf(id); {
			case d.isPackage(id, r):
				set.packages[d.imports[id.Name]] = true
			case declared == nil && r != asKey:
				maps.Copy(set.hashes, d.store.entries[id.Name].origin.hashes)
			case declared == nil:
			case id.Obj.Kind != ast.Var:
				add(declared)
			case declared == d.global[id.Name]:
				set.globals[id.Name] = true
				add(declared)
			}
		})
	}
	add(root)
	return set
}

func (d *digester) hash(n ast.Node) [sha256.Size]byte {
	if hash, ok := d.hashes[n]; ok {
		return hash
	}
	text := d.textOf(n)
	var tokens []byte
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, 0)
	for {
		_, kind, literal := s.Scan()
		if kind == token.EOF {
			break
		} else if kind != token.SEMICOLON {
			tokens = fmt.Appendf(tokens, "%d%q", kind, literal)
		}
	}
	d.hashes[n] = sha256.Sum256(tokens)
	return d.hashes[n]
}

// ofFunction returns the digest of a declared function, or "" if the program has none of that name.
func (d *digester) ofFunction(name string) string {
	if f, ok := d.global[name].(*ast.FuncDecl); ok {
		return d.of(f).digest()
	}
	return ""
}
