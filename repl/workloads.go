package repl

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/gpukit/compare"
)

// dataWorkloads holds, by name, how a workload is made from a user's own data.
// Each is called as a function, with compare's data and settings as its arguments.
var dataWorkloads = map[string]*builtin{}

func init() {
	define(topicMeasure, "workloads()", "List what compare and profile take by name: on your data, and on simulated data.", listWorkloads)
}

func listWorkloads(c *call) error {
	var lines []string
	all := compare.Builtins()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		line := fmt.Sprintf("compare(%q", name)
		for _, k := range all[name] {
			line += fmt.Sprintf(", %s=%d", k.Name, k.Default)
		}
		lines = append(lines, line+")")
		if b := dataWorkloads[name]; b != nil {
			lines = append(lines, c.hang(fmt.Sprintf("compare(%q, ", name), strings.TrimPrefix(b.signature, name+"(")))
		}
	}
	return c.say(strings.Join(lines, "\n"))
}

// workload makes what the arguments of compare and profile describe.
func (c *call) workload(what starlark.Value, data starlark.Tuple, o sweep, settings *starlark.Dict) (w compare.Workload, err error) {
	name, named := starlark.AsString(what)
	f, callable := what.(starlark.Callable)
	switch {
	case callable && len(data) > 0:
		return w, errors.New("write the whole call, as in gemm(a, b), or a function of the size")
	case callable && settings.Len() > 0:
		key := plain(settings.Keys()[0])
		return w, fmt.Errorf("there is no parameter %s%s", key, suggest(key, builtins["compare"].binder().params))
	case callable:
		return c.functionWorkload(f, o)
	case !named:
		return w, mismatch(what, "a workload's name, a call or a function")
	case o.Prepare != starlark.None:
		return w, errors.New("prepare goes with a function of your own")
	case len(data) > 0:
		return c.dataWorkload(name, data, settings)
	}
	knobs := map[string]int{}
	for key, value := range settings.Entries() {
		if knobs[plain(key)], err = as[int](c, value); err != nil {
			return w, fmt.Errorf("%s: %w", plain(key), err)
		}
	}
	return compare.Builtin(name, c.Seed, knobs), nil
}

func (c *call) dataWorkload(name string, data starlark.Tuple, settings *starlark.Dict) (compare.Workload, error) {
	b := dataWorkloads[name]
	if b == nil {
		return compare.Workload{}, fmt.Errorf("%q is not a workload that takes data; see workloads()", name)
	}
	made, err := b.CallInternal(c.thread, data, settings.Items())
	if err != nil {
		return compare.Workload{}, err
	}
	return made.(*record).source.(compare.Workload), nil
}
