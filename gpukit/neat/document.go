package neat

// A document is a network as any of the libraries writes it. Which one did is
// known only at its end. Its parts are small, because a file is held up to a
// limit before it can be refused for passing that.
type document struct {
	input, output, version number
	hasNodes, hasLinks     bool
	nodes                  pile[fileNode]
	links                  pile[fileLink]
	extras                 pile[linkExtra] // of the links that have any, in order
	annotations

	inputNodes, outputNodes []int // of carrot

	pythonVersion, networkType string
	inputKeys, outputKeys      []int
	hasTopology                bool
}

type fileNode struct {
	kind, squash                     string
	bias, mask, response, geneID, id number
	activation, aggregation          *pythonName
}

type fileLink struct {
	from, to, gater int32
	disabled        bool
	weight          float64
}

// A linkExtra is what only NeatapticTS says of a connection.
type linkExtra struct {
	link int
	gain number
	ancestry
}

func (d *decoder) node() fileNode {
	n := fileNode{bias: missing, mask: missing, response: missing, geneID: missing, id: missing}
	d.members(func(key []byte) {
		switch string(key) {
		case "type":
			n.kind = d.name()
		case "squash":
			n.squash = d.name()
		case "bias":
			n.bias = d.number()
		case "mask":
			n.mask = d.number()
		case "response":
			n.response = d.number()
		case "geneId":
			n.geneID = d.number()
		case "id":
			n.id = d.whole()
		case "activation":
			n.activation = d.pythonName()
		case "aggregation":
			n.aggregation = d.pythonName()
		default:
			d.skip()
		}
	})
	return n
}

// connection adds the next value to doc.
func (d *decoder) connection(doc *document) {
	from, to, gater, weight, disabled := missing, missing, missing, missing, false
	extra := linkExtra{link: doc.links.len, gain: missing}
	d.members(func(key []byte) {
		switch string(key) {
		case "from":
			from = d.number()
		case "to":
			to = d.number()
		case "gater":
			gater = d.number()
		case "weight":
			weight = d.number()
		case "enabled":
			disabled = d.is(false)
		case "gain":
			extra.gain = d.number()
		case "innovation":
			extra.Innovation = d.number().pointer()
		case "fromGeneId":
			extra.FromGeneID = d.number().pointer()
		case "toGeneId":
			extra.ToGeneID = d.number().pointer()
		case "gaterGeneId":
			extra.GaterGeneID = d.number().pointer()
		default:
			d.skip()
		}
	})
	var f fieldReader
	l := fileLink{f.index("from", from), f.index("to", to), ungated, disabled, f.required("weight", weight)}
	if gater.given() {
		l.gater = f.index("gater", gater)
	}
	if f.err != nil {
		d.fail(f.err)
	}
	doc.links.add(l)
	if !extra.gain.isMissing() || extra.ancestry != (ancestry{}) {
		doc.extras.add(extra)
	}
}
