// Package layout sets text for a terminal: tables, lists and wrapped lines.
package layout

import (
	"os"
	"regexp"
	"strings"
	"unicode"

	"github.com/clipperhouse/displaywidth"
)

// PageWidth is where prose wraps.
const PageWidth = 100

// Plain replaces control characters, so that a name cannot steer the terminal.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		} else if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// widths takes colour codes for what they are. Unlike its peers, the library
// builds no tables at start-up, which every notebook cell would pay for.
var widths = displaywidth.Options{ControlSequences: true}

// Width returns the columns that text takes on a terminal.
func Width(text string) int { return widths.String(text) }

// Cut shortens text to width, with an ellipsis.
func Cut(text string, width int) string { return widths.TruncateString(text, width, "…") }

// Left pads text to width on the right.
func Left(text string, width int) string {
	return text + strings.Repeat(" ", max(width-Width(text), 0))
}

// Right pads text to width on the left.
func Right(text string, width int) string {
	return strings.Repeat(" ", max(width-Width(text), 0)) + text
}

// Wrap breaks text at spaces into lines for which fits is true. A word that is
// too long gets a line of its own.
func Wrap(text string, fits func(line string) bool) []string {
	var lines []string
	for word := range strings.FieldsSeq(Plain(text)) {
		if n := len(lines) - 1; n >= 0 && fits(lines[n]+" "+word) {
			lines[n] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// WrapAt is Wrap for a width in columns.
func WrapAt(text string, width int) []string {
	return Wrap(text, func(line string) bool { return Width(line) <= width })
}

// Bullets sets each item on new lines behind a bullet, and keeps its line breaks.
func Bullets(items []string, width int) string {
	var b strings.Builder
	for _, item := range items {
		var lines []string
		for line := range strings.Lines(item) {
			lines = append(lines, WrapAt(line, width-4)...)
		}
		b.WriteString("\n  • " + strings.Join(lines, "\n    "))
	}
	return b.String()
}

var quantity = regexp.MustCompile(`^([-+±<>]?[0-9][0-9.,]*(e[-+]?[0-9]+)? ?([%×]|× (fast|slow)er|[nµm]?s|[KMGT]?i?B)?|∞|NA|NaN|first only|)$`)

// Numeric reports whether a column holds only quantities, which align right.
func Numeric(rows [][]string, column int) bool {
	for _, row := range rows {
		if column < len(row) && !quantity.MatchString(row[column]) {
			return false
		}
	}
	return true
}

// Table aligns rows under a header. Prose in the last column is wrapped.
func Table(header []string, rows [][]string) string {
	all := append([][]string{header}, rows...)
	var widths []int
	for _, row := range all {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], Width(Plain(cell)))
		}
	}
	numeric := make([]bool, len(widths))
	for i := range numeric {
		numeric[i] = Numeric(rows, i)
	}
	var lines []string
	for _, row := range all {
		line := ""
		for i, cell := range row {
			switch line += "  "; {
			case numeric[i]:
				line += Right(Plain(cell), widths[i])
			case i < len(widths)-1:
				line += Left(Plain(cell), widths[i])
			default:
				indent := Width(line)
				line += strings.Join(WrapAt(cell, max(PageWidth-indent, 40)), "\n"+strings.Repeat(" ", indent))
			}
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return strings.Join(lines, "\n")
}

// Colours reports whether the environment lets a terminal be given colours.
func Colours() bool { return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" }
