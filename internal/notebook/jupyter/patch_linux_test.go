package jupyter

import (
	"regexp"
	"strings"
	"testing"
	"time"
)

// everyLine declares a function that prints a format with each line number of the
// generated program, since GoNB looks closely only at a line that exists.
const everyLine = `func everyLine(print func(string), format string) {
	for line := 1; line < 40; line++ {
		print(fmt.Sprintf(format, line))
	}
}
func whole(text string) { fmt.Fprint(os.Stderr, text) }
func byteByByte(text string) {
	for i := range len(text) {
		whole(text[i : i+1])
		time.Sleep(time.Millisecond)
	}
}
`

// cellLine matches a cell's line as gpukit or GoNB names it, in a stream or in a page.
var cellLine = regexp.MustCompile(`(?i)cell ?\[\d+\][:,]? line (\d+)`)

func TestNoOutputEndsTheKernel(t *testing.T) {
	s := startServer(t)
	k := s.startKernel(t)
	k.expect(t, imports+everyLine)
	gonb := s.process(t, "gonb --kernel")
	go func() {
		// A dead kernel never answers. Closing the connection fails the test at once.
		for t.Context().Err() == nil && running(gonb) {
			time.Sleep(100 * time.Millisecond)
		}
		_ = k.conn.CloseNow()
	}()
	for _, c := range []struct {
		name, code string
		fails      bool
		shows      string
		line       string // of the cell, if the output must name it
	}{
		{name: "an index out of range in a Go kernel", code: `import "` + modulePath + `/gpukit/kernel"
func shift(i int, y, x []float32) {
	y[i] = x[i+1]
}
%%
ctx, s := nb.Start(gpukit.On("cpu"))
nb.Check(nb.Must(kernel.New(shift)).Run(ctx, s, 4, make([]float32, 4), make([]float32, 4)))`,
			fails: true, shows: "index 4 is out of range for length 4", line: "3"},
		{name: "a panic that names a place", code: `%%
_, file, line, _ := runtime.Caller(0)
panic(fmt.Sprintf("load: got <nil> at %s:%d", file, line))`,
			fails: true, shows: "panic: load: got <nil> at", line: "2"},
		{name: "words between colons", code: "%%\n" + `everyLine(whole, "a: b: main.go:%d\n")`, shows: "a: b: main.go:39\n"},
		{name: "a byte at a time", code: "%%\n" + `everyLine(byteByByte, "a: b: main.go:%d\n")`, shows: "a: b: main.go:39\n"},
		{name: "no final newline", code: "%%\n" + `_, _, line, _ := runtime.Caller(0)
whole(fmt.Sprint("a: b: main.go:", line))
os.Exit(1)`, fails: true, shows: "a: b: main.go:"},
		{name: "column 0", code: "%%\n" + `everyLine(whole, "main.go:%d:0: text\n")`, shows: "main.go:39:0: text"},
		{name: "a negative column", code: "%%\n" + `everyLine(whole, "a:b:-5:main_test.go:%d\n")`, shows: "a:b:-5:main_test.go:39"},
		{name: "a huge column", code: "%%\n" + `everyLine(whole, "main.go:%d:9223372036854775807: text\n")`, shows: "main.go:39:9223372036854775807: text"},
		{name: "a huge line", code: "%%\n" + `whole("main.go:9223372036854775807\n")`, shows: "main.go:9223372036854775807"},
		{name: "a compiler's error that quotes a place", code: "%%\n" + `var _ int = "a: b: main.go:2:1: text"`, fails: true, shows: "a: b: main.go:2:1: ", line: "2"},
	} {
		t.Log(c.name)
		output, ok := k.run(t, c.code)
		named := c.line == ""
		for _, match := range cellLine.FindAllStringSubmatch(output, -1) {
			named = named || match[1] == c.line
		}
		if ok == c.fails || !strings.Contains(output, c.shows) || !named {
			t.Errorf("%s: want failure %v, the text %q and the line %q; got failure %v and\n%s", c.name, c.fails, c.shows, c.line, !ok, output)
		}
	}
	k.expect(t, "%%\n"+`whole("still declared")`, "still declared")
}
