# Times the cases of cases.star and a Go kernel on one GPU and on cpu, and checks that their answers
# agree. The check sets gpu, rows, cols and runs before this text, and reads a timing from each line.
import numpy as np

diffuse = kernel("""
func diffuse(i int, y, x []float32, a float32) {
    y[i] = x[i] + a*(x[max(i-1, 0)] - 2*x[i] + x[min(i+1, len(x)-1)])
}""")

def all_cases(device):
    use(device)
    x = inputs(np, rows, cols)
    flat, y = x["a"].reshape(-1), zeros(rows * cols)

    def stencil():
        diffuse(y.size, y, flat, 0.25)
        return y

    return cases(np, segment_sum, x) + [("a stencil as a Go kernel", 8, stencil)]

def once(function):
    before = stats().device_time.seconds
    wall = duration(function()).seconds
    return wall, stats().device_time.seconds - before

# The first two runs compile and allocate. Of the others, the one with the median wall time counts.
def measure(device, name, bytes, function, runs):
    use(device)
    wall, on_device = sorted([once(function) for _ in range(2 + runs)][2:])[runs // 2]
    return function().copy(), {"by": device, "case": name, "wall": wall, "device": on_device, "bytes": bytes * rows * cols}

for on_gpu, on_cpu in zip(all_cases(gpu), all_cases("cpu")):
    got, timing = measure(gpu, on_gpu[0], on_gpu[1], on_gpu[2], runs)
    want, cpu_timing = measure("cpu", on_cpu[0], on_cpu[1], on_cpu[2], 1)
    timing["wrong"] = not np.allclose(got, want, rtol=1e-4, atol=0)
    print(json.encode(timing))
    print(json.encode(cpu_timing))
