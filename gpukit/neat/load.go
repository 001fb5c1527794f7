package neat

import (
	"errors"
	"fmt"
	"io"

	"github.com/gpukit-go/gpukit/internal/files/textio"
)

// Load reads a JSON file of neataptic, carrot, NeatapticTS or neat-python, which may
// be gzipped. It holds one network or a population of them.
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
	l := loader{decoder: decoder{in: f, names: map[string]string{}}}
	l.file()
	if named := (*textio.Error)(nil); errors.As(l.err, &named) {
		return nil, named
	} else if l.err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name(), l.err)
	}
	return l.networks, nil
}

// The limits of one file: its networks, and their nodes and connections together.
const (
	maxFileNetworks = 1 << 18
	maxFileItems    = 1 << 24
)

type loader struct {
	decoder
	networks []*Network
	items    int
}

func (l *loader) file() {
	switch start := l.peek(); {
	case errors.Is(l.err, errTruncated):
		l.err = errors.New("the file is empty")
	case start == '[':
		l.population()
	case start == '{':
		l.network(true)
	default:
		l.fail(fmt.Errorf("want a JSON object with a network, or an array of them, not %s", l.ahead()))
	}
	if len(l.networks) == 0 {
		l.fail(errors.New("the population is empty"))
	}
	l.end()
}

func (l *loader) population() {
	l.elements("network", func() {
		switch {
		case l.peek() == '[':
			l.fail(errors.New("want an object with nodes and connections (the arrays of serialize() are not read; use toJSON())"))
		case len(l.networks) == maxFileNetworks:
			l.fail(fmt.Errorf("a file may have %d networks at most", maxFileNetworks))
		}
		l.network(false)
	})
}

// network reads an object. At the top of a file, that may be the state of a
// NeatapticTS run, which has the networks under "population".
func (l *loader) network(top bool) {
	doc, wrapper := document{input: missing, output: missing, version: missing}, false
	l.members(func(key []byte) {
		if l.nextPiece(); top && string(key) == "population" {
			wrapper = true
			l.population()
		} else {
			l.field(&doc, key)
		}
	})
	if l.err != nil || wrapper {
		return
	}
	if !doc.hasNodes || !doc.hasLinks {
		l.fail(errors.New(`not a network: it needs "nodes" and "connections"`))
		return
	}
	convert := doc.javascript
	if doc.networkType != "" || doc.hasTopology {
		convert = doc.python
	}
	n, err := convert()
	if err != nil {
		l.fail(err)
	}
	l.networks = append(l.networks, n)
}

func (l *loader) field(doc *document, key []byte) {
	switch string(key) {
	case "nodes":
		doc.hasNodes, doc.nodes = true, pile[fileNode]{}
		l.elements("node", func() {
			l.count(doc.nodes.len+1, 0)
			doc.nodes.add(l.node())
		})
	case "connections":
		doc.hasLinks, doc.links, doc.extras = true, pile[fileLink]{}, pile[linkExtra]{}
		l.elements("connection", func() {
			l.count(0, doc.links.len+1)
			l.connection(doc)
		})
	case "input":
		doc.input = l.whole()
	case "output":
		doc.output = l.whole()
	case "input_nodes":
		doc.inputNodes = l.positions(key)
	case "output_nodes":
		doc.outputNodes = l.positions(key)
	case "formatVersion":
		doc.version = l.whole()
	case "format_version":
		doc.pythonVersion = l.name()
	case "network_type":
		doc.networkType = l.name()
	case "topology":
		l.topology(doc)
	default:
		if kept := doc.annotation(string(key)); kept != nil {
			*kept = l.raw()
		} else {
			l.skip()
		}
		l.within("%.60q", key)
	}
}

// count admits one more node or connection, which gives a network this many.
func (l *loader) count(nodes, connections int) {
	if l.items++; l.items > maxFileItems {
		l.fail(fmt.Errorf("a file may have %d nodes and connections at most", maxFileItems))
	} else if err := checkSize(nodes, connections); err != nil {
		l.fail(err)
	}
}
