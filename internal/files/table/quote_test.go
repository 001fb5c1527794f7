package table

import (
	"strings"
	"testing"
)

func TestQuotesAndHashRows(t *testing.T) {
	for name, c := range map[string]struct {
		text, want string
		noted      bool
	}{
		"stray marks":         {"id,A,tax\na,1,\"Ca. X\n\nb,2,Y\nc,3,Z\"\n", `id|A|tax/a|1|"Ca. X/b|2|Y/c|3|Z"`, true},
		"a stray name":        {"id\tA\n\"a\t1\nb\t2\n", `id|A/"a|1/b|2`, true},
		"two lines in a cell": {"id,A,tax\na,1,\"X\ny, z, w\"\nb,2,Y\n", "id|A|tax/a|1|X\ny, z, w/b|2|Y", false},
		"groups":              {"#NAME,A,B\n#CLASS:diet,fat,lean\n#Sex,f,m\na,1,2\n", "#NAME|A|B/a|1|2", false},
		"words below":         {"#OTU ID,A,B\nHabitat,wet,dry\na,1,2\n", "#OTU ID|A|B/Habitat|wet|dry/a|1|2", false},
		"groups that repeat":  {"#x,A,B\n#Site,n,n\na,1,2\n", "#x|A|B/a|1|2", false},
		"a remark as wide":    {"#made,by,me\n#OTU ID,A,B\na,1,2\n", "#OTU ID|A|B/a|1|2", false},
		"NA":                  {"id,A,B\na,NA,\"NA\"\n", "id|A|B/a|missing|NA", false},
	} {
		r, err := NewReader(strings.NewReader(c.text), name, Options{})
		if err != nil {
			t.Fatal(err)
		}
		got := strings.Join(r.Header(), "|")
		for r.Next() {
			got += "/" + r.Text(0)
			for column := 1; column < r.Len(); column++ {
				got += "|" + map[bool]string{false: r.Text(column), true: "missing"}[r.IsNA(column)]
			}
		}
		if got != c.want || r.Err() != nil || (len(r.Notes()) > 0) != c.noted {
			t.Errorf("%s: got %q, %v and the notes %q", name, got, r.Err(), r.Notes())
		}
	}
}
