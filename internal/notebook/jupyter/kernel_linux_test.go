package jupyter

import (
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

const imports = `import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"time"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/gpukit/nb"
)
`

// square declares a function that multiplies a named tensor by itself, and prints whether
// that compiled or uploaded anything.
const square = imports + `
func square(device string) {
	ctx, s := nb.Start(gpukit.On(device))
	before := s.Stats()
	w := nb.Must(s.Keep(ctx, "w", func() (*gpukit.Tensor, error) { return s.Upload(ctx, []float32{1, 2, 3, 4}, 2, 2) }))
	product := nb.Must(nb.Must(s.GEMM(ctx, w, w)).Float32s(ctx))
	cost := s.Stats().Since(before)
	fmt.Println(device, product, "compiled", cost.PipelinesCompiled > 0, "uploaded", cost.BytesUploaded)
}
`

func TestKernel(t *testing.T) {
	s := startServer(t)
	response := devtest.Must(http.Get(s.url + "/api/kernels"))
	if _ = response.Body.Close(); response.StatusCode != http.StatusForbidden {
		t.Errorf("without the token the server answers %s", response.Status)
	}
	if !exists(filepath.Join(s.dir, "tour.ipynb")) {
		t.Error("the examples were not copied")
	}

	k := s.startKernel(t)
	output, ok := k.run(t, square+"%%\nsquare(\"cpu\")\nsquare(\"webgpu\")\nfmt.Println(debug.ReadBuildInfo())")
	if strings.Contains(output, "open webgpu") {
		devtest.Missing(t, "%s", output)
	}
	for _, want := range []string{"cpu [7 10 15 22] compiled false uploaded 16", "webgpu [7 10 15 22] compiled true uploaded 16", "CGO_ENABLED=0"} {
		if !ok || !strings.Contains(output, want) {
			t.Fatalf("the first cell does not show %q:\n%s", want, output)
		}
	}
	const warm = "webgpu [7 10 15 22] compiled false uploaded 0"

	t.Run("a later cell compiles and uploads nothing, and finds unnamed tensors freed", func(t *testing.T) {
		k.expect(t, `%%
square("cpu")
square("webgpu")
ctx, s := nb.Start(gpukit.On("webgpu"))
nb.Must(s.Zeros(ctx, gpukit.Uint8, 1<<24))
fmt.Println("large:", s.Stats().BytesInUse >= 1<<24)`, "cpu [7 10 15 22] compiled false uploaded 0", warm, "large: true")
		k.expect(t, `%%
_, s := nb.Start(gpukit.On("webgpu"))
fmt.Println("large:", s.Stats().BytesInUse >= 1<<24, "pooled:", s.Stats().BytesReserved >= 1<<24)`, "large: false pooled: true")
	})

	t.Run("an interrupt cancels work and keeps the session", func(t *testing.T) {
		interrupted := false
		output, ok := k.run(t, `%%
square("reference")
ctx, s := nb.Start(gpukit.On("reference"))
nb.Must(compare.Run(ctx, compare.Func("nap", func(context.Context, *gpukit.Session, int) (any, error) {
	time.Sleep(120 * time.Millisecond)
	return 1, nil
}, 1, 2, 3), compare.Devices("cpu"), compare.Repeats(1)))
x := nb.Must(s.Zeros(ctx, gpukit.Float32, 8192, 8192))
time.AfterFunc(300*time.Millisecond, func() { fmt.Println("under way") })
nb.Show(s.GEMM(ctx, x, x)) // the better part of an hour`, func(output string) bool {
			if !interrupted && strings.Contains(output, "under way") {
				interrupted = true
				s.call(t, "POST", k.path+"/interrupt")
			}
			return false
		})
		if ok || !strings.Contains(output, "interrupted") || !strings.Contains(output, "<progress") {
			t.Errorf("want a progress bar and then an interruption, got\n%s", output)
		}
		k.expect(t, `%%
square("reference")
square("webgpu")
_, s := nb.Start(gpukit.On("reference"))
for s.Stats().BytesInUse > 1<<20 { // until the product is given up
	time.Sleep(10 * time.Millisecond)
}`, "reference [7 10 15 22] compiled false uploaded 0", warm)
	})

	t.Run("a killed GPU worker leaves the notebook alive", func(t *testing.T) {
		kill(t, s.process(t, "gpukit worker"))
		k.expect(t, `%%
ctx, s := nb.Start(gpukit.On("webgpu"))
_, err := s.Zeros(ctx, gpukit.Float32, 4)
fmt.Println("lost:", errors.Is(err, gpukit.ErrDeviceLost), nb.Must(s.Reopen(ctx)))
square("cpu")
square("webgpu")`, "lost: true [w]", "cpu [7 10 15 22] compiled false uploaded 0", "webgpu [7 10 15 22] compiled true uploaded 16")
	})

	t.Run("a mistyped package is refused without a look-up, and a reset keeps the library", func(t *testing.T) {
		output, ok := k.run(t, "import \""+modulePath+"/gpukit/comprae\"\n%%\ncomprae.Run()")
		if ok || !strings.Contains(output, "gpukit has no package") {
			t.Errorf("got %v:\n%s", ok, output)
		}
		k.expect(t, "%reset")
		k.expect(t, square+"%%\nsquare(\"webgpu\")", warm)
	})

	t.Run("the explorer draws its defaults when no page answers", func(t *testing.T) {
		k.expect(t, "%%\nnb.Explore(\"gemm\")", "Parity holds", "Figure:", "could not connect")
	})

	t.Run("a kept value is reused until it is forgotten, and a mistyped name lists the others", func(t *testing.T) {
		k.expect(t, `%%
square("cpu")
ctx, s := nb.Start(gpukit.On("cpu"))
s.Kept(ctx, "v")`, "uploaded 0", `no tensor is kept as "v" on cpu; the kept names are "w"`)
		k.expect(t, `%%
ctx, s := nb.Start(gpukit.On("cpu"))
nb.Check(s.Forget(ctx, "w"))
square("cpu")
square("cpu")`, "uploaded 16", "uploaded 0")
	})

	t.Run("a restart starts afresh", func(t *testing.T) {
		s.leavesNothing(t, func() { s.call(t, "POST", k.path+"/restart") })
		k.connect(t)
		k.expect(t, square+"%%\nsquare(\"webgpu\")", "compiled true uploaded 16")
	})

	t.Run("a shutdown leaves nothing", func(t *testing.T) {
		s.leavesNothing(t, func() { s.call(t, "DELETE", k.path) })
	})

	// The remaining tests end a kernel while a cell is running and using a GPU.
	const ignoreInterrupts = "signal.Ignore(os.Interrupt)"
	busy := func(t *testing.T, statement string) *kernel {
		k := s.startKernel(t)
		output, ok := k.run(t, imports+`%%
nb.Start(gpukit.On("webgpu"))
`+statement+`
fmt.Println("busy")
time.Sleep(time.Hour)`, func(output string) bool { return strings.Contains(output, "busy") })
		if !ok {
			t.Fatal(output)
		}
		return k
	}
	t.Run("a killed GoNB leaves nothing", func(t *testing.T) {
		k := busy(t, ignoreInterrupts)
		s.leavesNothing(t, func() { kill(t, s.process(t, "gonb --kernel")) })
		s.call(t, "DELETE", k.path)
	})
	t.Run("a killed kernel leaves nothing once Jupyter has started it again", func(t *testing.T) {
		k := busy(t, "")
		s.leavesNothing(t, func() { kill(t, s.process(t, "gpukit kernel")) })
		k.connect(t)
		k.expect(t, "!echo again", "again")
		s.call(t, "DELETE", k.path)
	})
	t.Run("a killed Jupyter leaves nothing", func(t *testing.T) {
		busy(t, ignoreInterrupts)
		s.leavesNothing(t, func() { kill(t, s.process(t, "jupyter-lab")) })
	})
}

func kill(t *testing.T, pid int) {
	t.Helper()
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the process is gone", func() bool { return !running(pid) })
}

// leavesNothing calls end, and checks that all the kernel's processes exit and that the
// folder of its socket is removed.
func (s *server) leavesNothing(t *testing.T, end func()) {
	t.Helper()
	wrapper := s.process(t, "gpukit kernel")
	processes := descendants(wrapper)
	sockets := devtest.Must(filepath.Glob(filepath.Join(s.temp, scratchPrefix+"*", "socket")))
	if len(processes) < 2 || len(sockets) != 1 {
		t.Fatalf("want GoNB, a worker and a socket; there are %v and %v", processes, sockets)
	}
	processes[wrapper] = "gpukit kernel"
	end()
	for pid, line := range processes {
		eventually(t, line+" has ended", func() bool { return !running(pid) })
	}
	eventually(t, "the socket's folder is gone", func() bool { return !exists(filepath.Dir(sockets[0])) })
}
