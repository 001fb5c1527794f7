package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit/sample"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestClassifyAndDiversityReadOneTable(t *testing.T) {
	dir, community := t.TempDir(), sample.MiSeq(1)
	reference, table := filepath.Join(dir, "train.fa"), filepath.Join(dir, "table.tsv")
	sequences, lineages := community.Variants()
	stranger := strings.Repeat("ACGGTCAATG", 10)
	if err := community.WriteReference(reference); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(table, []byte("sequence\tA\tB\n"+sequences[0]+"\t3\t1\n"+stranger+"\t0\t1\n"), 0o600); err != nil {
		t.Fatal(err)
	}

	got := runCLI(t, "", "classify", table, "--ref", reference, "--no-gpu", "--min-boot", "100")
	rows := strings.Split(got.stdout, "\n")
	if got.status != 0 || len(rows) != 4 || !strings.HasSuffix(rows[0], "\tGenus\tboot_Kingdom\tboot_Phylum\tboot_Class\tboot_Order\tboot_Family\tboot_Genus") ||
		!strings.HasPrefix(rows[1], sequences[0]+"\t"+strings.Join(lineages[0], "\t")+"\t100") || strings.Split(rows[2], "\t")[6] != "NA" {
		t.Errorf("%+v", got)
	}
	got = runCLI(t, "", "diversity", table, "--out", dir, "--no-gpu")
	if want := "sample\tA\tB\nA\t0\t0.59999999999999998\nB\t0.59999999999999998\t0\n"; got.status != 0 ||
		string(devtest.Must(os.ReadFile(filepath.Join(dir, "braycurtis.tsv")))) != want {
		t.Errorf("%+v", got)
	}

	for _, c := range []struct {
		status int
		args   []string
	}{
		{0, []string{"compare", "classify", table, "--ref", reference, "--repeats", "1"}},
		{0, []string{"compare", "diversity", table, "--repeats", "1"}},
		{0, []string{"compare", "gemm", "--sizes", "3,40", "--repeats", "1"}},
		{exitFailure, []string{"compare", "diversity", table, "--sizes", "3"}},
		{exitFailure, []string{"classify", table, "--ref", table}},
		{exitFailure, []string{"diversity", reference, "--out", dir}},
		{exitUsage, []string{"classify", table}},
		{exitUsage, []string{"classify", table, "--ref", reference, "--min-boot", "101"}},
		{exitUsage, []string{"classify", table, "--ref", reference, "--ref-format", "ncbi"}},
		{exitUsage, []string{"compare", "classify", table}},
		{exitUsage, []string{"compare", "gemm", "--type", "int32"}},
		{exitUsage, []string{"diversity", table}},
	} {
		if got := runCLI(t, "", append(c.args, "--no-gpu")...); got.status != c.status {
			t.Errorf("%v: want status %d, got %+v", c.args, c.status, got)
		}
	}
}
