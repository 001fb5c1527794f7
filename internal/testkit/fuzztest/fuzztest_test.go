package fuzztest

import (
	"encoding/json"
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func TestMutantsRepeatAndVary(t *testing.T) {
	a, b := []any{`{"a": [1, 2.5], "b": "text"}`}, []any{`[{"c": 3}, null, 40]`}
	all := corpus([][]any{a, b}, mutants)
	if !reflect.DeepEqual(all, corpus([][]any{b, a}, mutants)) {
		t.Error("the mutants depend on the order of the seeds, or on chance")
	}
	distinct, valid := map[any]bool{}, 0
	for _, args := range all {
		if !distinct[args[0]] && json.Valid([]byte(args[0].(string))) {
			valid++
		}
		distinct[args[0]] = true
	}
	if len(distinct) < mutants/2 || valid < mutants/20 {
		t.Errorf("of %d mutants %d are distinct, and %d of those are still JSON", mutants, len(distinct), valid)
	}
}

func TestEveryTargetMutates(t *testing.T) {
	target := regexp.MustCompile(`(?m)^func (Fuzz\w+)\(.*\n(.*)`)
	root, found := os.DirFS("../../.."), 0
	err := fs.WalkDir(root, ".", func(path string, e fs.DirEntry, err error) error {
		if err == nil && e.IsDir() && path != "." && e.Name()[0] == '.' {
			return fs.SkipDir
		} else if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(root, path)
		for _, match := range target.FindAllStringSubmatch(string(source), -1) {
			if found++; !strings.Contains(match[2], "fuzztest.Mutating(") {
				t.Errorf("%s: %s does not start with fuzztest.Mutating, so go test would only replay its seeds", path, match[1])
			}
		}
		return err
	})
	if err != nil || found == 0 {
		t.Errorf("found %d targets: %v", found, err)
	}
}
