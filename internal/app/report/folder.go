package report

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/files/atomicfile"
	"github.com/gpukit-go/gpukit/internal/progress"
)

// FileName is the page's name in a folder of results.
const FileName = "report.html"

// SaveIn writes the page into dir with its charts, by file name, and other files, all
// or none. It then removes the charts of the page that it replaced, since they would
// pass for this one's. A file that has been renamed or edited is its user's, and stays.
func (p *Page) SaveIn(ctx context.Context, dir string, charts map[string][]byte, files ...atomicfile.File) error {
	stale := chartsIn(dir)
	p.beside = nil
	for _, name := range slices.Sorted(maps.Keys(charts)) {
		p.beside = append(p.beside, chartRecord(name, charts[name]))
		files = append(files, atomicfile.File{Name: name, Write: atomicfile.Bytes(charts[name])})
	}
	if err := atomicfile.WriteAll(ctx, dir, append(files, atomicfile.File{Name: FileName, Write: p.Write})...); err != nil {
		return err
	}
	for _, name := range stale {
		if charts[name] != nil {
			continue
		}
		if err := os.Remove(filepath.Join(dir, name)); err != nil {
			progress.Note(ctx, "a chart of the earlier report is still there: %v", err)
		}
	}
	return nil
}

// chartRecord is the line by which a page owns a chart beside it.
func chartRecord(name string, png []byte) string {
	return fmt.Sprintf("<meta name=\"gpukit-chart\" content=\"%x\">\n", sha256.Sum256(append([]byte(name+"\n"), png...)))
}

// releasedChart matches the names that the first release gave its charts. A second
// workload's have its name as a suffix.
var releasedChart = regexp.MustCompile(`^(?:timing|speedup|parity|phases|errors|histogram-\d+)(-.+)?\.png$`)

// chartsIn lists the files in dir that the page there saved, and that are unchanged.
func chartsIn(dir string) (names []string) {
	page := readSmall(filepath.Join(dir, FileName))
	if !bytes.Contains(page, []byte("<footer>Made with gpukit ")) {
		return nil
	}
	entries, _ := os.ReadDir(dir) // what cannot be listed is not removed
	for _, entry := range entries {
		name := entry.Name()
		if !entry.Type().IsRegular() || !strings.HasSuffix(name, ".png") {
			continue
		}
		png := readSmall(filepath.Join(dir, name))
		if len(png) > 0 && (bytes.Contains(page, []byte(chartRecord(name, png))) || embeds(dir, page, name, png)) {
			names = append(names, name)
		}
	}
	return names
}

// embeds recognises a chart of the first release, whose pages listed no files but held
// each chart's very bytes.
func embeds(dir string, page []byte, name string, png []byte) bool {
	parts := releasedChart.FindStringSubmatch(name)
	if parts == nil || !bytes.Contains(page, []byte(base64.StdEncoding.EncodeToString(png)+`"`)) {
		return false
	}
	return slices.ContainsFunc([]string{"result", "profile"}, func(stem string) bool {
		_, err := os.Stat(filepath.Join(dir, stem+parts[1]+".json"))
		return err == nil
	})
}

// readSmall returns the start of a regular file, or nil.
func readSmall(path string) []byte {
	const limit = 64 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }()
	data, _ := io.ReadAll(io.LimitReader(f, limit))
	return data
}
