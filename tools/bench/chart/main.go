// Command chart draws docs/speed.png from the first table of docs/benchmarks.md.
// Run it from the repository's root.
package main

import (
	"log"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit/chart"
)

func main() {
	page, err := os.ReadFile("docs/benchmarks.md")
	if err != nil {
		log.Fatal(err)
	}
	headline, _, _ := strings.Cut(string(page), "\n## ")
	figure := chart.Figure{
		Title:   "Many times as fast as DADA2 and neataptic, and level with OpenBLAS",
		Caption: "On the CPU, each beside its peer in one run, with equal threads.",
		Y:       chart.Axis{Label: "times as fast as the peer", Unit: chart.Ratio},
		Series:  []chart.Series{{Mark: chart.Bars}},
	}
	for _, row := range regexp.MustCompile(`(?m)^\| ([^|]+) \| ([^|]+) \|.*\*\*([0-9.]+)×\*\*`).FindAllStringSubmatch(headline, -1) {
		ratio, err := strconv.ParseFloat(row[3], 64)
		if err != nil {
			log.Fatal(err)
		}
		figure.X.Categories = append(figure.X.Categories, row[1]+" ("+row[2]+")")
		figure.Series[0].Y = append(figure.Series[0].Y, ratio)
	}
	if err := figure.Save("docs/speed.png"); err != nil {
		log.Fatal(err)
	}
}
