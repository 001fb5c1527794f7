//go:build full

package main

import (
	"path/filepath"
	"testing"

	"github.com/gpukit-go/gpukit/internal/testkit/browser"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestEveryReportFitsAPhoneAndPaper(t *testing.T) {
	values := devtest.Must(filepath.Abs("../../testdata/report/values/values.star"))
	kernelFolder(t)
	reportWrite(t, "reads.star", `simulate().write_folder("reads", samples=3, reads=300)`)
	expectCLI(t, "run reads.star", 0, "")
	b := browser.Open(t)
	for out, line := range map[string]string{
		"demo":     "demo --budget 100ms",
		"profile":  "profile gemm --sizes 16,64",
		"tune":     "tune kernel blur.wgsl blur.star --try PART=1,16 --try workgroup_size=8,4096 --sizes 1000",
		"script":   "report " + values,
		"amplicon": "amplicon reads",
	} {
		expectCLI(t, line+" --out "+out, 0, "")
		b.CheckFit(devtest.Must(filepath.Abs(filepath.Join(out, "report.html"))))
	}
}
