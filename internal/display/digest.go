package display

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"regexp"
	"strings"
)

// timing matches a duration as Go prints it or people write it (1m2.5s, 3.1 ms),
// and a rate (12 GFLOP/s).
var timing = regexp.MustCompile(`\b(\d+h)?(\d+m)?\d[\d,]*(\.\d+)?(e[-+]?\d+)? ?(ns|[µμu]s|ms|s|[A-Za-z ]{1,20}/s)\b`)

// withoutTimings replaces the timings in text. Columns are padded to their
// widths, so a text that has any loses its padding too.
func withoutTimings(text string) string {
	if !strings.Contains(text, "s") || !timing.MatchString(text) {
		return text
	}
	lines := strings.Split(timing.ReplaceAllString(text, "(time)"), "\n")
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(line), " ")
	}
	return strings.Join(lines, "\n")
}

// A digest hashes a sequence of texts without their timings.
type digest struct{ hash.Hash }

func newDigest() digest { return digest{sha256.New()} }

func (d digest) text(text string) {
	text = withoutTimings(text)
	fmt.Fprintf(d, "%d:%s", len(text), text)
}

func (d digest) sum() string { return hex.EncodeToString(d.Sum(nil)) }

// digestText hashes text, apart from the durations and rates in it.
func digestText(text string) string {
	d := newDigest()
	d.text(text)
	return d.sum()
}

// DigestBytes hashes data as it is.
func DigestBytes(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
