package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/align"
)

const (
	// band16Cells is the number of cells in a row at band 16, for sequences of equal length. A row's
	// registers have room for a few more cells. The work on that padding adds to the instruction
	// count, but not to the cell count.
	band16Cells     = 33
	band16Registers = 18 // 32-bit registers per row: TIGHT16 / 2 in aligner.cuh
)

// An alignmentTarget is a kind of card, with the limit on its instructions for one cell. The loop over
// the rows is recognised by the instruction marker, which it has perRegister times for each register
// of the band.
type alignmentTarget struct {
	arch, ptx   string
	marker      string
	perRegister int
	mostPerCell int
}

var alignmentTargets = []alignmentTarget{
	{"sm_75", "align.ptx", "HSET2", 3, 10},
	{"sm_80", "align.ptx", "HSET2", 3, 10},
	{"sm_90", "align.sm_90.ptx", "VIADDMNMX.U16x2", 1, 8},
	{"sm_120", "align.sm_90.ptx", "VIMNMX.U16x2", 3, 9},
}

// alignment prints the counts of the alignment kernels, and reports whether all are within their
// limits.
func alignment() bool {
	passed := amd()
	for _, target := range alignmentTargets {
		passed = target.check() && passed
	}
	return passed
}

var (
	band16Usage = regexp.MustCompile(`properties for align_compare_band16\s.*\s+.*Used (\d+) registers`)
	localMemory = regexp.MustCompile(`\b[1-9]\d* bytes (stack frame|spill)`)
	loopLabel   = regexp.MustCompile(`^(\.L_x_\d+):`)
	codeLine    = regexp.MustCompile(`^\s+/\*[0-9a-f]+\*/`)
	branch      = regexp.MustCompile(`BRA.*\((\.L_x_\d+)\)`)
)

func (t alignmentTarget) check() bool {
	cubin := filepath.Join(work, "align.cubin")
	report := run(nil, ".tools/cuda/bin/ptxas", "-v", "-arch", t.arch, "-o", cubin, filepath.Join("kernels/align", t.ptx))
	_, code, _ := strings.Cut(run(nil, ".tools/nvdisasm/bin/nvdisasm", "-c", cubin), ".text.align_compare_band16:")
	code, _, _ = strings.Cut(code, "//-----")
	n := loopLength(code, t.marker, t.perRegister*band16Registers)
	spilled, spills := localMemory.MatchString(report), "no alignment kernel spills"
	if spilled {
		spills = "an alignment kernel uses local memory"
	}
	fmt.Printf("%s, band 16: %d instructions a row of %d cells, %.1f a cell (limit %d); %s registers; %s\n",
		t.arch, n, band16Cells, float64(n)/band16Cells, t.mostPerCell, band16Usage.FindStringSubmatch(report)[1], spills)
	return n > 0 && n <= t.mostPerCell*band16Cells && !spilled
}

// loopLength returns the number of instructions in the first loop that has the instruction marker
// exactly count times. It returns 0 if there is no such loop.
func loopLength(code, marker string, count int) int {
	var instructions []string
	starts := map[string]int{}
	for line := range strings.Lines(code) {
		if m := loopLabel.FindStringSubmatch(line); m != nil {
			starts[m[1]] = len(instructions)
		}
		if !codeLine.MatchString(line) {
			continue
		}
		instructions = append(instructions, line)
		if m := branch.FindStringSubmatch(line); m != nil {
			start, backwards := starts[m[1]]
			if backwards && strings.Count(strings.Join(instructions[start:], ""), marker) == count {
				return len(instructions) - start
			}
		}
	}
	return 0
}

var (
	narrow    = regexp.MustCompile(`^const WIDTH = (\d+);`)
	statistic = regexp.MustCompile(`(?m)^(.+): (\d+)$`)
)

func amd() bool {
	program, source, module := filepath.Join(work, "statistics"), filepath.Join(work, "narrow.wgsl"), filepath.Join(work, "narrow.spv")
	run(nil, "cc", "-o", program, "tools/counts/radv/statistics.c", "-lvulkan")
	drivers, _ := filepath.Glob("/usr/share/vulkan/icd.d/radeon_icd*.json")
	clean := 0
	for _, p := range align.Pairs.Programs(kernels.Caps{}) {
		width := narrow.FindStringSubmatch(p.Source)
		if width == nil {
			continue
		}
		if err := os.WriteFile(source, []byte(p.Source), 0o600); err != nil {
			log.Fatal(err)
		}
		// Restrict makes naga clamp array indices, as the WebGPU library does.
		run(nil, ".tools/naga/bin/naga", "--index-bounds-check-policy", "Restrict", source, module)
		env := []string{"RADV_FORCE_FAMILY=navi21", "MESA_SHADER_CACHE_DISABLE=true", "VK_ICD_FILENAMES=" + strings.Join(drivers, ":")}
		found := map[string]string{}
		for _, m := range statistic.FindAllStringSubmatch(run(env, program, module), -1) {
			found[m[1]] = m[2]
		}
		fmt.Printf("AMD Navi 21, WGSL, up to %s diagonals: %s bytes of scratch, %s vector registers\n", width[1], found["Scratch size"], found["VGPRs"])
		if found["Scratch size"] == "0" {
			clean++
		}
	}
	return clean == 2 // the kernels for bands 16 and 32 must both need no scratch memory
}
