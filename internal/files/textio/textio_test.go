package textio

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"

	"github.com/gpukit-go/gpukit/internal/files/inputlog"
)

func zipped(text string) string {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestCompression)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func utf16(text string, order unicode.Endianness, mark unicode.BOMPolicy) string {
	s, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
	return s
}

func readLines(r io.Reader) (lines []string, err error) {
	f, err := NewReader(r, "in")
	if err == nil {
		defer f.Close()
	}
	for err == nil {
		var line []byte
		if line, err = f.Line(); err == nil {
			lines = append(lines, string(line))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return lines, err
}

const clean = "name\n\nMüller €\n"

var forms = map[string]string{
	"clean":            clean,
	"no final newline": strings.TrimSuffix(clean, "\n"),
	"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
	"CR":               strings.ReplaceAll(clean, "\n", "\r"),
	"BOM":              "\uFEFF" + clean,
	"UTF-16LE":         utf16(clean, unicode.LittleEndian, unicode.UseBOM),
	"UTF-16BE":         utf16(clean, unicode.BigEndian, unicode.UseBOM),
	"gzip":             zipped(clean),
	"gzip members":     zipped(clean[:3]) + zipped("") + zipped(clean[3:]),
	"gzip UTF-16":      zipped(utf16(clean, unicode.LittleEndian, unicode.UseBOM)),
}

func TestFormsReadAlike(t *testing.T) {
	want := []string{"name", "", "Müller €"}
	for name, data := range forms {
		for _, r := range []io.Reader{strings.NewReader(data), iotest.OneByteReader(strings.NewReader(data))} {
			if got, err := readLines(r); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s: %q, %v", name, got, err)
			}
		}
		path := filepath.Join(t.TempDir(), "in")
		if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadFile(path, 100); err != nil || strings.TrimSpace(string(got)) != strings.TrimSpace(clean) {
			t.Errorf("%s: ReadFile = %q, %v", name, got, err)
		}
		if _, err := ReadFile(path, 5); err == nil {
			t.Errorf("%s: ReadFile ignored its limit", name)
		}
	}
}

func TestEndingSplitBetweenReads(t *testing.T) {
	got, err := readLines(iotest.OneByteReader(strings.NewReader(strings.Repeat("ab\r\n", 1000))))
	if err != nil || !slices.Equal(got, slices.Repeat([]string{"ab"}, 1000)) {
		t.Errorf("%d lines, %v", len(got), err)
	}
}

func TestFirstLineOfAPipeArrivesAtOnce(t *testing.T) {
	r, w := io.Pipe()
	defer func() { _ = w.Close() }()
	go func() { _, _ = io.WriteString(w, "1\n") }()
	if line, err := NewInteractive(r, "in").Line(); string(line) != "1" || err != nil {
		t.Errorf("%q, %v", line, err)
	}
}

func TestOtherEncodingsAreErrorsWithTheLine(t *testing.T) {
	for data, want := range map[string]string{
		"name\r\n\r\nM\xfcller\r\n":                           "in: line 3: the text is not UTF-8",
		"\uFEFFname\n\xcc\xee\xf1\xea\xe2\xe0":                "in: line 2: the text is not UTF-8",
		strings.Repeat("€\n", 100_000) + "€"[:2]:              "in: line 100001: the text is not UTF-8",
		utf16(clean, unicode.LittleEndian, unicode.IgnoreBOM): "in: line 1: this is not a text file",
		"\xff\xfe\x00\x00a\x00\x00\x00":                       "in: line 1: this is not a text file",
	} {
		_, lineErr := readLines(strings.NewReader(data))
		f, readErr := NewReader(strings.NewReader(data), "in")
		if readErr == nil {
			_, readErr = io.ReadAll(f)
		}
		for _, err := range []error{lineErr, readErr} {
			if err == nil || !strings.HasPrefix(err.Error(), want) || !strings.Contains(err.Error(), "as UTF-8") {
				t.Errorf("%.20q: %v, want %q", data, err, want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	whole := zipped(strings.Repeat("some text\n", 1000))
	for data, want := range map[string]string{
		whole[:len(whole)-4]:               "in: line 1001: the compressed data is truncated",
		whole[:5]:                          "truncated",
		whole + "trailing rubbish":         "damaged",
		whole[:len(whole)-8] + "12345678":  "damaged",
		zipped(whole):                      "compressed twice",
		"PK\x03\x04....":                   "save the sheet as CSV",
		"\x7fELF\x00\x00\x00\x00":          "not a text file",
		strings.Repeat("A", MaxLine+1):     "in: line 1: the line is longer than the limit of 16 MiB",
		"\n" + strings.Repeat("A", 40<<20): "in: line 2: the line is longer",
	} {
		if _, err := readLines(strings.NewReader(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v, want %q", data, err, want)
		}
	}
	if got, err := readLines(strings.NewReader(strings.Repeat("A", MaxLine) + "\nB")); err != nil || len(got) != 2 {
		t.Errorf("a line at the limit: %d lines, %v", len(got), err)
	}
	if _, err := Open(filepath.Join(t.TempDir(), "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("absent file: %v", err)
	}
}

func TestBombIsRefusedEarly(t *testing.T) {
	bomb := strings.Repeat(zipped(strings.Repeat("A\n", 4<<20)), 1000) // 8 GiB
	f, err := NewReader(strings.NewReader(bomb), "in")
	if err != nil {
		t.Fatal(err)
	}
	if n, err := io.Copy(io.Discard, f); err == nil || !strings.Contains(err.Error(), "expands") || n > freeExpansion+1<<20 {
		t.Errorf("after %d bytes: %v", n, err)
	}
}

func TestInputLog(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv(inputlog.Env, "log")
	if err := os.WriteFile("a b", []byte("abc"), 0o600); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if _, err := ReadFile("a b", 10); err != nil {
			t.Fatal(err)
		}
	}
	want := []Input{{"a b", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}}
	if got, err := ReadInputLog("log"); err != nil || !slices.Equal(got, want) {
		t.Errorf("ReadInputLog = %v, %v", got, err)
	}
}

func FuzzLines(f *testing.F) {
	for _, data := range forms {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data string) {
		whole, err := readLines(strings.NewReader(data))
		pieces, piecesErr := readLines(iotest.OneByteReader(strings.NewReader(data)))
		if (err == nil) != (piecesErr == nil) || err == nil && !slices.Equal(whole, pieces) {
			t.Errorf("whole: %q, %v; in pieces: %q, %v", whole, err, pieces, piecesErr)
		}
		if strings.ContainsAny(strings.Join(whole, ""), "\r\n") {
			t.Errorf("an ending is left in %q", whole)
		}
	})
}
