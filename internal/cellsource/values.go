package cellsource

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"os"
	"reflect"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// Library is the path of gpukit's module.
const Library = "github.com/gpukit-go/gpukit"

// A closure is a function value of the cell.
type closure struct {
	code     string // its key in Description.Code
	captured []any  // pointers to the variables that it captures
}

var closures, globals sync.Map // by the function value's pointer, and pointers by name

// Function says which code and variables make up a function value, and returns it. The kernel adds the calls
// of Function and Global to the cell's program.
func Function[F any](code string, function F, captured ...any) F {
	closures.Store(*(*unsafe.Pointer)(unsafe.Pointer(&function)), closure{code, captured})
	return function
}

// Global gives the pointer to a variable that is declared above %%.
func Global(name string, pointer any) { globals.Store(name, pointer) }

// A digester hashes values, with all that they refer to and the code of their functions and methods.
type digester struct {
	hash.Hash
	seen    map[any]int // the order in which each reference was first met
	unknown bool        // something could not be hashed
}

// digestOf returns a digest of an addressable value and of the cell's arguments, which any code can read. It
// returns "" if a part of the value cannot be hashed.
func digestOf(v reflect.Value) string {
	d := &digester{Hash: sha256.New(), seen: map[any]int{}}
	d.value(reflect.ValueOf(os.Args[1:]))
	if d.value(v); d.unknown {
		return ""
	}
	return fmt.Sprintf("%x", d.Sum(nil))
}

func (d *digester) write(values ...any) { _, _ = fmt.Fprintln(d, values...) } // a hash never fails to write

// isNew reports whether the reference has not been met before.
func (d *digester) isNew(reference any) bool {
	order, met := d.seen[reference]
	if d.write(order); !met {
		d.seen[reference] = len(d.seen) + 1
	}
	return !met
}

func (d *digester) value(v reflect.Value) {
	if d.unknown || standsForTheCell(v.Type()) {
		return
	}
	d.typ(v.Type())
	switch v.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		if d.write(v.IsNil()); !v.IsNil() {
			d.referent(v)
		}
	case reflect.Struct:
		for field, inner := range v.Fields() {
			// A value of the library that belongs to a session, such as a tensor, has its data on a device.
			onDevice := strings.HasPrefix(v.Type().PkgPath(), Library) && standsForTheCell(field.Type)
			d.unknown = d.unknown || onDevice || v.Type().PkgPath() == "internal/poll" // an open file or connection
			d.value(inner)
		}
	case reflect.Array:
		d.elements(v)
	case reflect.String:
		d.write(v.Len(), v.String())
	case reflect.Bool:
		d.write(v.Bool())
	default:
		d.number(v)
	}
}

// number avoids the value's own String method, which may round it.
func (d *digester) number(v reflect.Value) {
	switch {
	case v.CanInt():
		d.write(v.Int())
	case v.CanUint():
		d.write(v.Uint())
	case v.CanFloat():
		d.write(v.Float())
	default:
		d.write(v.Complex())
	}
}

// standsForTheCell reports whether t is a context, a session or a scope of arrays, of which each cell has its own.
func standsForTheCell(t reflect.Type) bool {
	if t.Kind() != reflect.Pointer {
		return t == reflect.TypeFor[context.Context]()
	}
	path, name := t.Elem().PkgPath(), t.Elem().Name()
	return name == "Session" && path == Library+"/gpukit" || name == "Scope" && path == Library+"/gpukit/array"
}

var cellType = regexp.MustCompile(`\bmain\.([\pL\pN_]+)`)

// typ hashes a type's name, and the code of the cells' types that the name mentions.
func (d *digester) typ(t reflect.Type) {
	if d.isNew(t) {
		d.write(t.PkgPath(), t.String())
		for _, match := range cellType.FindAllStringSubmatch(t.String(), -1) {
			if _, hasCode := current().Code[match[1]]; hasCode { // a type that a function declares has no methods
				d.code(match[1])
			}
		}
	}
}

func (d *digester) referent(v reflect.Value) {
	type reference struct {
		pointer unsafe.Pointer
		typ     reflect.Type
		length  int
	}
	switch v.Kind() {
	case reflect.Interface:
		d.value(v.Elem())
	case reflect.Pointer:
		if d.isNew(reference{v.UnsafePointer(), v.Type(), 0}) {
			d.value(v.Elem())
		}
	case reflect.Slice:
		if d.isNew(reference{v.UnsafePointer(), v.Type(), v.Len()}) {
			d.elements(v)
		}
	case reflect.Map:
		if d.isNew(reference{v.UnsafePointer(), v.Type(), 0}) {
			d.entries(v)
		}
	case reflect.Func:
		d.function(v)
	default:
		d.unknown = true
	}
}

func (d *digester) elements(v reflect.Value) {
	d.write(v.Len())
	if element := v.Type().Elem(); v.Kind() == reflect.Slice && element.Kind() <= reflect.Complex128 {
		d.typ(element)
		_, _ = d.Write(unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(element.Size())))
		return
	}
	for i := range v.Len() {
		d.value(v.Index(i))
	}
}

// entries hashes a map's entries in the order of their printed keys.
func (d *digester) entries(v reflect.Value) {
	type entry struct {
		text       string
		key, value reflect.Value
	}
	var all []entry
	for key, value := range v.Seq2() {
		all = append(all, entry{fmt.Sprint(key), key, value})
	}
	slices.SortFunc(all, func(a, b entry) int { return strings.Compare(a.text, b.text) })
	d.write(len(all))
	for _, e := range all {
		d.value(e.key)
		d.value(e.value)
	}
}

func (d *digester) function(v reflect.Value) {
	var found any
	if v.CanAddr() {
		found, _ = closures.Load(*(*unsafe.Pointer)(v.Addr().UnsafePointer()))
	}
	c, known := found.(closure)
	if d.unknown = d.unknown || !known; known {
		d.code(c.code)
		for _, pointer := range c.captured {
			d.value(reflect.ValueOf(pointer))
		}
	}
}

func (d *digester) code(key string) {
	code := current().Code[key]
	d.write(code.Digest)
	for _, name := range code.Globals {
		if pointer, ok := globals.Load(name); ok {
			d.value(reflect.ValueOf(pointer))
		} else {
			d.unknown = true
		}
	}
	for _, path := range code.Packages {
		version := versionOf(path)
		d.write(path, version)
		d.unknown = d.unknown || version == ""
	}
}

var standardRoots = strings.Fields(`archive bufio bytes cmp compress container context crypto database debug embed encoding errors
	expvar flag fmt go hash html image index io iter log maps math mime net os path plugin reflect regexp runtime slices sort
	strconv strings structs sync syscall testing text time unicode unique unsafe weak`)

// IsStandard reports whether a package is known to belong to the standard library. A path without a dot does not
// show that, since a local module may have any name.
func IsStandard(path string) bool {
	root, _, _ := strings.Cut(path, "/")
	return slices.Contains(standardRoots, root)
}

// readsUnseen matches the standard packages through which a program reads what Watcher is not told of.
var readsUnseen = regexp.MustCompile(`^(net|net/(http|rpc|smtp)|crypto/tls|database/sql|os/exec|syscall|C)$`)

// versionOf returns the version of a package, or "" if its code or what it reads can change unseen.
func versionOf(path string) (version string) {
	if readsUnseen.MatchString(path) {
		return ""
	}
	if IsStandard(path) || strings.HasPrefix(path, Library+"/") {
		version = "fixed"
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path != Library && strings.HasPrefix(path+"/", module.Path+"/") {
				version = module.Sum // a module in a local folder has none
			}
		}
	}
	return version
}
