package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSameTablesCanFail(t *testing.T) {
	folder := func(text string) string {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "table.tsv"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return dir
	}
	one, empty := folder("A\t1\n"), t.TempDir()
	if err := sameTables(folder("A\t1\n"), one); err != nil {
		t.Error(err)
	}
	if sameTables(folder("A\t2\n"), one) == nil || sameTables(empty, one) == nil || sameTables(one, empty) == nil {
		t.Error("a changed or missing table passes")
	}
}
