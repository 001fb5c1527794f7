package main

import (
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// trimFlag returns the build flag that hides a folder's path. The build tag full uses -trimpath itself,
// which compiles every package again.
var trimFlag = func(folder string) string { return "-gcflags=-trimpath=" + folder }

var program = map[string]string{
	"kernels.go": `package main

//go:generate go run github.com/gpukit-go/gpukit/cmd/kernelgen move
//go:generate go run github.com/gpukit-go/gpukit/cmd/kernelgen -grid 2 Fill

func move(i int, bodies []Bodies, s []float32, n Bodies, _ bool) { bodies[i].push(s[i] * n.speed) }

func Fill(row, column int32, k []int16, width int32) { k[row*width+column] = int16(10*row + column) }
`,
	"bodies.go": `package main

type Bodies struct{ speed float32; pushes int }

func (b *Bodies) push(by float32) { b.speed += by; b.pushes++ }

var sync, moveSource int // The generated files must avoid these names.
`,
	"main.go": `package main

import ("context"; "fmt"; "github.com/gpukit-go/gpukit/gpukit"; "github.com/gpukit-go/gpukit/gpukit/array"; "github.com/gpukit-go/gpukit/gpukit/kernel")

// This comment stays out of the program.
func main() {
	ctx := context.Background()
	s, _ := gpukit.Open(ctx, gpukit.On("reference"))
	bodies, cells := []Bodies{{1, 0}, {2, 5}}, array.On(ctx, s).Zeros(gpukit.Int32, 2, 3)
	fmt.Println(runMove(ctx, s, 2, bodies, []float32{1, 2}, Bodies{speed: 10}, true), bodies)
	fmt.Println(RunFill(ctx, s, [2]int{2, 3}, cells, 3))
	fmt.Println(cells.Int32s())
	fmt.Println(runMove(ctx, s, 2, bodies, []float32{1}, Bodies{}, true))
	_, err := kernel.New(move)
	fmt.Println(err)
}
`,
}

func writeFiles(t *testing.T, folder string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestADeployedProgram(t *testing.T) {
	const module = "github.com/gpukit-go/gpukit"
	folder, executable := t.TempDir(), filepath.Join(t.TempDir(), "program")
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	// expect runs a command, which must print each of the wanted texts. With none, it must succeed.
	expect := func(command []string, wanted ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir, cmd.Env = folder, append(cmd.Environ(), "GOPROXY=off")
		out, err := cmd.CombinedOutput()
		if wanted == nil && err != nil {
			t.Fatalf("%v: %v\n%s", command, err, out)
		}
		for _, want := range wanted {
			if !strings.Contains(string(out), want) {
				t.Errorf("%v: want %q in:\n%s", command, want, out)
			}
		}
	}
	edit := func(name string, replacements ...string) {
		writeFiles(t, folder, map[string]string{name: strings.NewReplacer(replacements...).Replace(program[name])})
	}
	build := []string{"go", "build", trimFlag(folder), "-ldflags=-s -w", "-o", executable}
	writeFiles(t, folder, program)
	writeFiles(t, folder, map[string]string{"go.mod": read(t, root, "go.mod"), "go.sum": read(t, root, "go.sum")})
	expect([]string{"go", "mod", "edit", "-module=example.test/user", "-require=" + module + "@v0.0.0", "-replace=" + module + "=" + root})
	expect([]string{"go", "generate"})

	edit("main.go", "[]float32{1, 2}", "[]float64{1, 2}", "Bodies{}", "10")
	edit("kernels.go", "_ bool", "_ int")
	expect(build, "[]float64 does not satisfy", "cannot use 10", "move_kernel.go", "cannot use move")
	writeFiles(t, folder, program)

	edit("bodies.go", "b.pushes++", "b.pushes += 2") // an edit of a body needs no second go generate
	expect(build)
	if strings.Contains(read(t, executable), "This comment stays out") {
		t.Error("a file that the kernels do not use was embedded")
	}
	folder = t.TempDir()
	expect([]string{executable}, "<nil> [{11 2} {22 7}]\n<nil>\n[0 1 2 10 11 12] <nil>\n",
		"s[i]: index 1 is out of range for length 1 (kernels.go:6)", "cannot be read; a deployed program embeds it with go generate")
}

func TestWhatIsEmbedded(t *testing.T) {
	const kernel = "package p\nfunc k(i int, y []int) { y[i] = size }\n"
	for want, files := range map[string]map[string]string{
		"//go:embed b.go \"my k.go\"\n": {"my k.go": kernel, "b.go": "package p\nconst size = 1", "c.go": "package p\nfunc other() {}"},
		"//go:embed *.go\n":             {"a.go": kernel, "b.go": "//go:build !other\n\npackage p\nconst size = 1"},
		"*.go":                          {"a.go": "package p\nfunc k(i int, y []int) { y[i] = sizes[0] }\nvar sizes = []int{1}"},
		"kernel2.Slice[int]":            {"a.go": kernel + "const size = 1\nfunc kernel() {}"},
		"//go:build !other\n":           {"a.go": "//go:build !other\r\n\r\n" + kernel + "const size = 1"},
	} {
		folder := t.TempDir()
		writeFiles(t, folder, files)
		for range 2 { // the second run replaces the first one's file
			if err := generate(folder, build.Default, "k", 1); err != nil {
				t.Fatal(err)
			}
		}
		if got := read(t, folder, "k_kernel.go"); !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestMistakesWriteNothing(t *testing.T) {
	const own = "package p // written by hand"
	for want, source := range map[string]string{
		"declares the function k":                   "func other() {}",
		"a.go:2: a kernel has no go":                "func k(i, j int) { go k(i, j) }",
		"a.go:2:13: ":                               "func k(i int",
		"must start with 2 indices":                 "func k(i int, y []int) {}",
		"k_kernel.go exists, and was not generated": "func k(i, j int) {}",
	} {
		folder := t.TempDir()
		writeFiles(t, folder, map[string]string{"a.go": "package p\n" + source, "k_kernel.go": own})
		if err := generate(folder, build.Default, "k", 2); err == nil || !strings.Contains(err.Error(), want) || read(t, folder, "k_kernel.go") != own {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}
