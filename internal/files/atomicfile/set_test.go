package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// generation writes a set whose files all hold text.
func generation(text string, names ...string) (files []File) {
	for _, name := range names {
		files = append(files, File{Name: name, Write: Bytes([]byte(text))})
	}
	return files
}

// holdings returns what each file holds, or "-" if it is not there.
func holdings(dir string, names ...string) (all string) {
	for _, name := range names {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			text = []byte("-")
		}
		all += string(text)
	}
	return all
}

// A process can be killed between any two renamings, and any of them can fail.
func TestAFolderNeverHoldsTwoSets(t *testing.T) {
	defer func() { rename = os.Rename }()
	const moves = 7
	for failing := range moves + 1 {
		dir := t.TempDir()
		rename = os.Rename
		if err := WriteAll(t.Context(), dir, generation("1", "table", "fasta", "report", "taxa")...); err != nil {
			t.Fatal(err)
		}
		done := 0
		rename = func(from, to string) error {
			state := holdings(dir, "table", "fasta", "report", "taxa")
			if strings.Contains(state, "1") && strings.Contains(state, "2") || state[0] != '-' && state != "1111" {
				t.Errorf("after %d moves the folder holds %s", done, state)
			}
			done++
			if done == failing {
				return errors.New("no more")
			}
			return os.Rename(from, to)
		}
		err := Replace(t.Context(), dir, append(generation("2", "table", "fasta"), File{Name: "report"}), "taxa", "absent")
		want := map[bool]string{false: "1111-", true: "22--1"}[err == nil]
		if got := holdings(dir, "table", "fasta", "report", "taxa", "taxa.old"); got != want || (err == nil) != (failing == 0 || failing == moves) {
			t.Errorf("with move %d failing, the folder holds %s, and the error is %v", failing, got, err)
		}
	}
}

func TestWhatStillMatchesStays(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(WriteAll(t.Context(), dir, generation("1", "table", "taxa")...), Replace(t.Context(), dir, generation("1", "table", "fasta"), "taxa"))
	if got := holdings(dir, "table", "taxa"); err != nil || got != "11" {
		t.Errorf("the folder holds %s, and the error is %v", got, err)
	}
}

func TestLock(t *testing.T) {
	top := t.TempDir()
	dir := filepath.Join(top, "a", "b")
	for range 2 {
		unlock, err := Lock(dir)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Lock(dir); !errors.Is(err, ErrLocked) || !strings.Contains(err.Error(), "(process ") {
			t.Errorf("a second lock gives %v", err)
		}
		unlock()
	}
	if left, _ := os.ReadDir(top); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
