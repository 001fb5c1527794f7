package repl

import "testing"

const smoothInGo = `smooth = kernel("""
func smooth(i int, y, x []float32, a float32) {
    y[i] = x[i] + a*(x[max(i-1, 0)] - 2*x[i] + x[min(i+1, len(x)-1)])
}""")
def step(x):
    y = zeros(x.size)
    smooth(x.size, y, x, 0.25)
    return y`

func TestKernelInGo(t *testing.T) {
	d := newTestShell(t, "cpu")
	d.ask(smoothInGo)
	d.want("step(tensor([0, 4, 0, 8])).tolist()", "[1.0, 2.0, 3.0, 6.0]")
	d.want("smooth", "<kernel smooth(n, y []float32, x []float32, a float32)>")
	d.want("'@compute' in smooth.wgsl, '__global__' in smooth.cuda", "(True, True)")
	d.want("compare(step, prepare=random, sizes=[70], devices='cpu', repeats=1).passed", "True")
	d.ask("x, y = random(4), zeros(4)")
	d.wantError("smooth(5, y, x, 1)", "smooth: line 3: y[i]: index 4 is out of range for length 4")
	d.wantError("smooth(4, x, x, 1)", "y and x are the same data")
	d.wantError("smooth(4, y, [1], 1)", "x []float32: got a list; want a tensor")
	d.wantError("smooth(4, y, 'x', 1)", "argument 3", "tensor(values)")
	d.wantError("smooth(y, x, 1)", "the count of indices comes first: got tensor")
	d.wantError("smooth(4, y, x)", "takes 3 arguments")
	d.wantError("kernel('func k(i int) {\\n defer k(1) }')", "kernel: line 2", "defer")
	d.wantError("compare(smooth, sizes=[4])", "smooth is a kernel")
	d.wantPart("help(smooth)", "smooth(n, y []float32, x []float32, a float32)")
	d.want("step(tensor([1]))[0]", "1.0")
}

func TestLaunchTakesABlockAndSharedMemory(t *testing.T) {
	eachDialogue(t, func(t *testing.T, d *testShell, device string) {
		if device != "cuda" {
			t.Skip("CUDA C runs only on cuda")
		}
		d.ask(`source = """__global__ void reverse(const float *x, float *y, float add) {
    extern __shared__ float tile[];
    tile[threadIdx.x] = x[blockIdx.x * blockDim.x + threadIdx.x];
    __syncthreads();
    y[blockIdx.x * blockDim.x + threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x] + add;
}"""
x, y = arange(6.0), zeros(6)`)
		d.wantError("launch(source, 2, inputs=[x], outputs=[y], params=[10])", "block size")
		d.want("launch(source, 2, inputs=[x], outputs=[y], params=[10], block=3, shared=12)\ny.tolist()", "[12.0, 11.0, 10.0, 15.0, 14.0, 13.0]")
	})
}

func TestKernelTakesStructs(t *testing.T) {
	d := newTestShell(t, "cpu")
	d.ask(`move = kernel("""
type vec struct{ x, y float32 }
func (a *vec) add(b vec) { a.x += b.x; a.y += b.y }
type body struct { at, speed vec; steps int32 }
func move(i int, bodies []body, wind vec, scale [2]float32) {
    b := &bodies[i]
    b.at.add(vec{b.speed.x * scale[0], b.speed.y * scale[1]})
    b.at.add(wind)
    b.steps++
}""")
def step(at):
    bodies = {"at": at.copy(), "speed": {"x": ones(len(at)), "y": at[:, 0]}, "steps": zeros(len(at), dtype="int32")}
    move(len(at), bodies, {"x": 100, "y": 0}, [1, 10])
    return bodies["at"], bodies["steps"]`)
	d.want("[x.tolist() for x in step(tensor([[1, 2], [3, 4]]))]", "[[[102.0, 12.0], [104.0, 34.0]], [1, 1]]")
	d.want("compare(step, prepare=lambda n: random(n, 2), sizes=[70], devices='cpu', repeats=1).passed", "True")
	d.wantError("step(zeros(2, 3))", "bodies []body", "a row of 2 numbers")
	d.wantError("move(1, {}, {}, [])", "bodies []body: the field at is missing")
}

func TestKernelRunsOverAGridAndPrints(t *testing.T) {
	d := newTestShell(t, "cpu")
	d.ask(`k = kernel("func k(row, column int, y []float32) { y[row*3+column] = float32(row - column); if row+column == 3 { println(row, column) } }")`)
	d.wantPart("y = zeros(6)\nk((2, 3), y)\ny.tolist()", "1 2\n", "[0.0, -1.0, -2.0, 1.0, 0.0, -1.0]")
	d.wantError("k((2, 3, 4), y)", "must start with 3 indices")
	d.wantError("k((2, 'a'), y)", "the count of indices comes first")
}
