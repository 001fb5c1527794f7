# A user's own computations, on one GPU and on cpu. The check sets gpu and n before this text.

diffuse = kernel("""
func diffuse(i int, y, x []float32, a float32) {
    y[i] = x[i] + a*(x[max(i-1, 0)] - 2*x[i] + x[min(i+1, len(x)-1)])
}""")

def expression(x):
    return tanh(3 * x) * exp(-x * x) + 2

def reduction(x):
    return (x * x).mean()

def stencil(x):
    y = zeros(x.size)
    diffuse(x.size, y, x, 0.25)
    return y

def measure(title, function):
    result = compare(function, prepare=random, sizes=[n], devices=["cpu", gpu], repeats=5, budget=0)
    if not result.passed:
        fail(title, "differs from the reference:", result)
    times = {label.split(" ")[0]: median for label, median in zip(result.timings.device, result.timings.median)}
    print("* %s of %d values: %d%% of cpu's time" % (title, n, int(100 * times[gpu] / times["cpu"])))

measure("an array expression", expression)
measure("a mean of squares", reduction)
measure("a stencil in Go", stencil)
