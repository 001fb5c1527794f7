package repl

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/gpukit-go/gpukit/gpukit/amplicon"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/gpukit/taxonomy"
	"github.com/gpukit-go/gpukit/internal/app/workload/preset"
)

// workloads holds what compare and profile take by name. Each is called as a
// function, with their data and settings as its arguments.
var workloads = map[string]*builtin{}

func defineWorkload(signature, doc string, fn any) {
	b := newBuiltin("", signature, doc, fn)
	workloads[b.name] = b
}

// asCompare writes a workload's signature as it is typed.
func asCompare(b *builtin) (head, params string) {
	return fmt.Sprintf("compare(%q, ", b.name), strings.TrimPrefix(b.signature, b.name+"(")
}

func init() {
	define(topicMeasure, "workloads()", "List what compare and profile take by name. Without data, each uses simulated data.", listWorkloads)

	defineWorkload(fmt.Sprintf("align(reads=None, errors=None, *, centres=%d, screens=True, %s)", compare.DefaultAlignOptions().Centres, scoringKeywords()),
		"Screens, alignment and lambda against the most abundant sequences, by queries in a batch.", alignWorkload)
	defineWorkload("gemm(dtype='float32')", "Square matrices, by their side.", gemmWorkload)
	defineWorkload("classify(sequences=None, classifier=None, *, try_rc=False, **knobs)", "Taxonomy, by sequences.", classifyWorkload)
	defineWorkload("diversity(table=None, *, transpose=False, **knobs)", "Alpha diversity and Bray-Curtis, by samples.", diversityWorkload)
	defineWorkload("activate(networks=None, rows=None)",
		"Your networks by rows, which are random unless given. Without networks, one by its nodes, and rows is a number.", activateWorkload)
	defineWorkload("population(nodes=64, rows=4)", "Differently wired networks, by their number.",
		func(c *call, nodes, rows int) compare.Workload {
			return compare.Builtin("population", c.Seed, map[string]int{"nodes": nodes, "rows": rows})
		})
	defineWorkload("denoise(folder=None, *, filter=None, reverse_filter=None, single_end=False, **knobs)",
		"A whole amplicon run, by samples.", denoiseWorkload)
}

// knobsOf lists what a workload takes as **knobs.
func knobsOf(b *builtin) []preset.Knob {
	if !b.binder().fn.HasKwargs() {
		return nil
	}
	return preset.Knobs[b.name]
}

// checkSettings refuses a keyword that the workload does not know. It may as well
// be a misspelt one of compare's own.
func checkSettings(settings *starlark.Dict, known []string) error {
	for key := range settings.Entries() {
		if name := plain(key); !slices.Contains(known, name) {
			others := slices.DeleteFunc(slices.Concat(known, builtins["compare"].binder().params), func(param string) bool { return param == name })
			return fmt.Errorf("there is no parameter %s%s", name, suggest(name, others))
		}
	}
	return nil
}

func listWorkloads(c *call) error {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(workloads)) {
		b, doc := workloads[name], workloads[name].doc
		for i, k := range knobsOf(b) {
			if i == 0 {
				doc += " Knobs of the simulated data:"
			}
			doc += fmt.Sprintf(" %s=%d", k.Name, k.Default)
		}
		lines = append(lines, c.hang(asCompare(b)), c.hang("    ", doc))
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
		return w, checkSettings(settings, nil)
	case callable:
		return c.functionWorkload(f, o)
	case !named:
		return w, mismatch(what, "a workload's name, a call or a function")
	case o.Prepare != starlark.None:
		return w, errors.New("prepare goes with a function of your own")
	}
	b, err := oneOf(name, workloads)
	if err != nil {
		return w, err
	}
	known := slices.DeleteFunc(slices.Clone(b.binder().params), func(param string) bool { return param == "knobs" })
	for _, k := range knobsOf(b) {
		known = append(known, k.Name)
	}
	values, err := b.binder().bind(data, settings.Items())
	if err = cmp.Or(checkSettings(settings, known), err); err != nil {
		head, params := asCompare(b)
		return w, fmt.Errorf("%w\nUsage: %s%s", err, head, params)
	}
	made, err := b.invoke(c, values)
	if err != nil {
		return w, err
	}
	return made.(*record).source.(compare.Workload), nil
}

// simulatedOr returns the built-in workload if data is None, and otherwise what own makes.
func (c *call) simulatedOr(name string, data starlark.Value, knobs *starlark.Dict, own func() (compare.Workload, error)) (w compare.Workload, err error) {
	values := map[string]int{}
	for key, value := range knobs.Entries() {
		if data != starlark.None {
			return w, fmt.Errorf("%s is no setting for your own data; see workloads()", plain(key))
		}
		if values[plain(key)], err = as[int](c, value); err != nil {
			return w, fmt.Errorf("%s: %w", plain(key), err)
		}
	}
	if data == starlark.None {
		return compare.Builtin(name, c.Seed, values), nil
	}
	return own()
}

func alignWorkload(c *call, data starlark.Value, rates *errorRates, centres int, screens bool, scores scoring) (w compare.Workload, err error) {
	o := compare.AlignOptions{Scoring: scores.resolve(), Centres: centres, NoScreens: !screens}
	if rates != nil {
		o.Errors = rates.Errors
	}
	if data == starlark.None {
		simulated, err := preset.Reads(c.Seed)
		w = compare.Align(simulated, o)
		w.Seed = c.Seed
		return w, err
	}
	r, err := as[*reads](c, data)
	if err != nil {
		return w, fmt.Errorf("reads: %w", err)
	}
	w = compare.Align(r.Uniques, o)
	w.Inputs = r.inputs
	return w, nil
}

func gemmWorkload(c *call, dtype string) (compare.Workload, error) {
	wide, err := oneOf(dtype, map[string]int{"float32": 0, "float64": 1})
	return compare.Builtin("gemm", c.Seed, map[string]int{"float64": wide}), err
}

func classifyWorkload(c *call, data, model starlark.Value, tryRC bool, knobs *starlark.Dict) (compare.Workload, error) {
	if (data == starlark.None) != (model == starlark.None) || data == starlark.None && tryRC {
		return compare.Workload{}, errors.New("give both sequences and a classifier, or only knobs")
	}
	return c.simulatedOr("classify", data, knobs, func() (w compare.Workload, err error) {
		queries, err := toSequences(c, data)
		if err != nil {
			return w, fmt.Errorf("sequences: %w", err)
		}
		var reference *taxonomy.Reference
		if k, failed := as[*classifier](c, model); failed == nil {
			reference = k.reference
		} else if reference, err = toReference(c, model, taxonomy.Detect); err != nil {
			return w, err
		}
		return withInputs(compare.Classify(reference, queries, taxonomy.Options{Seed: c.Seed, TryRC: tryRC}), data, model), nil
	})
}

func diversityWorkload(c *call, data starlark.Value, transpose bool, knobs *starlark.Dict) (compare.Workload, error) {
	return c.simulatedOr("diversity", data, knobs, func() (w compare.Workload, err error) {
		counts, err := toCounts(c, data, transpose)
		if err != nil {
			return w, err
		}
		return withInputs(compare.Diversity(counts), data), nil
	})
}

func activateWorkload(c *call, data, given starlark.Value) (w compare.Workload, err error) {
	if data == starlark.None {
		knobs := map[string]int{}
		if given != starlark.None {
			if knobs["rows"], err = as[int](c, given); err != nil {
				return w, fmt.Errorf("rows: %w", err)
			}
		}
		return compare.Builtin("activate", c.Seed, knobs), nil
	}
	networks, err := toNetworks(c, data)
	if err != nil {
		return w, fmt.Errorf("networks: %w", err)
	}
	rows, err := toRows(c, given, networks[0].Network)
	if err != nil {
		return w, err
	}
	return withInputs(compare.Activate(c.Seed, unwrap(networks), rows), data, given), nil
}

func denoiseWorkload(c *call, data starlark.Value, filter, reverseFilter *amplicon.Filter, singleEnd bool, knobs *starlark.Dict) (compare.Workload, error) {
	if data == starlark.None && (filter != nil || reverseFilter != nil || singleEnd) {
		return compare.Workload{}, errors.New("filters and single_end need a folder of reads")
	}
	return c.simulatedOr("denoise", data, knobs, func() (w compare.Workload, err error) {
		dir, err := as[path](c, data)
		if err != nil {
			return w, fmt.Errorf("folder: %w", err)
		}
		config, err := folderOptions{Filter: filter, ReverseFilter: reverseFilter, SingleEnd: singleEnd}.config(c, dir)
		var files [][]string
		for _, s := range config.Samples {
			files = append(files, s.Files)
		}
		return compare.Denoise(files, config.Read, config.Denoise), err
	})
}

// withInputs records in w those of the arguments that name files.
func withInputs(w compare.Workload, args ...starlark.Value) compare.Workload {
	for _, arg := range args {
		if name, ok := starlark.AsString(arg); ok {
			w.Inputs = append(w.Inputs, inputsOf(expandHome(name))...)
		}
	}
	return w
}

// inputsOf identifies a file. A string that was data and not a name gives nothing.
func inputsOf(name string) []compare.Input {
	if input, err := compare.InputFile(name); err == nil {
		return []compare.Input{input}
	}
	return nil
}
