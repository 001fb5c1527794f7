package relay

import (
	"bytes"
	"regexp"

	"github.com/gpukit-go/gpukit/internal/notebook/wire"
)

// A pathTrimmer removes the path of GoNB's generated main.go from error messages. That file
// is temporary, and GoNB already gives the cell and line beside the path.
type pathTrimmer struct {
	// These patterns match the path in JSON-encoded text: main.go after a cell's line number, and the
	// temporary folder alone.
	afterCell, folder *regexp.Regexp
}

func newPathTrimmer(dir string) pathTrimmer {
	folder := regexp.QuoteMeta(string(bytes.Trim(wire.Marshal(dir), `"`))) + `/gonb_\w+/`
	return pathTrimmer{
		afterCell: regexp.MustCompile(`( Line \d+ \]\]\\u001b\[0m) ` + folder + `main\.go:\d+( \+0x[0-9a-f]+)?`),
		folder:    regexp.MustCompile(folder),
	}
}

func (p pathTrimmer) trim(m wire.Message) wire.Message {
	isStderr := m.Kind == "stream" && bytes.HasPrefix(m.Content, []byte(`{"name":"stderr"`))
	if isStderr || m.Kind == "error" || m.Kind == "execute_reply" {
		m.Content = p.folder.ReplaceAll(p.afterCell.ReplaceAll(m.Content, []byte("$1")), nil)
	}
	return m
}
