package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// Reports of notebooks are tested in internal/notebook/jupyter, with the real Jupyter.

// reportFolder moves the test into a copy of the sample report's folder.
func reportFolder(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../testdata/report")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
}

func reportRead(path string) string { return string(devtest.Must(os.ReadFile(path))) }

func reportWrite(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func reportExpect(t *testing.T, args string, status int, want ...string) {
	t.Helper()
	got := runCLI(t, "", append([]string{"report"}, strings.Fields(args)...)...)
	for _, text := range want {
		if got.status != status || !strings.Contains(got.stdout+got.stderr, text) {
			t.Errorf("report %s: want status %d and %q, got %+v", args, status, text, got)
		}
	}
}

func TestReportReproducesTheSampleManifest(t *testing.T) {
	reportFolder(t)
	reportExpect(t, "--check manifest.json --out a", 0, "Reproduced")
	reportWrite(t, "study.star", "\uFEFF"+strings.ReplaceAll(reportRead("study.star"), "\n", "\r\n"))
	reportExpect(t, "study.star --no-gpu --out b", 0, "Wrote")
	if a, b := reportRead("a/manifest.json"), reportRead("b/manifest.json"); a != b {
		t.Errorf("two runs differ:\n%s\n%s", a, b)
	}
	if page := reportRead("a/report.html"); strings.Count(page, "<script") > 1 || !strings.Contains(page, "&lt;script&gt;alert(1)") {
		t.Error("a sample's name did not stay text")
	}
}

func TestReportTakesAPythonScript(t *testing.T) {
	t.Chdir(t.TempDir())
	reportWrite(t, "sum.py", "import numpy as np\nprint(np.arange(4).sum())\n")
	reportExpect(t, "sum.py --no-gpu --out a", 0, "Wrote")
	reportExpect(t, "--check a/manifest.json", 0, "Reproduced")
}

func TestReportChecksWhatItCanOfFormat1(t *testing.T) {
	reportFolder(t)
	reportExpect(t, "--check format1.json --out new", 0, "cannot be compared", `result 2 (tensor "float32[2 2]")`, "The source, parameters and inputs are the same")
	reportExpect(t, "--check new/manifest.json", 0, "Reproduced")
	reportExpect(t, "--check format1.json --seed 2", exitFailure, "parameter seed: was 1, is 2")
	reportWrite(t, "counts.tsv", strings.Replace(reportRead("counts.tsv"), "120", "121", 1))
	reportWrite(t, "study.star", reportRead("study.star")+"1\n")
	reportExpect(t, "--check format1.json", exitFailure, "input counts.tsv: was", "source study.star")
}

func TestReportReproducesValuesOfEachKind(t *testing.T) {
	reportFolder(t)
	t.Chdir("values")
	reportExpect(t, "--check format1.json --out new", 0, "cannot be compared")
	reportExpect(t, "--check new/manifest.json", 0, "Reproduced")
}

func TestReportSeesDataAndIgnoresTimings(t *testing.T) {
	t.Chdir(t.TempDir())
	const start = "a = tensor([[1, N], [7, 2]])\nd = duration(gemm(a, a))\n"
	for _, shows := range []string{
		"argmax(a)",
		`print("half-life: N.8 s")`,
		`print("half-life: N.8 s, found in", d)`,
		`print("best", argmax(a), d)`,
		`table(half_life=["N ms"], took=[d])`,
		`table(half_life=["N ms"], took=[d])[0]`,
		`table(weights=[a])`,
		`{"weights": [a * 2, a.reshape(4), a], "took": d}`,
		"loop = [a]\nloop.append(loop)\nloop",
		`[plot([1, N]), plot([d]), profile(gemm(a, a)), stats()]`,
		`network(1, 1, [("identity", 0)] * 2, [(0, 1, N)])`,
		"time(gemm(a, a), repeat=3)\nd",
	} {
		write := func(n string) { reportWrite(t, "a.star", strings.ReplaceAll(start+shows, "N", n)) }
		write("5")
		reportExpect(t, "a.star --no-gpu --out a", 0, "Wrote")
		reportExpect(t, "--check a/manifest.json --out b", 0, "Reproduced")
		if a, b := reportRead("a/manifest.json"), reportRead("b/manifest.json"); a != b {
			t.Errorf("%s: two runs differ:\n%s\n%s", shows, a, b)
		}
		write("0")
		reportExpect(t, "--check a/manifest.json", exitFailure, "• result ")
	}
}

func TestReportSaysWhatDiffers(t *testing.T) {
	for _, c := range []struct {
		file, old, new, flags string
		want                  []string
	}{
		{"counts.tsv", "120", "121", "", []string{"input counts.tsv: was", `was "reads: 165", is "reads: 166"`, "result 3 (table)"}},
		{"counts.tsv", "45\n", "45\r", "", []string{"input counts.tsv: was", "The results are the same"}},
		{"study.star", "[3, 4]", "[3, 4.000001]", "", []string{"source study.star", `result 2 (tensor "float32[2 2]"): its values changed`}},
		{"study.star", "\ncounts\n", "\n", "", []string{"result 3 (table): gone"}},
		{"study.star", "", "", "--seed 2 --input README.md", []string{"parameter seed: was 1, is 2", "input README.md: new"}},
	} {
		t.Run(c.want[0], func(t *testing.T) {
			reportFolder(t)
			reportWrite(t, c.file, strings.Replace(reportRead(c.file), c.old, c.new, 1))
			reportExpect(t, "--check manifest.json --out again "+c.flags, exitFailure, c.want...)
			if page := reportRead("again/report.html"); !strings.Contains(page, "The check against manifest.json failed") || !strings.Contains(page, c.want[0]) {
				t.Error("the page does not say that the check failed, and why")
			}
		})
	}
}

func TestReportFailsWithItsScript(t *testing.T) {
	reportFolder(t)
	reportWrite(t, "broken.star", "print(1)\nread_table('none.tsv')\n")
	reportExpect(t, "broken.star --out a", exitFailure, "broken.star", "none.tsv")
	if _, err := os.Stat("a"); err == nil {
		t.Error("a failed run left a report")
	}
	const wrong = "compare(lambda n: 1, expect=lambda n: 2, devices=['cpu'], sizes=[1], repeats=1)\n"
	for out, script := range map[string]string{"shown": wrong, "hidden": "r = " + wrong} {
		reportWrite(t, "wrong.star", script)
		reportExpect(t, "wrong.star --out "+out, exitParity, "parity failed")
		if !strings.Contains(reportRead(filepath.Join(out, "report.html")), "verdict failed") {
			t.Errorf("the page of a %s failure does not say so", out)
		}
	}
}

func TestReportRefusesMistakes(t *testing.T) {
	reportFolder(t)
	reportExpect(t, "study.star", exitUsage, "--out")
	reportExpect(t, "--out a", exitUsage, "name a notebook")
	reportExpect(t, "counts.tsv --out a", exitUsage, "neither a notebook")
	reportExpect(t, "--check manifest.json --out .", exitFailure, "manifest.json is an input")
	reportExpect(t, "none.ipynb --out a", exitFailure, "none.ipynb")
	reportExpect(t, "study.star --out a --input none.tsv", exitFailure, "none.tsv")
	reportExpect(t, "--check counts.tsv", exitFailure, "counts.tsv: not a report's manifest: line 1")
	sample := reportRead("manifest.json")
	reportWrite(t, "newer.json", strings.Replace(sample, `"format": 2`, `"format": 3`, 1))
	reportExpect(t, "--check newer.json", exitFailure, "has format 3")
	reportWrite(t, "edited.json", strings.Replace(sample, `"kind": "table"`, `"kind": "text"`, 1))
	reportExpect(t, "--check edited.json", exitFailure, "damaged")
}

func TestReportProbesItsFolderBeforeTheRun(t *testing.T) {
	reportFolder(t)
	reportWrite(t, "work.star", "table(x=[1]).save('ran.tsv')")
	reportExpect(t, "work.star --out counts.tsv/a", exitFailure, "cannot write to the folder counts.tsv/a: not a directory")
	if _, err := os.Stat("ran.tsv"); err == nil {
		t.Error("the script ran")
	}
}

func TestReportTreatsRecordedSettingsAsFlags(t *testing.T) {
	reportFolder(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	sample := reportRead("manifest.json")
	record := func(old, now string) { reportWrite(t, "m.json", strings.ReplaceAll(sample, old, now)) }
	record(`"threads": 0`, `"threads": -3`)
	reportExpect(t, "--check m.json", exitFailure, "m.json: its recorded --threads -3")
	record(`"device": "cpu"`, `"device": "tpu"`)
	reportExpect(t, "--check m.json", exitFailure, `m.json: its recorded --device "tpu"`)
	record(`"threads": 0`, `"threads": 5`)
	if reportExpect(t, "--check m.json", 0, "Reproduced"); runtime.GOMAXPROCS(0) != 5 {
		t.Errorf("it ran on %d threads", runtime.GOMAXPROCS(0))
	}
}
