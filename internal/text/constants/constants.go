// Package constants reads and replaces the whole numbers that a kernel's source
// declares, in WGSL, CUDA C or Go:
//
//	const TILE: u32 = 16u;     @workgroup_size(8, 8)
//	#define TILE 16            constexpr int TILE = 16;     enum { TILE = 16 };
//	const TILE = 16            const ( TILE = 16 )
//
// A Boolean constant has the value 0 or 1. The arguments of @workgroup_size are treated as
// constants named workgroup_size, workgroup_size_y and workgroup_size_z.
package constants

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// literal matches a constant's value. It captures only the digits, so that Set keeps a suffix such
	// as u and a conversion such as u32(…).
	literal = `(?:\w*\(\s*)?(-?0[xX][[:xdigit:]]+|-?\d+|true|false)(?:\.0*)?[uUiflL]*\s*?\)?`
	end     = `[ \t\r]*(?:[;,}\n]|$)`
)

var (
	comment             = regexp.MustCompile(`//[^\n]*|(?s:/\*.*?\*/)`)
	declarationPatterns = []*regexp.Regexp{
		regexp.MustCompile(`\b(?:const|override)[ \t]+(\w+)(?:\s*:\s*\w+|[ \t]+` + goType + `)?\s*=\s*` + literal + end), // WGSL and Go
		regexp.MustCompile(`\bconst(?:expr)?(?:[ \t]+[\w:]+)+[ \t]+(\w+)\s*=\s*` + literal + `\s*;`),                     // C
		regexp.MustCompile(`#[ \t]*define[ \t]+(\w+)[ \t]+` + literal + end),
	}
	// A group is Go's const ( ... ) or C's enum { ... }.
	group         = regexp.MustCompile(`\bconst\s*\((?:[^()]|\([^()]*\))*\)|\benum\b[^{};]*\{[^{}]*\}`)
	member        = regexp.MustCompile(`(\w+)(?:[ \t]+` + goType + `)?[ \t]*=[ \t]*` + literal + end)
	workgroupSize = regexp.MustCompile(`@workgroup_size\s*\(([^()]*)\)`)
	axisSize      = regexp.MustCompile(`^\s*(\d+)[ui]?\s*$`)
	axes          = []string{"workgroup_size", "workgroup_size_y", "workgroup_size_z"}
)

const goType = `(?:u?int\d*|float\d+|bool|byte)`

// A declaration is a constant's name, with the offsets of its value in the source.
type declaration struct {
	name       string
	start, end int
}

// findDeclarations returns the declarations in source order. It ignores those in comments.
func findDeclarations(source string) []declaration {
	source = comment.ReplaceAllStringFunc(source, func(c string) string { return strings.Repeat(" ", len(c)) })
	var found []declaration
	find := func(pattern *regexp.Regexp, start, end int) {
		for _, at := range pattern.FindAllStringSubmatchIndex(source[start:end], -1) {
			found = append(found, declaration{source[start+at[2] : start+at[3]], start + at[4], start + at[5]})
		}
	}
	for _, pattern := range declarationPatterns {
		find(pattern, 0, len(source))
	}
	for _, at := range group.FindAllStringIndex(source, -1) {
		find(member, at[0], at[1]-1)
	}
	for _, at := range workgroupSize.FindAllStringSubmatchIndex(source, -1) {
		start := at[2]
		for i, argument := range strings.Split(source[at[2]:at[3]], ",") {
			digits := axisSize.FindStringSubmatchIndex(argument)
			if digits != nil && i < len(axes) {
				found = append(found, declaration{axes[i], start + digits[2], start + digits[3]})
			}
			start += len(argument) + 1
		}
	}
	slices.SortStableFunc(found, func(a, b declaration) int { return a.start - b.start })
	return slices.CompactFunc(found, func(a, b declaration) bool { return a.start == b.start })
}

// Read returns the constants that source declares. If a name is declared several times, the first
// value is returned.
func Read(source string) map[string]int {
	values := map[string]int{}
	for _, p := range slices.Backward(findDeclarations(source)) {
		text := source[p.start:p.end]
		if text == "true" || text == "false" {
			values[p.name] = map[string]int{"true": 1}[text]
		} else if n, err := strconv.ParseInt(text, 0, 0); err == nil {
			values[p.name] = int(n)
		}
	}
	return values
}

// Set returns source with the named constants set to values, in every declaration of each name. A
// name that source does not declare is an error.
func Set(source string, values map[string]int) (string, error) {
	declared := Read(source)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if _, ok := declared[name]; !ok {
			return "", undeclared(name, declared)
		}
	}
	var b strings.Builder
	done := 0
	for _, p := range findDeclarations(source) {
		value, ok := values[p.name]
		if !ok {
			continue
		}
		text := strconv.Itoa(value)
		if old := source[p.start:p.end]; old == "true" || old == "false" {
			text = strconv.FormatBool(value != 0)
		}
		b.WriteString(source[done:p.start] + text)
		done = p.end
	}
	return b.String() + source[done:], nil
}

func undeclared(name string, declared map[string]int) error {
	others := "it has none"
	if len(declared) > 0 {
		others = "it has " + strings.Join(slices.Sorted(maps.Keys(declared)), ", ")
	}
	return fmt.Errorf("the source declares no constant %s with a plain whole number as its value; %s", name, others)
}
