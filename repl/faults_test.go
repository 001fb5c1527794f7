package repl

import "testing"

func TestAGPUsErrorStaysWithItsResult(t *testing.T) {
	const outside = "index 3 is out of range"
	d := newTestShell(t, "webgpu")
	d.ask("def pick(n):\n    take(ones(3), arange(n))")
	d.ask("y = take(ones(3), arange(4))")
	d.ask("t = time(lambda: pick(3))")
	d.ask("p = profile(lambda: pick(3))")
	d.want("compare(lambda x: x + 1, prepare=ones, sizes=[8], devices='webgpu', repeats=1).passed", "True")
	for _, bad := range []string{"time(lambda: pick(4))", "profile(lambda: pick(4))", "time(lambda: y + 1)", "y.tolist()"} {
		d.wantError(bad, outside)
	}
	d.ask("y[1:] = 2")
	d.wantError("y.tolist()", outside)
	d.ask("y[:] = 2")
	d.want("y.tolist()", "[2.0, 2.0, 2.0, 2.0]")
}
