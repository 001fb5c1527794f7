package jupyter

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gpukit-go/gpukit/internal/notebook/variables"
)

// A patch corrects a pinned module before its programs are built.
type patch struct {
	module string
	edits  []textEdit
	files  map[string][]byte // new files, by their paths in the module
}

// A textEdit replaces from with to in a file of the module. from must occur exactly once.
type textEdit struct{ file, from, to string }

// patchedCopies is the folder, beside go.mod, that holds the patched modules.
const patchedCopies = "patched"

var (
	//go:embed gonbhook.go.txt
	gonbHook []byte
	//go:embed goimportshook.go.txt
	goimportsHook []byte
)

// gonbPatch makes GoNB call the kernel, which keeps the notebook's variables, and fail a cell whose
// shell command fails. It also has the kernel word the errors of a build, and makes gopls usable at the first Tab.
var gonbPatch = patch{
	module: "github.com/janpfeifer/gonb",
	files:  map[string][]byte{"internal/goexec/gpukit.go": gonbHook},
	edits: []textEdit{
		{"internal/goexec/execcode.go", "output, err := cmd.CombinedOutput()", "output, err := s.gpukitBuild(msg, cmd, fileToCellIdAndLines)"},
		{"internal/goexec/execcode.go", "return s.Execute(msg, fileToCellIdAndLine)", "return gpukitEnd(msg, s.Execute(msg, fileToCellIdAndLine))"},
		{"internal/specialcmd/specialcmd.go", `case "ls", "list":`, `case "vars", "drop": return goexec.GpukitMagic(msg, parts...); case "ls", "list":`},
		{"internal/specialcmd/specialcmd.go", "resetDefinitions(msg, goExec)", `resetDefinitions(msg, goExec); if err := goexec.GpukitMagic(msg, "reset"); err != nil { return err }`},
		// gopls is told of each change to the file that declares the variables.
		{"internal/goexec/inspect.go", `"go.work", "other.go",`, `"go.work", "other.go", "` + variables.FileName + `",`},
		// Executor.Exec returns no error for a command that fails.
		{"internal/specialcmd/specialcmd.go", "InDir(execDir).Exec()", "InDir(execDir).ExecOrFail()"},
		{"internal/specialcmd/specialcmd.go", "WithInputs(MillisecondsWaitForInput).Exec()", "WithInputs(MillisecondsWaitForInput).ExecOrFail()"},
		{"internal/specialcmd/specialcmd.go", "WithPassword(MillisecondsWaitForInput).Exec()", "WithPassword(MillisecondsWaitForInput).ExecOrFail()"},
		{"internal/specialcmd/cellmagic.go", "\t\tExec()", "\t\tExecOrFail()"},
		{"internal/jpyexec/jpyexec.go", "// ExitError returns", `func (exec *Executor) ExecOrFail() error {
			if err := exec.Exec(); err != nil { return err }
			return exec.exitError
		}
		// ExitError returns`},
		{"internal/goexec/errorpublish.go", "nbErr := newGonbErrors(s, fileToCellIdAndLine, errorMsg, err)", "nbErr := s.gpukitExplain(fileToCellIdAndLine, errorMsg, err)"},
		{"internal/goexec/errorpublish.go", "nbErr.PublishWithHTML(msg)\n\t\treturn err", "return nbErr"},
		// GoNB parses a line number and a column from any line of standard error that contains "main.go:N", and
		// panics on some. It does so only to list those places again, below the output that already has them.
		{"internal/goexec/execcode.go", "parsed := w.state.parseErrorLine(lineStr, w.codeLines, w.fileToCellIdAndLine)", "var parsed errorLine"},
		// The cell's error gives the exit status, which GoNB would also print.
		{"internal/jpyexec/jpyexec.go", "_ = kernel.PublishWriteStream(exec.Msg, kernel.StreamStderr, errMsg)", "_ = errMsg"},
		// GoNB sleeps for 12 seconds before it connects to gopls, and gives up on a question after 8, which is
		// less than gopls may need to read the library for the first time.
		{"internal/goexec/goplsclient/exec.go", "case <-time.After(ConnectTimeout):", "case <-time.After(200 * time.Millisecond):"},
		{"internal/goexec/goplsclient/exec.go", "\t\t<-time.After(ConnectTimeout)", "\t\t<-time.After(50 * time.Millisecond)"},
		{"internal/goexec/goplsclient/conn.go", "CommunicationTimeout = 8000 * time.Millisecond", "CommunicationTimeout = 2 * time.Minute"},
	},
}

// goimportsPatch lets a notebook's variable have the name of a standard package, such as image or path.
// goimports imports the package only if it exports everything that the cell selects from that name.
var goimportsPatch = patch{
	module: "golang.org/x/tools",
	files:  map[string][]byte{"internal/imports/gpukit.go": goimportsHook},
	edits: []textEdit{
		{"internal/imports/fix.go", "addGlobals(otherFile, globals)", `p.gpukitAddGlobals(otherFile, globals, "` + variables.FileName + `")`},
		// Most cells leave some of the notebook's imports unused, and goimports would run `go list` for each such cell.
		{"internal/imports/fix.go", "!hasDeleteFix(fixes)", `!gpukitNeedsRealNames(fixes, "` + modulePath + `")`},
	},
}

// applyPatch makes the module in dir use a patched copy of p.module. A copy is needed
// because Go does not allow an overlay on files in the module cache.
func (h *Home) applyPatch(ctx context.Context, dir string, p patch) error {
	if err := h.runGo(ctx, dir, "mod", "download", p.module); err != nil {
		return err
	}
	list := exec.CommandContext(ctx, h.goCommand, "list", "-m", "-f", "{{.Dir}}", p.module)
	list.Dir, list.Env = dir, append(os.Environ(), cellGoEnv...)
	published, err := list.Output()
	if err != nil {
		return fmt.Errorf("%s: %w", list, err)
	}
	root := filepath.Join(dir, patchedCopies, filepath.FromSlash(p.module))
	if err := os.CopyFS(root, os.DirFS(strings.TrimSpace(string(published)))); err != nil {
		return err
	}
	if err := writeFiles(root, p.files); err != nil {
		return err
	}
	for _, e := range p.edits {
		if err := e.apply(root); err != nil {
			return fmt.Errorf("patch %s: %w", p.module, err)
		}
	}
	return h.runGo(ctx, dir, "mod", "edit", "-replace", p.module+"=./"+patchedCopies+"/"+p.module)
}

func (e textEdit) apply(root string) error {
	path := filepath.Join(root, filepath.FromSlash(e.file))
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if n := strings.Count(string(text), e.from); n != 1 {
		return fmt.Errorf("%s holds %q %d times, not once", e.file, e.from, n)
	}
	return os.WriteFile(path, []byte(strings.Replace(string(text), e.from, e.to, 1)), 0o666)
}
