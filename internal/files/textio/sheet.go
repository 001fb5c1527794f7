package textio

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
)

const zipMagic = "PK\x03\x04"

// ReadSheet turns one sheet of an xlsx workbook into tab-separated text, with a
// line for each row. Without a sheet's name it takes the first that has cells, and
// the note tells of any others. It is nil unless package workbook is linked.
var ReadSheet func(book io.Reader, sheet string) (text []byte, note string, err error)

// ErrNoWorkbook is ReadSheet's error for another kind of zip archive.
var ErrNoWorkbook = errors.New("this is a zip archive, or a workbook of another kind than xlsx; unpack it, or save the sheet as CSV")

// SplitSheet divides a path such as "book.xlsx#Counts" into the file and the
// sheet. A file whose own name has a '#' keeps it.
func SplitSheet(path string) (file, sheet string) {
	for i := len(path) - 2; i > 0; i-- {
		if path[i] != '#' {
			continue
		}
		if _, err := os.Lstat(path); err == nil {
			break
		}
		if isZip(path[:i]) {
			return path[:i], path[i+1:]
		}
	}
	return path, ""
}

func isZip(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	head := make([]byte, len(zipMagic))
	_, _ = io.ReadFull(f, head)
	return string(head) == zipMagic
}

func (f *File) openSheet(book io.Reader, sheet string) (io.Reader, error) {
	if ReadSheet == nil {
		return nil, errors.New("this is a zip archive or a workbook; unpack it, or save the sheet as CSV, " +
			`or let the program read xlsx with: import _ "github.com/gpukit-go/gpukit/gpukit/xlsx"`)
	}
	text, note, err := ReadSheet(book, sheet)
	if note != "" {
		f.note = f.name + ": " + strings.Replace(note, "FILE#", f.name+"#", 1)
	}
	return bytes.NewReader(text), err
}

// Note returns what the user should be told of how the file was read, or "".
func (f *File) Note() string { return f.note }
