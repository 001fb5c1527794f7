package main

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.starlark.net/syntax"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
	"github.com/gpukit-go/gpukit/repl"
)

var recordAPI = flag.Bool("record-api", false, "add the new public names to the record")

const (
	apiRecord = "../../testdata/api.txt"
	apiHeader = "# Every public Go name, command, flag and REPL name. Lines are added by 'make api', and never change or go.\n"
	apiRoot   = "github.com/gpukit-go/gpukit/gpukit"
)

func TestPublicAPIOnlyGrows(t *testing.T) {
	now := slices.Concat(apiOfPackages(t), apiOfBuiltins(), apiOfCommand((&app{}).root()), apiOfShell(t, ""))
	recorded := recordedAPI(t)
	for _, line := range without(byPublicNames(recorded), now) {
		t.Errorf("this is gone or changed, which breaks users: %s", line)
	}
	if added := without(now, recorded); len(added) > 0 && !*recordAPI {
		t.Errorf("these are new; if they are to stay for good, run 'make api':\n%s", strings.Join(added, "\n"))
	}
	if all := slices.Concat(recorded, now); *recordAPI {
		slices.Sort(all)
		if err := os.WriteFile(apiRecord, []byte(apiHeader+strings.Join(slices.Compact(all), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPublicAPINoticesARenamedColumn(t *testing.T) {
	const renamed = `
def compare_centre(reads):
    t = gpukit.compare_centre(reads)
    return table(reads=t.reads, lambda_=t.lambda_, distance=t.hamming, outcome=t.outcome)
`
	gone := without(recordedAPI(t), apiOfShell(t, renamed))
	gone = slices.DeleteFunc(gone, func(line string) bool { return !strings.HasPrefix(line, "repl ") })
	if want := []string{"repl compare_centre().hamming"}; !slices.Equal(gone, want) {
		t.Errorf("missed %q, want %q", gone, want)
	}
}

// byPublicNames respells the lines that were recorded while Stats and Phases were
// aliases of internal types. No program could use the internal names.
func byPublicNames(lines []string) (respelled []string) {
	public := strings.NewReplacer("engine.Stats", "gpukit.Stats", "engine.Phases", "gpukit.Phases")
	for _, line := range lines {
		respelled = append(respelled, public.Replace(line))
	}
	return respelled
}

func recordedAPI(t *testing.T) []string {
	text, err := os.ReadFile(apiRecord)
	if err != nil {
		t.Fatal(err)
	}
	return strings.FieldsFunc(strings.TrimPrefix(string(text), apiHeader), func(r rune) bool { return r == '\n' })
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

// apiOfShell lists the names that the shell declares, and those that only its
// results show. The script that finds the latter runs after prelude.
func apiOfShell(t *testing.T, prelude string) (lines []string) {
	var found string
	t.Run("results", func(t *testing.T) {
		script := devtest.Must(os.ReadFile("../../testdata/api.star"))
		t.Chdir(t.TempDir())
		t.Setenv("GPUKIT_TUNING", "tuning.json")
		if err := os.WriteFile("api.star", append([]byte(prelude), script...), 0o666); err != nil {
			t.Fatal(err)
		}
		got := runCLI(t, "", "run", "api.star", "--no-gpu")
		if found = got.stdout; got.status != 0 {
			t.Fatal(got.stderr)
		}
	})
	shown := strings.Fields(found)
	for _, name := range repl.Names() {
		if isAttribute := strings.Contains(name, ".") && !strings.Contains(name, "("); isAttribute && name != "table.columns" && !slices.Contains(shown, name) {
			t.Errorf("api.star makes no value that has %s", name)
		}
		lines = append(lines, "repl "+name)
	}
	for _, name := range shown {
		if _, err := (&syntax.FileOptions{}).ParseExpr("", "x"+name[strings.LastIndex(name, "."):], 0); err != nil {
			t.Errorf("%s cannot be typed: %v", name, err)
		}
		lines = append(lines, "repl "+name)
	}
	return slices.Compact(slices.Sorted(slices.Values(lines)))
}

func apiOfBuiltins() (lines []string) {
	for _, d := range workloads() {
		for _, k := range d.Knobs() {
			lines = append(lines, fmt.Sprintf("go compare.Builtin %s %s=%d", d.Name, k.Name, k.KnobDefault()))
		}
	}
	return lines
}

func apiOfCommand(cmd *cobra.Command) []string {
	lines := []string{"command " + cmd.CommandPath()}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		lines = append(lines, fmt.Sprintf("command %s --%s %s", cmd.CommandPath(), f.Name, f.Value.Type()))
		if f.Shorthand != "" {
			lines = append(lines, fmt.Sprintf("command %s -%s for --%s", cmd.CommandPath(), f.Shorthand, f.Name))
		}
	})
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			lines = append(lines, apiOfCommand(sub)...)
		}
	}
	return lines
}

func apiOfPackages(t *testing.T) (lines []string) {
	list, err := exec.Command("go", "list", "-deps", "-export", "-f", "{{.ImportPath}} {{.Export}}", "../../gpukit/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(list)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	load := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for path := range exports {
		if !strings.HasPrefix(path, apiRoot) || strings.Contains(path, "/internal") {
			continue
		}
		pkg := devtest.Must(load.Import(path))
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				lines = append(lines, apiOfObject("go "+pkg.Name()+"."+name, object)...)
			}
		}
	}
	return lines
}

func apiOfObject(name string, object types.Object) (lines []string) {
	if c, ok := object.(*types.Const); ok {
		return []string{fmt.Sprintf("%s %s = %v", name, apiOfType(c.Type()), c.Val())}
	}
	if _, ok := object.(*types.TypeName); !ok {
		return []string{name + " " + apiOfType(object.Type())}
	}
	switch under := object.Type().Underlying().(type) {
	case *types.Struct:
		lines = append(lines, name+" struct")
		for field := range under.Fields() {
			if field.Exported() {
				lines = append(lines, name+"."+field.Name()+" "+apiOfType(field.Type()))
			}
		}
	default:
		lines = append(lines, name+" type "+apiOfType(under))
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if method.Obj().Exported() {
			lines = append(lines, name+"."+method.Obj().Name()+" "+apiOfType(method.Type()))
		}
	}
	return lines
}

// apiOfType leaves out the names of a function's parameters, which may change.
func apiOfType(t types.Type) string {
	if f, ok := t.(*types.Signature); ok && f.TypeParams().Len() == 0 {
		unnamed := func(tuple *types.Tuple) *types.Tuple {
			var vars []*types.Var
			for v := range tuple.Variables() {
				vars = append(vars, types.NewParam(0, nil, "", v.Type()))
			}
			return types.NewTuple(vars...)
		}
		t = types.NewSignatureType(nil, nil, nil, unnamed(f.Params()), unnamed(f.Results()), f.Variadic())
	}
	return types.TypeString(t, (*types.Package).Name)
}
