package jupyter

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gpukit-go/gpukit/internal/notebook/cell"
	"github.com/gpukit-go/gpukit/internal/notebook/relay"
	"github.com/gpukit-go/gpukit/internal/progress"
)

// jupyterCommand prepares a Jupyter program that offers the given kernels. Their
// specs go in a scratch folder, so the user's own Jupyter is not changed.
func (h *Home) jupyterCommand(ctx context.Context, name string, kernels []Kernel, env []string) (*exec.Cmd, *scratchDir, error) {
	program, err := h.jupyterProgram(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	scratch, err := newScratch()
	if err != nil {
		return nil, nil, err
	}
	err = writeFiles(scratch.dir, map[string][]byte{
		// An empty configuration file replaces the user's, which might turn the token off
		// or change what nbconvert writes.
		"config.json": []byte("{}"),
		"labconfig/default_setting_overrides.json": fmt.Appendf(nil,
			`{"@jupyterlab/completer-extension:manager": {"providerTimeout": %d}, "@jupyterlab/apputils-extension:notification": {"fetchNews": "false"}}`,
			labCompletionTimeout.Milliseconds()),
	})
	for _, k := range kernels {
		if err == nil {
			_, err = h.InstallSpec(scratch.dir, k)
		}
	}
	if err != nil {
		scratch.remove()
		return nil, nil, err
	}
	cmd := exec.CommandContext(ctx, program, "--config="+filepath.Join(scratch.dir, "config.json"))
	cmd.Env = append(append(cmd.Environ(), env...), relay.CompletionTimeoutEnv+"="+labCompletionTimeout.String())
	for _, variable := range []string{"JUPYTER_PATH", "JUPYTER_CONFIG_PATH"} {
		folders := append([]string{scratch.dir}, filepath.SplitList(os.Getenv(variable))...)
		cmd.Env = append(cmd.Env, variable+"="+strings.Join(folders, string(filepath.ListSeparator)))
	}
	return cmd, scratch, nil
}

// labCompletionTimeout is how long the JupyterLab that gpukit starts waits for completions. Its
// default of one second is too short for gopls.
const labCompletionTimeout = 15 * time.Second

// Lab holds the options for serving a folder of notebooks with JupyterLab.
type Lab struct {
	Dir     string
	Port    int // if it is taken, the next free port is used; 0 lets the system choose
	Browser bool
	Env     []string // extra environment variables for cells
	Args    []string // more arguments for jupyter-lab
}

// RunLab serves JupyterLab on loopback, with a token, until ctx ends or the user shuts the server
// down. JupyterLab's messages, which include its address, are written to log.
func (h *Home) RunLab(ctx context.Context, lab Lab, log io.Writer) error {
	kernels, err := h.Prepare(ctx)
	if err != nil {
		return err
	}
	cmd, scratch, err := h.jupyterCommand(ctx, "jupyter-lab", kernels, lab.Env)
	if err != nil {
		return err
	}
	defer scratch.remove()
	firstExample := "tour.ipynb"
	if h.noGo != nil {
		firstExample = "numpy.ipynb"
	} else if _, hasGopls := h.findGopls(); !hasGopls {
		progress.Note(ctx, "completion with Tab is off in Go cells, because gopls is not installed; add --gopls to install it")
	}
	cmd.Dir = lab.Dir
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = withoutVariables(cmd.Env, "JUPYTER_TOKEN", "JUPYTER_TOKEN_FILE") // without these, Jupyter generates a token and prints it
	cmd.Args = append(cmd.Args, "-y", "--ip=127.0.0.1", "--port="+strconv.Itoa(lab.Port),
		"--ServerApp.open_browser="+strconv.FormatBool(lab.Browser),
		"--MappingKernelManager.default_kernel_name="+kernels[0].Name,
		"--LabApp.extension_manager=readonly", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
	if os.Getuid() == 0 {
		cmd.Args = append(cmd.Args, "--allow-root")
	}
	if exists(filepath.Join(lab.Dir, firstExample)) {
		cmd.Args = append(cmd.Args, "--LabApp.default_url=/lab/tree/"+firstExample)
	}
	cmd.Args = append(cmd.Args, lab.Args...)
	if err := runChild(cmd); err != nil && ctx.Err() == nil {
		return fmt.Errorf("JupyterLab: %w", err)
	}
	return nil
}

func withoutVariables(env []string, names ...string) []string {
	return slices.DeleteFunc(env, func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(names, name)
	})
}

// Execute runs the notebook at path headless, with the notebook's folder as the working directory. It
// returns the notebook's JSON with the new outputs. It stops at a cell that fails. Cells see the
// variables in env.
func (h *Home) Execute(ctx context.Context, path string, env ...string) ([]byte, error) {
	source, err := ReadNotebook(path)
	if err != nil {
		return nil, err
	}
	kernel := source.Kernel()
	if kernel == GoKernel {
		if err := h.prepareGo(ctx); err != nil {
			return nil, err
		}
	}
	cmd, scratch, err := h.jupyterCommand(ctx, "jupyter-nbconvert", []Kernel{kernel}, append([]string{cell.HeadlessEnv + "=1"}, env...))
	if err != nil {
		return nil, err
	}
	defer scratch.remove()
	// The notebook goes to standard input as UTF-8. Given a path, nbconvert would
	// treat it as a glob pattern, and would refuse a file in another encoding.
	cmd.Args = append(cmd.Args, "--stdin", "--stdout", "--to=notebook", "--execute", "--coalesce-streams",
		"--ExecutePreprocessor.kernel_name="+kernel.Name, "--ExecutePreprocessor.record_timing=False",
		"--ExecutePreprocessor.startup_timeout=180", "--ExecutePreprocessor.timeout=-1")
	cmd.Dir = filepath.Dir(path)
	var executed, log bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(source.raw), &executed, &log
	switch err := runChild(cmd); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("%s: %s", path, nbconvertFailure(err, log.String()))
	}
	return executed.Bytes(), nil
}

var (
	nbclientError = regexp.MustCompile(`(?s)\nnbclient\.exceptions\.\w+: (.*)`)
	invalidError  = regexp.MustCompile(`(?s)\nnbformat\.[\w.]*ValidationError: ([^\n]*).*?\nOn instance([^\n]*):`)
	ansiColours   = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

// nbconvertFailure extracts the failing cell and its error from nbconvert's log, which also
// holds GoNB's log and a Python traceback. If nbconvert could not start or was killed, the
// log names no cell, and the result is err with the end of the log.
func nbconvertFailure(err error, log string) string {
	log = ansiColours.ReplaceAllString(log, "")
	if match := nbclientError.FindStringSubmatch(log); match != nil {
		return strings.TrimSpace(match[1])
	}
	if match := invalidError.FindStringSubmatch(log); match != nil {
		return strings.TrimSuffix(fmt.Sprintf("not a valid notebook: %s, at %s", match[1], match[2]), ", at ")
	}
	return strings.TrimSpace(fmt.Sprintf("nbconvert failed: %v\n%s", err, lastLines(log, 20)))
}
