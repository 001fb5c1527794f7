// Package numpyprocess runs a user's function in NumPy, in a child python3 process.
package numpyprocess

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/gpukit-go/gpukit/internal/files/arrayfile"
	"github.com/gpukit-go/gpukit/internal/hostslice"
)

//go:embed server.py
var server string

const (
	python       = "python3"
	installNumPy = "python3 -m pip install numpy"
)

// threadVariables limit the threads of the BLAS libraries that NumPy may be built with.
var threadVariables = []string{"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"}

// A Process is a running Python that holds one [Program]. Cancelling the context of a call ends the
// process, and the next Load starts another.
type Process struct {
	// Version names the versions of NumPy and Python.
	Version string

	threads  int
	cmd      *exec.Cmd // nil if the process has ended
	requests io.Writer
	replies  *bufio.Reader
	stderr   bytes.Buffer
}

type request struct {
	Do      string        `json:"do"`
	Program *Program      `json:"program,omitempty"`
	Arrays  []arrayHeader `json:"arrays,omitempty"`
	Finals  []int         `json:"finals,omitempty"`
	Double  bool          `json:"double"`
	Seed    int           `json:"seed"`
}

type reply struct {
	Version     string
	Error       string
	Nanoseconds time.Duration
	Changed     []int
	Arrays      []arrayHeader

	arrays []arrayfile.Array
}

// An arrayHeader announces an array. The elements follow the message, unless they are Texts.
type arrayHeader struct {
	Name  string   `json:"name"`
	DType string   `json:"dtype"`
	Shape []int    `json:"shape"`
	Texts []string `json:"texts"`
}

// Start starts the python3 on the PATH, and limits its BLAS to the given number of threads.
func Start(ctx context.Context, threads int) (*Process, error) {
	p := &Process{threads: threads}
	return p, p.start(ctx)
}

func (p *Process) start(ctx context.Context) error {
	cmd := exec.Command(python, "-c", server)
	cmd.Env, cmd.Stderr, cmd.WaitDelay = cmd.Environ(), &p.stderr, time.Second
	for _, name := range threadVariables {
		cmd.Env = append(cmd.Env, name+"="+strconv.Itoa(p.threads))
	}
	requests, inErr := cmd.StdinPipe()
	replies, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	p.stderr.Reset()
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("%w; install Python 3, and then NumPy with: %s", err, installNumPy)
	}
	p.cmd, p.requests, p.replies = cmd, requests, bufio.NewReader(replies)
	greeting, err := p.exchange(ctx, nil)
	if err != nil && strings.Contains(err.Error(), "No module named 'numpy'") {
		return fmt.Errorf("%s has no NumPy; activate an environment that has it, or install it with: %s", cmd.Path, installNumPy)
	}
	p.Version = greeting.Version
	return err
}

// Close ends the process.
func (p *Process) Close() { _ = p.stop() }

// stop ends the process, and returns how it ended.
func (p *Process) stop() error {
	if p.cmd == nil {
		return nil
	}
	cmd := p.cmd
	p.cmd, _ = nil, cmd.Process.Kill() // it may have ended already
	return cmd.Wait()
}

// Load gives Python a program, in place of the one it has.
func (p *Process) Load(ctx context.Context, program Program) error {
	if p.cmd == nil {
		if err := p.start(ctx); err != nil {
			return err
		}
	}
	_, err := p.exchange(ctx, &request{Do: "load", Program: &program}, program.Buffers...)
	return err
}

// Run makes the program's call on the original values of its inputs, and returns the time of the call
// alone.
func (p *Process) Run(ctx context.Context) (time.Duration, error) {
	r, err := p.exchange(ctx, &request{Do: "run"})
	return r.Nanoseconds, err
}

// Changed returns the indices of the inputs whose values the last Run changed. If it changed none and
// returned nothing, Changed returns them all.
func (p *Process) Changed(ctx context.Context) ([]int, error) {
	r, err := p.exchange(ctx, &request{Do: "changed"})
	return r.Changed, err
}

// Answer returns the arrays in the result of the last Run, followed by the final values of the inputs
// whose indices are in finals. The Data of a result that holds text is a []string.
func (p *Process) Answer(ctx context.Context, finals []int) ([]arrayfile.Array, error) {
	r, err := p.exchange(ctx, &request{Do: "answer", Finals: finals})
	return r.arrays, err
}

// WideAnswer makes the program's call in float64, or in long double if double is set, and returns what
// Answer would. Its distance from Answer estimates NumPy's own rounding error. The result varies with
// seed if the program uses numpy.linalg, which has no long double.
func (p *Process) WideAnswer(ctx context.Context, finals []int, double bool, seed int) ([]arrayfile.Array, error) {
	r, err := p.exchange(ctx, &request{Do: "wide", Finals: finals, Double: double, Seed: seed})
	return r.arrays, err
}

// exchange sends a request, unless it is nil, and waits for the reply.
func (p *Process) exchange(ctx context.Context, q *request, arrays ...arrayfile.Array) (r reply, err error) {
	if p.cmd == nil {
		return r, errors.New(python + " has ended")
	}
	process := p.cmd.Process
	finished := context.AfterFunc(ctx, func() { _ = process.Kill() })
	if q != nil {
		err = p.send(*q, arrays)
	}
	if err == nil {
		r, err = p.receive()
	}
	switch {
	case !finished():
		p.Close()
		return r, ctx.Err()
	case err != nil:
		ending := p.stop()
		lines := strings.Split(strings.TrimSpace(p.stderr.String()), "\n")
		if last := lines[len(lines)-1]; last != "" {
			return r, fmt.Errorf("%s ended: %s", python, last)
		}
		return r, fmt.Errorf("%s ended: %w", python, errors.Join(ending, err))
	case r.Error != "":
		return r, errors.New(r.Error)
	}
	return r, nil
}

func (p *Process) send(q request, arrays []arrayfile.Array) error {
	for _, a := range arrays {
		q.Arrays = append(q.Arrays, arrayHeader{DType: reflect.TypeOf(a.Data).Elem().Name(), Shape: a.Shape})
	}
	err := json.NewEncoder(p.requests).Encode(q)
	for _, a := range arrays {
		if err == nil {
			err = binary.Write(p.requests, binary.NativeEndian, a.Data)
		}
	}
	return err
}

func (p *Process) receive() (r reply, err error) {
	line, err := p.replies.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &r)
	}
	for _, header := range r.Arrays {
		a := arrayfile.Array{Name: header.Name, Shape: header.Shape, Data: header.Texts}
		if hostslice.Has(header.DType) && err == nil {
			count := 1
			for _, n := range header.Shape {
				count *= n
			}
			a.Data = hostslice.Make(header.DType, count).Interface()
			err = binary.Read(p.replies, binary.NativeEndian, a.Data)
		}
		r.arrays = append(r.arrays, a)
	}
	return r, err
}
