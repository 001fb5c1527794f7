package variables

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/cellsource"
	"github.com/gpukit-go/gpukit/internal/snapshot"
)

// plan plans a cell as GoNB would write it. The store first gets an int for each of the names.
func plan(t *testing.T, s *store, code string, names ...string) *cell {
	t.Helper()
	for _, name := range names {
		s.entries[name] = entry{Record: snapshot.Record{Name: name, Type: "int"}}
	}
	declarations, statements, _ := strings.Cut(code, "%%")
	path := filepath.Join(t.TempDir(), "main.go")
	text := "package main\nimport \"flag\"\n" + declarations + "\nfunc main() {\nflag.Parse()\n" + statements + "\n}\n"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	// A line that ends in "// earlier" is from an earlier cell.
	var places []cellsource.Place
	for line := range strings.Lines(text) {
		places = append(places, cellsource.Place{Cell: 1 - strings.Count(line, "// earlier"), Line: 1})
	}
	p, err := parseProgram(path, places)
	if err != nil {
		t.Fatal(err)
	}
	c, err := planCell(p, 1, s, bridge(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	if changed, _ := c.rewrite(); changed != nil {
		if _, err := parser.ParseFile(token.NewFileSet(), "", changed, 0); err != nil || strings.Count(string(changed), "\n") != strings.Count(text, "\n") {
			t.Fatalf("%v, or lines have moved:\n%s", err, changed)
		}
	}
	return c
}

func TestACellLoadsOnlyTheVariablesThatItUses(t *testing.T) {
	for code, want := range map[string]string{
		"%% y := 1":              "",
		"%% x := 1; print(x)":    "",
		"%% x := x + 1 // again": "x",
		"%% x = 1":               "x",
		"%% { x := 1 }; f := func() { print(x) }":        "x",
		"%% for x := range 3 { print(x) }":               "",
		"%% y.x = 1":                                     "",
		"%% y := map[int]int{x: 1}":                      "x",
		"type p struct{ x int }\n%% y := p{x: 1}":        "",
		"%% x: for { break x }":                          "",
		"%% var f func(x int)":                           "",
		"const x = 1\n%% print(x)":                       "",
		"func f() { print(x) }\n%% f()":                  "",
		"import \"path\"\n%% path.Join()":                "",
		"%% print(path, flag)":                           "path flag",
		"%% print(max(1, 2))":                            "",
		"%% print(max(1, max))":                          "max",
		"const x = 1 // earlier\n%% print(x)":            "x",
		"func x() {} // earlier\n%% x := x()":            "",
		"type x struct{} // earlier\n%% x := x{}":        "",
		"import \"path\"\n%% path.Join(path)":            "path",
		"%% print(max)":                                  "max",
		"%% switch y := x.(type) { case int: print(y) }": "x",
	} {
		var got []string
		for _, use := range plan(t, newStore("", ""), code, "x", "path", "max", "flag").plan.Used {
			got = append(got, use.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q loads %q, want %q", code, got, want)
		}
	}
}

func TestWhichLastExpressionsAreShown(t *testing.T) {
	for code, want := range map[string]bool{
		"%%": false, "%% x": true, "%% x;": false, "%% x // comment": true, "%% x.Sum(\n0,\n)": true, "%% x = 1": false, "%% <-x": false,
		"import \"fmt\"\n%% fmt.Println(x)": false, "import \"fmt\"\n%% fmt.Sprint(x)": true, "%% x.WriteString(\"a\")": false,
		"func f() {}\n%% f()": false, "func f() int { return 1 }\n%% f()": true,
	} {
		if got := plan(t, newStore("", ""), code, "x").shown != nil; got != want {
			t.Errorf("%q: shown is %v", code, got)
		}
	}
}

func TestALoadersDigestFollowsItsEdits(t *testing.T) {
	const code = `const (a = iota; b)
type T struct{}
func (T) size() int { return 10 }
func helper() int { return T{}.size() + b }
func unrelated() int { return 20 }
%%
const n = 30
other := 50
s.Keep(ctx, "w", func() (int, error) { return helper() + n + carried + 60, nil })`
	digest := func(earlier, code string) string {
		s := newStore("", "")
		s.commit(plan(t, s, earlier), nil)
		_, description := plan(t, s, code).rewrite()
		delete(description.Code, "T")
		for _, literal := range description.Code {
			return literal.Digest
		}
		return ""
	}
	const earlier = "%% const carried = 70"
	original := digest(earlier, code)
	for from, edit := range map[string]struct {
		to      string
		changes bool
	}{
		"10": {"11", true}, "30": {"31", true}, "60": {"61", true}, "70": {"71", true}, "a = iota;": {"a = iota; c;", true},
		"20": {"21", false}, "50": {"51", false}, "+ 60": {"+ /* why */\n60", false},
	} {
		if got := digest(strings.Replace(earlier, from, edit.to, 1), strings.Replace(code, from, edit.to, 1)); (got != original) != edit.changes {
			t.Errorf("from %q to %q: want a change to be %v", from, edit.to, edit.changes)
		}
	}
}

func TestErrorsNameTheCellAndQuoteTheLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(path, []byte("package main\n\té := y\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := newStore("", "")
	s.entries["x"] = entry{Record: snapshot.Record{Name: "x"}}
	for output, want := range map[string]string{
		"./main.go:2: undefined: x":                              "cell [3], line 5: undefined: x. Code above %% cannot see what a cell declared after %%; pass it as an argument\n    é := y",
		"# gonb_1\n./main.go:2:8: undefined: y\n":                "cell [3], line 5: undefined: y\n    é := y\n         ^",
		"/tmp/gonb_1/main.go:1:1: expected declaration, found x": "put a line with %% above the cell's statements: expected declaration, found x",
		"\t./main.go:2:2: other declaration of é":                "\tcell [3], line 5: other declaration of é",
		"./main.go:99:1: expected '}'\nexit status 2":            "expected '}'",
		"./main.go:2: undefined: fmt":                            "cell [3], line 5: undefined: fmt. If you mean the package, check the spelling of each name after \"fmt.\"\n    é := y",
		"../other/main.go:2:1: wrong":                            "../other/main.go:2:1: wrong",
	} {
		if got := s.explain(output, path, []cellsource.Place{{}, {Cell: 3, Line: 5}}); got != want {
			t.Errorf("%q becomes %q, want %q", output, got, want)
		}
	}
}

func TestAConstantDoesNotSilentlyFollowItsOperands(t *testing.T) {
	const first = "%% const (k = 2; other = 3; twice = 2 * k); const more = twice + 1"
	for again, want := range map[string]string{first: "", "%% const other = 4": "", "%% const k = 2": "", "%% const k = 10": "k", "%% const twice = 1": "twice"} {
		s := newStore("", "")
		s.commit(plan(t, s, first), nil)
		s.commit(plan(t, s, again), nil)
		if c := plan(t, s, "%% print(other)"); c.redefinedOperand("more") != want {
			t.Errorf("after %q, more reports %q, want %q", again, c.redefinedOperand("more"), want)
		}
	}
}

func TestTypeExpressions(t *testing.T) {
	name := func(path string) string { return "_" + identifierFor(path) }
	for typ, want := range map[string]string{
		"map[string][]*math/big.Int":                "map[string][]*" + name("math/big") + ".Int",
		"main.pair[main.pair·1,a.b/yaml%2ev3.Node]": "pair[pair," + name("a.b/yaml.v3") + ".Node]",
		`struct{x int "json:\"a.b\""}`:              `struct{x int "json:\"a.b\""}`,
		"func(...time.Time)":                        "func(..." + name("time") + ".Time)",
		libraryModule + "/internal/sparse.Table":    name(bridgeModule+"/"+identifierFor(libraryModule+"/internal/sparse.Table")) + ".Table",
		"main.gone":                                 "",
		"*errors.errorString":                       "",
		"internal/poll.FD":                          "",
	} {
		got, err := newImports(bridge(t.TempDir())).typeExpression(typ, func(name string) bool { return name == "pair" })
		if (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%s gives %q, %v; want %q", typ, got, err, want)
		}
	}
}

func TestACellLinksOnlyThePartsThatItMayNeed(t *testing.T) {
	const library = "import \"" + libraryModule + "/gpukit/"
	for code, want := range map[string]string{
		library + "nb\"\n%% nb.Show(1)":   "results charts arrays",
		library + "chart\"\n%% x.Write()": "results",
		library + "array/random\"\n%%":    "results charts",
		library + "compare\"\n%%":         "",
		"import \"example.com/mine\"\n%%": "",
		"import \"mine/plots\"\n%%":       "",
		"import \"math/rand\"\n%%":        "results charts arrays",
		"%% s.Profile(f)":                 "",
	} {
		if got := strings.Join(plan(t, newStore("", ""), code).buildTags(), " "); strings.ReplaceAll(got, "gpukit_no_", "") != want {
			t.Errorf("%q is built with %q, want it without %q", code, got, want)
		}
	}
}

func TestAnImportHasTheNameThatGoimportsAssumes(t *testing.T) {
	for path, want := range map[string]string{
		"os": "os", "math/rand/v2": "rand", "gopkg.in/yaml.v3": "yaml", "example.com/go-reads": "reads", "example.com/reads-go/v2": "reads",
	} {
		if got, _ := importOf(&ast.ImportSpec{Path: &ast.BasicLit{Value: `"` + path + `"`}}); got != want {
			t.Errorf("%s has the name %q, want %q", path, got, want)
		}
	}
}
