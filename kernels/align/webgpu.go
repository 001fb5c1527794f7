package align

import (
	"embed"
	"fmt"

	"github.com/gpukit-go/gpukit/kernels"
)

//go:embed wgsl/*.wgsl
var wgslFiles embed.FS

// wgsl returns a program whose source is the text constants, followed by the named files of wgsl/.
func wgsl(constants string, names ...string) kernels.Program {
	source := constants
	for _, name := range names {
		text, err := wgslFiles.ReadFile("wgsl/" + name + ".wgsl")
		if err != nil {
			panic(err)
		}
		source += string(text)
	}
	return kernels.Program{Source: source, Entry: "main"}
}

func narrowWGSL(width int) kernels.Program {
	constants := fmt.Sprintf("const WIDTH = %d;\nconst SLOTS = %d;\nconst WINDOW = %d;\n", width, width+1, width/4+1)
	p := wgsl(constants, "common", "lanes", "fill", "narrow")
	p.Source = kernels.Unroll(p.Source, map[string]int{"WIDTH": width, "WINDOW_WORDS": width / 4, "MOVE_WORDS": width / 16, "SIXTEEN": 16})
	return p
}

func transitionsWGSL(qualities int) kernels.Program {
	return wgsl(fmt.Sprintf("const CACHED = %du;\n", 16*qualities), "common", "columns", "transitions")
}

var cachedTransitions, directTransitions = transitionsWGSL(96), transitionsWGSL(1)

// countTransitions returns the kernel that counts transitions. It keeps the counts of every quality that
// FASTQ can encode in workgroup memory, unless that would take FXC too long to compile.
func countTransitions(c kernels.Caps) kernels.Program {
	if c.FXC {
		return directTransitions
	}
	return cachedTransitions
}

var webGPU = &gpuPlanner{
	gather:        wgsl("", "gather"),
	screen:        wgsl("", "common", "screen"),
	narrow:        [...]kernels.Program{narrowWGSL(NarrowWidth), narrowWGSL(2 * NarrowWidth)},
	wide:          wgsl("", "common", "lanes", "fill", "wide"),
	trace:         wgsl("", "common", "lanes", "trace"),
	substitute:    wgsl("", "common", "columns", "substitute"),
	multiplyRates: wgsl("", "common", "lambda"),
	condense:      wgsl("", "common", "condense"),
	loopBudget:    kernels.LoopBudget,
}
