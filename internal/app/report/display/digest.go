package display

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"reflect"
	"regexp"
	"strings"
)

// duration matches a duration as Go prints it or people write it (1m2.5s, 3.1 ms,
// 16 s). It does not match whole seconds without a space, such as 16s: that is
// taken for a name, since a measured time is never so round.
const duration = `(((\d+h)?\d+m\d+(\.\d+)?|\d+\.\d+|\d(\.\d+)?e-\d+|0)s|` + number + `( s| ?(ns|[µμu]s|ms)))`

const number = `\d[\d,]*(\.\d+)?(e[-+]?\d+)?`

var (
	// timing matches a duration, a range or pair of them (1.5-2 ms, 1ms/3ms), or a
	// rate (12 GFLOP/s, 3 M read pairs/s).
	timing = regexp.MustCompile(`\b((` + number + `[-–/])?` + duration + `([-–/]` + duration + `)*|` + number + ` ?([A-Za-z]+ ){0,2}[A-Za-z]+/s)\b`)
	// These match the text around a timing that is really part of a name, such as
	// run-5ms or 2.5s.fastq.
	joinedBefore, joinedAfter = regexp.MustCompile(`\w[-./]$`), regexp.MustCompile(`^[-.]\w`)
)

// maskedTime stands for a timing.
const maskedTime = "(time)"

// withoutTimings replaces each timing in text with maskedTime. If it finds any, it
// also collapses runs of spaces, because a table's padding depends on how long its
// timings are.
func withoutTimings(text string) string {
	if !strings.Contains(text, "s") {
		return text
	}
	var masked strings.Builder
	done := 0
	for _, at := range timing.FindAllStringIndex(text, -1) {
		if !joinedBefore.MatchString(text[max(at[0]-2, 0):at[0]]) && !joinedAfter.MatchString(text[at[1]:]) {
			masked.WriteString(text[done:at[0]] + maskedTime)
			done = at[1]
		}
	}
	if done == 0 {
		return text
	}
	lines := strings.Split(masked.String()+text[done:], "\n")
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(line), " ")
	}
	return strings.Join(lines, "\n")
}

// covered returns what a digest covers of a value as fmt prints it.
func covered(value any) string {
	return withoutTimings(asReleased(fmt.Sprint(value), reflect.TypeOf(value)))
}

// A digest hashes a sequence of texts without their timings.
type digest struct{ hash.Hash }

func newDigest() digest { return digest{sha256.New()} }

// value adds a value as fmt prints it.
func (d digest) value(value any) { d.add(covered(value)) }

// add takes a text from [covered].
func (d digest) add(text string) { fmt.Fprintf(d, "%d:%s", len(text), text) }

func (d digest) text(text string) { d.value(text) }

func (d digest) sum() string { return hex.EncodeToString(d.Sum(nil)) }

// digestOf hashes a value as fmt prints it, apart from the durations and rates in it.
func digestOf(value any) string {
	d := newDigest()
	d.value(value)
	return d.sum()
}

// DigestBytes hashes data as it is.
func DigestBytes(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
