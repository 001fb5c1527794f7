package gofrontend

import (
	"go/build"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func fromFiles(files map[string]string) (Origin, error) {
	folder := fstest.MapFS{}
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte("package p\n" + text)}
	}
	_, origin, err := FromFolder(Folder{Files: folder, Context: build.Default}, "k")
	return origin, err
}

func TestMethodsAreFoundInOtherFiles(t *testing.T) {
	origin, err := fromFiles(map[string]string{
		"a.go": "func k(i int, y []vec) { y[i].grow() }",
		"b.go": "type vec struct{ size }\ntype size int",
		"c.go": "func (s *size) grow() { *s++ }",
		"d.go": "import \"fmt\"\nfunc (v vec) String() string { return fmt.Sprint(v.size) }",
	})
	if err != nil || !slices.Equal(origin.Patterns, []string{"b.go", "c.go", "a.go"}) {
		t.Errorf("got %v, %v", origin, err)
	}
}

func TestOtherFilesDecideWhetherATableIsConstant(t *testing.T) {
	const kernel = "func k(i int, y []int) { y[i] = table[i] }\nvar table = [2]int{1, 2}"
	for other, want := range map[string]string{
		"import \"fmt\"\nfunc show() { fmt.Println(table[0], table, helper()) }\nfunc helper() int": "",
		kernel + "\n// This is another program in the same folder.":                                 "",
		"func init() { table[0] = 3 }\nfunc init() {}":                                              "table may be changed at b.go:2",
		"import \"sort\"\nfunc order() { sort.Ints(table[:]) }":                                     "table may be changed at b.go:3",
	} {
		if _, err := fromFiles(map[string]string{"a.go": kernel, "b.go": other}); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", other, err, want)
		}
	}
	if _, err := fromFiles(map[string]string{"a.go": strings.ReplaceAll(kernel, "table", "Table")}); err == nil || !strings.Contains(err.Error(), "Table is exported") {
		t.Errorf("got %v", err)
	}
}
