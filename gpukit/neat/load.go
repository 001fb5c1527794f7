package neat

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/gpukit-go/gpukit/internal/textio"
)

// Load reads a JSON file of neataptic, NeatapticTS or neat-python, which may be
// gzipped. It holds one network or a population of them.
func Load(path string) ([]*Network, error) {
	f, err := textio.Open(path)
	if err != nil {
		return nil, err
	}
	return readFile(f)
}

// Read is [Load] for a stream.
func Read(r io.Reader) ([]*Network, error) {
	f, err := textio.NewReader(r, "network JSON")
	if err != nil {
		return nil, err
	}
	return readFile(f)
}

func readFile(f *textio.File) ([]*Network, error) {
	defer f.Close()
	l := loader{decoder: newDecoder(f)}
	err := l.file()
	if named := (*textio.Error)(nil); errors.As(err, &named) {
		return nil, named
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name(), err)
	}
	return l.networks, nil
}

// maxFileItems bounds the nodes and connections of all networks in one file.
const maxFileItems = 1 << 24

type loader struct {
	*decoder
	networks []*Network
	items    int
}

func (l *loader) file() error {
	switch start, err := l.token(); {
	case errors.Is(err, errTruncated):
		return errors.New("the file is empty")
	case err != nil:
		return err
	case start == json.Delim('['):
		if err := l.population(); err != nil {
			return err
		}
	case start == json.Delim('{'):
		if err := l.network(true); err != nil {
			return err
		}
	default:
		return errors.New("want a JSON object with a network, or an array of them")
	}
	if len(l.networks) == 0 {
		return errors.New("the population is empty")
	}
	return l.end()
}

// population reads the rest of an array of networks.
func (l *loader) population() error {
	return l.elements("network", func() error {
		if err := l.open('{', "an object with nodes and connections (the arrays of serialize() are not read; use toJSON())"); err != nil {
			return err
		}
		return l.network(false)
	})
}

// A document is a network as any of the libraries writes it. Which one did is
// known only at its end.
type document struct {
	input, output, version *int
	nodes                  []*fileNode
	connections            []*fileConnection
	annotations

	pythonVersion, networkType string
	topology                   *pythonTopology
}

// A number tells a missing field from null, which JSON makes of NaN and infinity.
type number struct {
	value         float64
	present, null bool
}

type fileNode struct {
	Type     string   `json:"type"`
	Bias     number   `json:"bias"`
	Squash   string   `json:"squash"`
	Mask     number   `json:"mask"`
	Response number   `json:"response"`
	GeneID   *float64 `json:"geneId"`

	ID          *int        `json:"id"`
	Activation  *pythonName `json:"activation"`
	Aggregation *pythonName `json:"aggregation"`
}

type fileConnection struct {
	From    number `json:"from"`
	To      number `json:"to"`
	Weight  number `json:"weight"`
	Gater   number `json:"gater"`
	Gain    number `json:"gain"`
	Enabled *bool  `json:"enabled"`
	ancestry
}

func (c *fileConnection) disabled() bool { return c.Enabled != nil && !*c.Enabled }

// network reads the rest of an object. At the top of a file, that may be the
// state of a NeatapticTS run, which has the networks under "population".
func (l *loader) network(top bool) error {
	var d document
	fields := map[string]any{
		"input": &d.input, "output": &d.output, "formatVersion": &d.version, "dropout": &d.Dropout,
		"topologyIntent": &d.TopologyIntent, "architecture": &d.Architecture, "extensions": &d.Extensions,
		"format_version": &d.pythonVersion, "network_type": &d.networkType, "topology": &d.topology,
	}
	wrapper := false
	err := l.members(func(key string) error {
		switch {
		case key == "nodes":
			return list(l, "node", &d.nodes, func(n int) error { return checkSize(n, 0) })
		case key == "connections":
			return list(l, "connection", &d.connections, func(n int) error { return checkSize(0, n) })
		case key == "population" && top:
			wrapper = true
			if err := l.open('[', `an array under "population"`); err != nil {
				return err
			}
			return l.population()
		}
		if err := l.value(fields[key]); err != nil {
			return fmt.Errorf("%.60q: %w", key, err)
		}
		return nil
	})
	if err != nil || wrapper {
		return err
	}
	if d.nodes == nil || d.connections == nil {
		return errors.New(`not a network: it needs "nodes" and "connections"`)
	}
	convert := d.javascript
	if d.networkType != "" || d.topology != nil {
		convert = d.python
	}
	n, err := convert()
	if err == nil {
		l.networks = append(l.networks, n)
	}
	return err
}

// list reads an array of nodes or connections, stopping where it grows too long.
func list[T any](l *loader, what string, into *[]*T, check func(n int) error) error {
	if err := l.open('[', fmt.Sprintf(`an array under "%ss"`, what)); err != nil {
		return err
	}
	*into = []*T{}
	return l.elements(what, func() error {
		if l.items++; l.items > maxFileItems {
			return fmt.Errorf("a file may have %d nodes and connections at most", maxFileItems)
		}
		if err := check(len(*into) + 1); err != nil {
			return err
		}
		*into = append(*into, new(T))
		return l.value((*into)[len(*into)-1])
	})
}

// javascript converts a network of neataptic or NeatapticTS.
func (doc *document) javascript() (*Network, error) {
	if doc.input == nil || doc.output == nil {
		return nil, errors.New(`the counts "input" and "output" are missing`)
	}
	d := draft{wiring: wiring{dialect: neataptic, inputs: *doc.input, annotations: doc.annotations}}
	switch v := doc.version; {
	case v == nil:
	case *v < 1 || *v > 4:
		return nil, fmt.Errorf("formatVersion %d is not known; 1 to 4 are", *v)
	case *v <= 2:
		d.dialect = typescript2
	default:
		d.dialect = typescript4
	}
	d.nodes, d.biases = make([]node, len(doc.nodes)), make([]float64, len(doc.nodes))
	if err := d.takeLast(*doc.output); err != nil {
		return nil, err
	}
	for i, n := range doc.nodes {
		if err := d.setNode(i, n); err != nil {
			return nil, fmt.Errorf("node %d: %w", i, err)
		}
	}
	for i, c := range doc.connections {
		var f fieldReader
		l := link{from: f.index("from", c.From), to: f.index("to", c.To), gater: ungated, gain: 1}
		if c.Gater.present && !c.Gater.null {
			l.gater = f.index("gater", c.Gater)
		} else if d.dialect == typescript4 { // on a gated connection, the gain is left-over state
			l.gain = f.optional("gain", c.Gain)
		}
		l.disabled = c.disabled() && d.dialect != neataptic
		if a := c.ancestry; a != (ancestry{}) {
			l.ancestry = new(a)
		}
		if d.addLink(l, f.required("weight", c.Weight)); f.err != nil {
			return nil, fmt.Errorf("connection %d: %w", i, f.err)
		}
	}
	n, err := d.finish()
	if err == nil && d.dialect == neataptic {
		err = n.checkDistinct()
	}
	return n, err
}

// role returns the type that a node's position gives it.
func (w *wiring) role(i int) string {
	switch {
	case i < w.inputs:
		return "input"
	case i >= len(w.nodes)-len(w.outputs):
		return "output"
	case w.nodes[i].constant:
		return "constant"
	}
	return "hidden"
}

func (d *draft) setNode(i int, from *fileNode) error {
	function, known := functionNamed(from.Squash)
	if !known || function > lastOfTypeScript {
		if i >= d.inputs {
			return unknownFunction(from.Squash)
		}
		function = 0
	}
	d.nodes[i] = plainNode(function)
	n := &d.nodes[i]
	n.constant, n.geneID = from.Type == "constant", from.GeneID
	if role := d.role(i); from.Type != role && from.Type != "" {
		return fmt.Errorf("its type is %.60q, but with %d inputs first and %d outputs last it must be %q", from.Type, d.inputs, len(d.outputs), role)
	}
	if i < d.inputs {
		d.biases[i] = from.Bias.value
		return nil
	}
	var f fieldReader
	d.biases[i] = f.required("bias", from.Bias)
	switch d.dialect {
	case neataptic:
		n.Mask = f.optional("mask", from.Mask)
	case typescript4:
		n.Response = f.optional("response", from.Response)
	}
	return f.err
}
