package neat

import (
	"errors"
	"fmt"
)

// javascript converts a network of neataptic or NeatapticTS.
func (doc *document) javascript() (*Network, error) {
	if !doc.input.given() || !doc.output.given() {
		return nil, errors.New(`the counts "input" and "output" are missing`)
	}
	d := draft{wiring: wiring{dialect: neataptic, inputs: int(doc.input), annotations: doc.annotations}}
	switch v := doc.version; {
	case !v.given():
	case v < 1 || v > 4:
		return nil, fmt.Errorf("formatVersion %v is not known; 1 to 4 are", v)
	case v <= 2:
		d.dialect = typescript2
	default:
		d.dialect = typescript4
	}
	d.nodes, d.biases = make([]node, doc.nodes.len), make([]float64, doc.nodes.len)
	if err := d.takeLast(int(doc.output)); err != nil {
		return nil, err
	}
	for i, n := range doc.nodes.all() {
		if err := d.setNode(i, n); err != nil {
			return nil, fmt.Errorf("node %d: %w", i, err)
		}
	}
	if err := d.setLinks(doc); err != nil {
		return nil, err
	}
	n, err := d.finish()
	if err == nil && d.dialect == neataptic {
		err = n.checkDistinct()
	}
	return n, err
}

func (d *draft) setLinks(doc *document) error {
	d.reserve(doc.links.len)
	for _, c := range doc.links.all() {
		d.addLink(link{from: int(c.from), to: int(c.to), gater: int(c.gater), gain: 1, disabled: c.disabled && d.dialect != neataptic}, c.weight)
	}
	for _, extra := range doc.extras.all() {
		var f fieldReader
		l := &d.links[extra.link]
		if d.dialect == typescript4 && !l.gated() { // on a gated connection, the gain is left-over state
			l.gain = f.optional("gain", extra.gain)
		}
		if f.err != nil {
			return fmt.Errorf("connection %d: %w", extra.link, f.err)
		}
		if extra.ancestry != (ancestry{}) {
			l.ancestry = &extra.ancestry
		}
	}
	return nil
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
	function, known := functionNamed(from.squash)
	if !known || function > lastOfTypeScript {
		if i >= d.inputs {
			return unknownFunction(from.squash)
		}
		function = 0
	}
	d.nodes[i] = plainNode(function)
	n := &d.nodes[i]
	n.constant, n.geneID = from.kind == "constant", from.geneID.pointer()
	if role := d.role(i); from.kind != role && from.kind != "" {
		return fmt.Errorf("its type is %.60q, but with %d inputs first and %d outputs last it must be %q", from.kind, d.inputs, len(d.outputs), role)
	}
	if i < d.inputs {
		if from.bias.given() {
			d.biases[i] = float64(from.bias)
		}
		return nil
	}
	var f fieldReader
	d.biases[i] = f.required("bias", from.bias)
	switch d.dialect {
	case neataptic:
		n.Mask = f.optional("mask", from.mask)
	case typescript4:
		n.Response = f.optional("response", from.response)
	}
	return f.err
}
