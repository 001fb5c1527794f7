// Package wgsl reads the declarations of a WGSL source, and rewrites a user's shader for a launch.
package wgsl

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	variable  = regexp.MustCompile(`((?:@\w+\s*\([^()]*\)\s*)+)var\s*<\s*(uniform|storage)\s*(?:,\s*(\w+)\s*)?,?\s*>`)
	attribute = regexp.MustCompile(`@(group|binding)\s*\(\s*(\d+)[ui]?\s*,?\s*\)`)
)

// Storage returns, for each storage binding, whether it is writable. It returns an error unless source
// has the layout that launches use: everything in group 0, the scalars in a uniform at binding 0, and
// storage buffers from binding 1.
func Storage(source string) (map[int]bool, error) {
	source = blankComments(source)
	writable := map[int]bool{}
	for _, at := range variable.FindAllStringSubmatchIndex(source, -1) {
		place := placeOf(source[at[2]:at[3]])
		uniform := source[at[4]:at[5]] == "uniform"
		var fault string
		switch binding := place["binding"]; {
		case place["group"] != 0 || binding < 0:
			fault = "write @group(0) and a @binding with a plain number"
		case uniform && binding != 0:
			fault = "the uniform that holds the parameters belongs at @binding(0)"
		case !uniform && binding == 0:
			fault = "tensors start at @binding(1); binding 0 is for the parameters"
		case !uniform:
			writable[binding] = at[6] >= 0 && source[at[6]:at[7]] == "read_write"
		}
		if fault != "" {
			return nil, fmt.Errorf("line %d: %s", 1+strings.Count(source[:at[0]], "\n"), fault)
		}
	}
	return writable, nil
}

// placeOf returns the group and binding numbers in a declaration's attributes. A missing number is -1.
func placeOf(attributes string) map[string]int {
	place := map[string]int{"group": -1, "binding": -1}
	for _, a := range attribute.FindAllStringSubmatch(attributes, -1) {
		place[a[1]], _ = strconv.Atoi(a[2]) // an overflow saturates
	}
	return place
}

// blankComments replaces comments with spaces, and keeps the line breaks. Block comments may be
// nested.
func blankComments(source string) string {
	b := []byte(source)
	depth, toLineEnd := 0, false
	for i := 0; i < len(b); i++ {
		pair := source[i:min(i+2, len(b))]
		switch {
		case b[i] == '\n':
			toLineEnd = false
		case toLineEnd || depth == 0 && pair == "//":
			toLineEnd, b[i] = true, ' '
		case pair == "/*" || depth > 0 && pair == "*/":
			if depth++; pair == "*/" {
				depth -= 2
			}
			b[i], b[i+1] = ' ', ' '
			i++
		case depth > 0:
			b[i] = ' '
		}
	}
	return string(b)
}
