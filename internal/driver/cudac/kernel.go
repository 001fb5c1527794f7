// Package cudac prepares a user's CUDA C for NVRTC. It copies the user's headers in, drops the host's
// code, supplies what the standard headers would declare, and reads the types of the kernel's parameters.
package cudac

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/driver/datatype"
)

// These are the names of the user's source and of the prelude in the compiler's messages.
const mainFile, preludeFile = "kernel.cu", "prelude.cuh"

//go:embed prelude.cuh
var prelude string

// predefined lists the macros of NVRTC's that do not depend on its version or on the card.
var predefined = map[string]string{"__CUDACC__": "1", "__CUDACC_RTC__": "1", "__cplusplus": "201703L", "__LP64__": "1"}

// A Source is CUDA C with the options of its compilation.
type Source struct {
	Text string
	// Entry names the kernel, with its template arguments. It may be empty if there is only one kernel.
	Entry string
	// Include lists the folders of the user's headers.
	Include []string
	// Constants holds the values of macros, and of __constant__ and __device__ variables.
	Constants map[string]any
}

// A Kernel is a source that is ready for NVRTC, with the signature of its entry point.
type Kernel struct {
	Source, Entry string
	Place         string // where the kernel is declared, such as "line 3"
	Parameters    []Parameter
	// Prints is set if the kernel calls printf. It then takes a log (see LogWords) before its Parameters.
	Prints bool

	headers map[string]os.FileInfo
}

// A Parameter is a parameter of a kernel.
type Parameter struct {
	Name, Declaration string
	Type              *datatype.Type
}

// A unit is a source that has been read, with its headers.
type unit struct {
	preprocessor
	declarations []*declaration
	namespaces   []string
	named        map[string][]*declaration

	kept      map[*declaration]bool
	mentioned map[string]int // counts each word in what is kept
	private   map[*datatype.Type]bool
	visits    int
}

// IsCUDA reports whether source is CUDA C rather than WGSL.
func IsCUDA(source string) bool {
	if !strings.Contains(source, "__global__") && !strings.Contains(source, "#include") {
		return false
	}
	return slices.ContainsFunc(tokenize("", lineBreaks.Replace(source), true), func(t *token) bool { return t.text == "__global__" || t.isDirective() })
}

// Prepare makes the text that NVRTC compiles for one kernel of s.
func Prepare(s Source) (*Kernel, error) {
	u, err := readWithMacros(s)
	if err != nil {
		return nil, err
	}
	entry := u.expand(lexemesOf(s.Entry))
	d, arguments, err := u.findKernel(entry)
	if err != nil {
		return nil, err
	}
	name, at := d.names[0], u.tokens[d.head[d.open].first]
	k := &Kernel{Entry: d.namespace + name, Place: at.place(), headers: u.headers.files}
	if d.template != nil {
		k.Entry += "<" + arguments.String() + ">"
	}
	u.prune(append(arguments.texts(), name))
	u.includeImplied()
	if k.Parameters, err = u.parameters(d, arguments); err != nil {
		return nil, fmt.Errorf("%s: %w", k.Place, err)
	}
	if err := u.initialise(d, s.Constants); err != nil {
		return nil, err
	}
	header, added := checksHeader, 0
	if k.Prints = u.mentioned["printf"] > 0; k.Prints {
		if err := u.addLogParameter(name); err != nil {
			return nil, err
		}
		header, added = header+printfHeader, 1
	}
	k.Source = header + printTokens(u.tokens) + u.checks(k, added)
	return k, nil
}

// readWithMacros reads s. The constants that do not name its variables become macros.
func readWithMacros(s Source) (*unit, error) {
	u, err := read(s, nil)
	if err != nil || len(s.Constants) == 0 {
		return u, err
	}
	macros := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(s.Constants)) {
		if u.hasDeviceVariable(name) {
			continue
		}
		if macros[name], err = macroText(s.Constants[name]); err != nil {
			return nil, fmt.Errorf("the constant %s: %w", name, err)
		}
	}
	if u, err = read(s, macros); err != nil {
		return nil, err
	}
	for name := range macros {
		mentions := func(t *token) bool {
			return t.line > 0 && strings.Contains(t.text, name) && lexemesOf(t.text).has(name)
		}
		if !isWord(name) || !slices.ContainsFunc(u.tokens, mentions) && !lexemesOf(s.Entry).has(name) {
			return nil, fmt.Errorf("the source never mentions the constant %s", name)
		}
	}
	return u, nil
}

func read(s Source, macros map[string]string) (*unit, error) {
	if len(s.Text) > maxSource {
		return nil, fmt.Errorf("the source has more than %d MiB", maxSource>>20)
	}
	for _, folder := range s.Include {
		if _, err := os.Stat(folder); err != nil {
			return nil, fmt.Errorf("the folder of headers: %w", err)
		}
	}
	u := &unit{private: map[*datatype.Type]bool{}}
	u.macros, u.fixed = map[string]*macro{}, map[string]bool{}
	u.headers = headers{folders: s.Include, once: map[string]bool{}, files: map[string]os.FileInfo{}}
	for name, text := range predefined {
		u.macros[name] = &macro{body: lexemesOf(text)}
	}
	u.emit(fmt.Sprintf("#line 1 %q", preludeFile))
	if err := u.read(preludeFile, prelude); err != nil {
		return nil, err
	}
	// A source may declare a constant, such as FLT_MAX, of which the prelude has made a macro.
	words := lexemesOf(s.Text)
	for i, x := range words {
		if u.macros[x.text] != nil && words.at(i+1) == "=" {
			delete(u.macros, x.text)
			u.emit("#undef " + x.text)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(macros)) {
		u.macros[name], u.fixed[name] = &macro{body: lexemesOf(macros[name])}, true
		u.emit("#define " + name + " " + macros[name])
	}
	u.emit(fmt.Sprintf("#line 1 %q", mainFile))
	if err := u.read(mainFile, s.Text); err != nil {
		return nil, err
	}
	u.declarations, u.namespaces = split(u.lexemes, 0)
	u.index()
	return u, nil
}

// kernels returns the definitions of kernels, without the specialisations of templates.
func (u *unit) kernels() (list []*declaration) {
	for _, d := range u.declarations {
		if d.isKernel() && d.body > 0 && len(d.names) > 0 && !d.isSpecialisation() {
			list = append(list, d)
		}
	}
	return list
}

// findKernel returns the definition of the kernel that entry names, and entry's template arguments.
func (u *unit) findKernel(entry lexemes) (_ *declaration, arguments lexemes, _ error) {
	if angle := entry.index("<"); angle >= 0 {
		arguments, _ = entry.inside(angle)
		entry = entry[:angle]
	}
	var names, matches []string
	var found *declaration
	for _, d := range u.kernels() {
		name := d.namespace + d.names[0]
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
		if (len(entry) == 0 || strings.HasSuffix("::"+name, "::"+entry.String())) && !slices.Contains(matches, name) {
			found, matches = d, append(matches, name)
		}
		if name == entry.String() {
			return d, arguments, nil
		}
	}
	switch {
	case names == nil:
		return nil, nil, errors.New(`the source has no kernel of the form "__global__ void name(...) {...}"`)
	case len(matches) != 1:
		return nil, nil, fmt.Errorf("give one of the source's kernels as the entry point: %s", strings.Join(names, ", "))
	}
	return found, arguments, nil
}

// parameters reads the parameters of the kernel d, with the given template arguments.
func (u *unit) parameters(d *declaration, arguments lexemes) (list []Parameter, _ error) {
	in, err := bindTemplate(d.names[0], d.template, arguments, nil)
	if err != nil {
		return nil, fmt.Errorf("%w in the entry point", err)
	}
	declared, _ := d.head.inside(d.open)
	if declared.String() == "void" {
		return nil, nil
	}
	for i, text := range declared.splitList(true) {
		// A parameter that is declared as an array is a pointer.
		variables, err := u.variables(text, in, text.has("["))
		if err != nil {
			return nil, fmt.Errorf("%q cannot be passed: %w", text, err)
		}
		v := variables[0]
		if v.typ == nil || v.typ.Element != nil && !v.typ.Pointer {
			for v.typ != nil && v.typ.Element != nil && !v.typ.Pointer {
				v.typ = v.typ.Element
			}
			v.typ = pointerTo(v.typ, v.isConst)
		}
		if v.name == "" {
			v.name = fmt.Sprintf("_%d", i+1)
		}
		list = append(list, Parameter{v.name, text.String(), v.typ})
	}
	return list, nil
}
