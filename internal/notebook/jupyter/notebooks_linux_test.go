package jupyter

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/report/display"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

var machinePath = regexp.MustCompile(`(^|[\s"'(=])/(tmp|home|root|work|Users|var|usr)/\S*`)

// checkExecuted checks that a notebook ran cleanly, drew a chart, and names no
// path of the machine.
func checkExecuted(t *testing.T, path string) {
	t.Helper()
	charts := 0
	for i, c := range devtest.Must(ReadNotebook(path)).Cells {
		text := c.Source
		for _, o := range c.Outputs {
			var facts display.Facts
			_ = json.Unmarshal(o.Metadata[display.MetadataKey], &facts)
			if o.Type == "error" || facts.Failure != "" {
				t.Errorf("%s: cell %d failed: %s", path, i+1, facts.Failure)
			}
			if o.Data["image/png"] != "" {
				charts++
			}
			text += "\n" + o.Text + "\n" + o.Data["text/plain"] + "\n" + o.Data["text/html"]
		}
		if found := machinePath.FindString(string(text)); found != "" || strings.Contains(string(text), "<script") {
			t.Errorf("%s: cell %d holds a script or the path %q", path, i+1, found)
		}
	}
	if charts == 0 {
		t.Errorf("%s shows no PNG", path)
	}
}

func TestEveryNotebookRuns(t *testing.T) {
	for _, committed := range devtest.Must(filepath.Glob(filepath.Join(repo, examplesDir, "*.ipynb"))) {
		name := filepath.Base(committed)
		t.Run(name, func(t *testing.T) {
			checkExecuted(t, committed)
			if devtest.Must(ReadNotebook(committed)).Kernel() == ShellKernel {
				t.Setenv("PATH", devtest.PathWithNumPy(t))
			}
			dir := t.TempDir()
			if err := writeFiles(dir, map[string][]byte{name: devtest.Must(os.ReadFile(committed))}); err != nil {
				t.Fatal(err)
			}
			if out, status := gpukit(t, dir, "notebook", "execute", name); status != 0 {
				t.Fatal(out)
			}
			checkExecuted(t, filepath.Join(dir, name))
			// A cell is built without cgo, but the kernel that does its work on cpu has compiled code.
			if executed := string(devtest.Must(os.ReadFile(filepath.Join(dir, name)))); strings.Contains(executed, "CGO_ENABLED") {
				t.Error("a verdict says that cpu ran without compiled code")
			}
		})
	}
}

// The manual's cells are not Go programs, so only a kernel can run them.
func TestTheManualsCellsRun(t *testing.T) {
	page := string(devtest.Must(os.ReadFile(filepath.Join(repo, "docs", "notebooks.md"))))
	var cells []string
	for _, block := range strings.Split(page, "```go no-test\n")[1:] {
		code, _, _ := strings.Cut(block, "```")
		cells = append(cells, code)
	}
	dir := t.TempDir()
	writeNotebook(t, filepath.Join(dir, "a.ipynb"), cells...)
	if out, status := gpukit(t, dir, "notebook", "execute", "a.ipynb"); status != 0 {
		t.Fatal(out)
	}
	checkExecuted(t, filepath.Join(dir, "a.ipynb"))
}

func TestATestCellRunsHeadlessBetweenOtherCells(t *testing.T) {
	dir := t.TempDir()
	writeNotebook(t, filepath.Join(dir, "a.ipynb"), "%%\nn := 6", "func TestSum(t *testing.T) { t.Log(20 + 3) }\n%test", "%%\nfmt.Println(\"product\", 7*n)")
	if out, status := gpukit(t, dir, "notebook", "execute", "a.ipynb"); status != 0 {
		t.Fatal(out)
	}
	if executed := string(devtest.Must(os.ReadFile(filepath.Join(dir, "a.ipynb")))); !strings.Contains(executed, "PASS: TestSum") || !strings.Contains(executed, "product 42") {
		t.Errorf("a cell's output is missing:\n%s", executed)
	}
}

func TestInstalledKernelRunsInTheUsersJupyter(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("JUPYTER_DATA_DIR", filepath.Join(dir, "data"))
	if out, status := gpukit(t, dir, "kernel", "install"); status != 0 {
		t.Fatal(out)
	}
	writeNotebook(t, filepath.Join(dir, "a.ipynb"), imports+"%%\nctx, s := nb.Start()\nnb.Show(s.Zeros(ctx, gpukit.Int32, 2, 3))")
	nbconvert := must(devtest.Must(NewHome("", nil)).jupyterProgram(t.Context(), "jupyter-nbconvert"))
	cmd := exec.CommandContext(t.Context(), nbconvert, "--to=notebook", "--execute", "--stdout", filepath.Join(dir, "a.ipynb"))
	cmd.Env = withoutVariables(os.Environ(), HomeEnv) // the spec says where the tools are
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "int32[2 3], from 0 to 0") {
		t.Errorf("%v\n%s", err, out)
	}
}

// The cell's result depends on a file, and on a variable that the report cannot see.
const reportedCell = imports + `%%
ctx, s := nb.Start()
start := time.Now()
name := nb.Must(os.ReadFile("name.txt"))
x := nb.Must(s.Upload(ctx, []float32{1, float32(len(os.Getenv("HIDDEN"))), float32(nb.Seed())}))
nb.Show(x, nb.Table{Header: []string{"sample", "took"}, Rows: [][]any{{string(name), time.Since(start)}}}, s.Stats())
nb.ShowTimings(float64(time.Since(start)))
nb.Show(time.Since(start))
fmt.Println("half-life: 2.8 s")
nb.Show(compare.Run(ctx, compare.Func("echo", func(_ context.Context, s *gpukit.Session, _ int) (any, error) {
	return os.Getenv("WRONG") == s.Info().Device, nil
}), compare.Devices("cpu"), compare.Repeats(1)))`

func TestNotebookReports(t *testing.T) {
	dir := t.TempDir()
	expect := func(status int, args string, want ...string) string {
		t.Helper()
		out, got := gpukit(t, dir, strings.Fields(args)...)
		for _, text := range want {
			if got != status || !strings.Contains(out, text) {
				t.Fatalf("%s: want status %d and %q, got %d:\n%s", args, status, text, got, out)
			}
		}
		return out
	}
	input := func(text string) {
		if err := writeFiles(dir, map[string][]byte{"name.txt": []byte(text)}); err != nil {
			t.Fatal(err)
		}
	}
	input("<script>a")
	writeNotebook(t, filepath.Join(dir, "a.ipynb"), "markdown:# <script>b\nA **bold** <script>c", reportedCell)
	expect(0, "report a.ipynb --out first --seed 7", "Wrote")
	page := string(devtest.Must(os.ReadFile(filepath.Join(dir, "first", "report.html"))))
	for _, want := range []string{"&lt;script&gt;a", "<h1>&lt;script&gt;b", "<strong>bold</strong> &lt;script&gt;c", `<figure class="chart`, "from 0 to 7", "v0.11.4"} {
		if !strings.Contains(page, want) || strings.Count(page, "<script") > 1 {
			t.Errorf("the page lacks %q, or holds a script besides its own", want)
		}
	}

	expect(0, "report --check first/manifest.json --out second", "Reproduced")
	read := func(run string) string {
		return string(devtest.Must(os.ReadFile(filepath.Join(dir, run, "manifest.json"))))
	}
	if read("first") != read("second") {
		t.Errorf("two runs differ:\n%s\n%s", read("first"), read("second"))
	}

	input("<script>A")
	t.Setenv("HIDDEN", "x")
	t.Setenv("WRONG", "cpu")
	expect(3, "report --check first/manifest.json --out third", "input name.txt: was", `result 1 of cell 1 (tensor "float32[3]")`, "parity now fails")
	if !strings.Contains(read("third"), `"parity_failed": true`) {
		t.Error("a failed parity check was not recorded")
	}

	writeNotebook(t, filepath.Join(dir, "b.ipynb"), imports+"%%\nnb.Check(errors.New(\"no such \" + \"sample\"))", "!touch later")
	if out := expect(1, "report b.ipynb --out fourth", "b.ipynb", "no such sample", "line 15"); strings.Contains(out, "Traceback") {
		t.Errorf("the error comes with Python's traceback:\n%s", out)
	}
	if exists(filepath.Join(dir, "fourth")) || exists(filepath.Join(dir, "later")) {
		t.Error("the run went on after a cell had failed")
	}
}

func TestACellThatWantsInputFailsWhenHeadless(t *testing.T) {
	dir := t.TempDir()
	for _, asks := range []string{
		"import \"fmt\"\n%%\nvar name string\nfmt.Scanln(&name)",
		"%with_inputs\n!exec sleep 3600",
	} {
		// A plain shell command gets an empty input, and its pipes still work.
		writeNotebook(t, filepath.Join(dir, "a.ipynb"), "!cat; echo piped | bash -c cat >seen", asks)
		out, status := gpukit(t, dir, "notebook", "execute", "a.ipynb")
		if status != 1 || !strings.Contains(out, "the cell asks for input") {
			t.Errorf("%q gave status %d:\n%s", asks, status, out)
		}
		if seen, _ := os.ReadFile(filepath.Join(dir, "seen")); string(seen) != "piped\n" {
			t.Errorf("the pipe carried %q", seen)
		}
	}
}
