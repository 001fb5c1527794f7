package layout

import (
	"strings"
	"testing"
)

func TestBothRenderersAlignTheSameColumnsRight(t *testing.T) {
	check := func(cell string, right bool) {
		table := Table{Header: []string{"a header wider than any cell"}, Rows: [][]string{{cell}, {"7"}}}
		inText := strings.HasSuffix(table.Text(), " 7")
		inHTML := strings.Contains(table.HTML(), "text-align:right")
		if inText != right || inHTML != right {
			t.Errorf("%q: right-aligned in text %t, in HTML %t, want %t", cell, inText, inHTML, right)
		}
	}
	for _, cell := range []string{
		"", "0", "-1.5", "1,024", "1e-07", "2.5e+10", "±3%", "<1%", "2.5× faster", "85.7 µs", "12ms", "1m2.5s", "1h0m0s",
		"1.5 GiB", "12 GFLOP/s", "NaN", "+Inf", "-Inf", "+inf", "nan", "∞", "NA", "None", "…", "first only",
	} {
		check(cell, true)
	}
	for _, cell := range []string{"16S", "1_F3D0", "2024-01-05", "3 wrong", "ACGT", "true", "-", "1\n2"} {
		check(cell, false)
	}
}

func TestText(t *testing.T) {
	reads := Table{Title: "Reads", Header: []string{"sample", "n"}, Rows: [][]string{{"腸内", "1,200"}, {"b", "7", "extra"}, {"c"}}, Note: "3 rows"}
	words := strings.Repeat("word ", 18) + "word"
	for name, c := range map[string]struct {
		table Table
		want  string
	}{
		"empty":    {Table{}, ""},
		"ragged":   {reads, "Reads\nsample      n\n腸内    1,200\nb           7  extra\nc\n3 rows"},
		"indented": {Table{Rows: [][]string{{"1", "20"}, {"30", "…"}}, Indent: "  "}, "   1  20\n  30   …"},
		"fields":   {Table{Rows: [][]string{{"a", "1"}, {"bc", "200"}}, Fields: true}, "a   1\nbc  200"},
		"controls": {Table{Title: "a\nb", Rows: [][]string{{"\x1b[2J", "c\td"}}}, "a b\n\uFFFD[2J  c d"},
		"wrapped":  {Table{Rows: [][]string{{"a", words + " more"}}, Wrap: true}, "a  " + words + "\n   more"},
		"long":     {Table{Rows: [][]string{{"a", words + " more"}}}, "a  " + words + " more"},
	} {
		if got := c.table.Text(); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

func TestFitCutsCellsBeforeColumns(t *testing.T) {
	long := strings.Repeat("A", 40)
	table := Table{Header: []string{"sequence", "n", "m"}, Rows: [][]string{{long, "1", "2"}}}
	for width, want := range map[int]string{
		30: long[:23] + "…  1  2",
		24: long[:19] + "…  1",
		10: long[:9] + "…",
		46: long + "  1  2",
	} {
		if _, got, _ := strings.Cut(table.Fit(width).Text(), "\n"); got != want {
			t.Errorf("in %d columns: got %q, want %q", width, got, want)
		}
	}
	if table.Rows[0][0] != long {
		t.Error("Fit changed its table")
	}
}

func TestHTML(t *testing.T) {
	const name = "<i>\xff"
	page := Table{Title: name, Header: []string{name, "n"}, Rows: [][]string{{name}}, Note: name}.HTML()
	if strings.Count(page, "&lt;i&gt;\uFFFD") != 4 || strings.Count(page, "</th>") != 2 || strings.Count(page, "</td>") != 2 {
		t.Errorf("text is not escaped, or a short row is not filled:\n%s", page)
	}
	page = Table{Rows: [][]string{{"a", "1"}}, Fields: true}.HTML()
	if !strings.Contains(page, `<th style="text-align:left">a</th><td style="text-align:left">1</td>`) || strings.Contains(page, "<thead>") {
		t.Errorf("a record gives\n%s", page)
	}
}
