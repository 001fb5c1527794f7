//go:build !gpukit_no_results

package chart

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit/neat"
)

// Network draws a network in layers from left to right, with no axes. A line's colour is the sign of its weight, and its width
// the size. names, if given, name the nodes by position. The network may have up to 200 nodes and 2,000 connections.
func Network(n *neat.Network, names ...string) Figure {
	g := &Graph{Inputs: n.Inputs(), Outputs: n.OutputNodes()}
	for i, c := range n.Connections() {
		if n.Active(i) {
			g.Connections = append(g.Connections, Connection(c))
		}
	}
	for i, node := range n.Nodes() {
		name := fmt.Sprint(node.Function, " ", i)
		if i < g.Inputs {
			name = fmt.Sprint("input ", i)
		} else if k := slices.Index(g.Outputs, i); k >= 0 {
			name = fmt.Sprint("output ", k)
		}
		g.Names = append(g.Names, cmp.Or(elementOf(names, i), name))
	}
	f := Figure{Name: "network", Title: n.String(), Caption: "Signals flow from left to right. A wider line has a larger weight.", Graph: g}
	if slices.ContainsFunc(g.Connections, func(c Connection) bool { return c.Gater != 0 }) {
		f.Caption += " Gates are not drawn."
	}
	return f
}
