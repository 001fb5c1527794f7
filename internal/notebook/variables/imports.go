package variables

import (
	"fmt"
	"go/token"
	"hash/fnv"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/snapshot"
)

// bridgeModule is a generated module that gives cells the internal packages which their variables need.
// Go allows it to import them because its path lies below the library's.
const bridgeModule = libraryModule + "/cellbridge"

// A bridge is the folder of bridgeModule.
type bridge string

// loadersBridge also makes package os report what the cell reads. The linker allows that only with
// -checklinkname=0, which the stand-in for the go command passes.
const loadersBridge = `import _ "unsafe"

var Global = internal.Global

func Function[F any](code string, f F, captured ...any) F { return internal.Function(code, f, captured...) }

//go:linkname setLogger internal/testlog.SetLogger
func setLogger(interface{ Getenv(string); Stat(string); Open(string); Chdir(string) })

func init() { setLogger(internal.Watcher{}) }`

func (b bridge) create() error {
	const carry = libraryModule + "/internal/notebook/carry"
	if err := b.write("carry", carry, "var Begin = internal.Begin"); err != nil {
		return err
	}
	if err := b.write("library", carry+"/library", "type Host = internal.Host"); err != nil {
		return err
	}
	if err := b.write("loaders", libraryModule+"/internal/cellsource", loadersBridge); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(string(b), "go.mod"), []byte("module "+bridgeModule+"\n\ngo 1.24\n"), 0o600)
}

// write adds a package that holds declarations, which refer to the imported package as internal.
func (b bridge) write(name, imported, declaration string) error {
	dir := filepath.Join(string(b), name)
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "bridge.go"), fmt.Appendf(nil, "package %s\n\nimport internal %q\n\n%s\n", name, imported, declaration), 0o600)
}

// imports collects the imports of generated code.
type imports struct {
	bridge bridge
	paths  map[string]string // by name
}

func newImports(b bridge) *imports { return &imports{b, map[string]string{}} }

func (m *imports) clone() *imports { return &imports{m.bridge, maps.Clone(m.paths)} }

func (m *imports) add(name, path string) { m.paths[name] = path }

func (m *imports) declarations() (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(m.paths)) {
		lines = append(lines, fmt.Sprintf("import %s %q", name, m.paths[name]))
	}
	return lines
}

// identifierFor returns a Go identifier that is unlikely to be that of any other text.
func identifierFor(text string) string {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(text)) // a hash never fails to write
	return fmt.Sprintf("p%x", hash.Sum64())
}

var (
	// qualifiedName matches a field's tag, or a package's path, a name, the mark of a type that a function
	// declares, and the bracket before type arguments.
	qualifiedName = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|(\w[\w./~%+-]*)\.([\pL_][\pL\pN_]*)(·\d+)?(\[)?`)
	privatePath   = regexp.MustCompile(`(^|/)(internal|vendor)(/|$)`)
	// methodWithPackage matches an unnamed interface whose methods name a package, which is given without its path.
	methodWithPackage = regexp.MustCompile(`interface \{ [^}]*\.`)
)

// typeExpression returns the source for a type whose name is from snapshot.TypeName, and adds the imports
// that it needs. hasType reports whether package main has a type.
func (m *imports) typeExpression(typeName string, hasType func(name string) bool) (source string, err error) {
	unnameable := fmt.Errorf("another cell cannot name its type, %s", snapshot.ShortName(typeName))
	if methodWithPackage.MatchString(typeName) {
		return "", unnameable
	}
	needed := map[string]string{}
	source = qualifiedName.ReplaceAllStringFunc(typeName, func(text string) string {
		match := qualifiedName.FindStringSubmatch(text)
		path, _ := url.PathUnescape(match[1]) // the compiler escapes a dot in a path's last element
		name, bracket := match[2], match[4]
		switch {
		case name == "":
			return text
		case path == "main":
			if !hasType(name) {
				err = fmt.Errorf("the type %s is no longer declared, or is declared inside a function or a block", name)
			}
			return name + bracket
		case token.IsExported(name) && !privatePath.MatchString(path):
		case token.IsExported(name) && strings.HasPrefix(path, libraryModule+"/") && bracket == "":
			alias := identifierFor(path + "." + name)
			if failure := m.bridge.write(alias, path, "type "+name+" = internal."+name); failure != nil {
				err = failure
			}
			path = bridgeModule + "/" + alias
		default:
			err = unnameable
		}
		needed["_"+identifierFor(path)] = path
		return "_" + identifierFor(path) + "." + name + bracket
	})
	if err == nil {
		maps.Copy(m.paths, needed)
	}
	return source, err
}
