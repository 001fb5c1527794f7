package variables

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/gpukit-go/gpukit/internal/cellsource"
)

var (
	// generatedPlace matches a place in GoNB's program or in FileName: the file, the line, the column and a colon.
	generatedPlace = regexp.MustCompile(`(?:\./|\S*/gonb_\w+/)(main|main_test|variables)\.go:(\d+)(?::(\d+))?(: )?`)
	// toolNoise matches the lines in which GoNB and the go command only say that a tool has failed.
	toolNoise = regexp.MustCompile(`^(# gonb_.*|exit status \d+|failed to run ".*": exit status \d+|)$`)
	rewording = strings.NewReplacer(
		packagePrefix, "",
		"expected declaration, found", "put a line with %% above the cell's statements: expected declaration, found",
	)
)

// explain rewrites the errors of the parser, goimports or the compiler about the program at path. Each gets
// its cell and line in place of a line of the program, and is followed by that line.
func (s *store) explain(output, path string, places []cellsource.Place) string {
	source, _ := os.ReadFile(path) // without it, no line is quoted
	program := strings.Split(string(source), "\n")
	var explained []string
	for _, line := range strings.Split(output, "\n") {
		if toolNoise.MatchString(line) {
			continue
		}
		quoted := ""
		text := generatedPlace.ReplaceAllStringFunc(line, func(place string) string {
			match := generatedPlace.FindStringSubmatch(place)
			number, _ := strconv.Atoi(match[2])
			column, _ := strconv.Atoi(match[3])
			startsLine := strings.HasPrefix(line, place)
			isGenerated := number < 1 || number > min(len(places), len(program)) || places[number-1].Line < 1
			switch {
			case match[1] == "variables":
				return "a declaration of an earlier cell" + match[4]
			case isGenerated && startsLine:
				return ""
			case isGenerated:
				return "the end of the cell" + match[4]
			case startsLine:
				quoted = quote(program[number-1], column)
			}
			return places[number-1].String() + match[4]
		})
		if _, name, _ := strings.Cut(text, ": undefined: "); s.entries[name].Name != "" {
			text += ". Code above %% cannot see what a cell declared after %%; pass it as an argument"
		} else if cellsource.IsStandard(name) {
			// goimports imports a package only if that has every name which the program takes from it.
			text += fmt.Sprintf(". If you mean the package, check the spelling of each name after %q", name+".")
		}
		explained = append(explained, rewording.Replace(text)+quoted)
	}
	return strings.Join(explained, "\n")
}

// quote returns a line of source, and a line that marks one of its columns. Columns count bytes from 1.
func quote(line string, column int) string {
	const indent = "\n    "
	code := strings.TrimLeft(line, " \t")
	before := column - 1 - (len(line) - len(code))
	if code = strings.ReplaceAll(code, "\t", " "); before < 0 || before > len(code) {
		return indent + code
	}
	return fmt.Sprintf("%s%s%[1]s%[3]*s", indent, code, len([]rune(code[:before]))+1, "^")
}
