package snapshot

import (
	"cmp"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// A Saver saves one set of variables. The functions given to [Register] receive it.
type Saver struct {
	dir        string
	mapped     []mappedFile
	layouts    layouts
	keys       typeKeys
	registered map[unsafe.Pointer]*savedPointer
	current    *savedPointer // the value whose codec is running
	handles    []Handle
}

// A savedPointer is the result of a codec.
type savedPointer struct {
	data  []byte
	needs Needs
	err   error
}

// ErrWrite is the start of the Problem of a variable whose file could not be written.
var ErrWrite = errors.New("it could not be written")

// Save writes the variables to new files in dir, and returns a record for each. It also returns every
// handle that was made, including those of variables that turned out to have a problem. If the
// variables were loaded, from is their Loader, and large blocks that have not changed keep their files.
func Save(dir string, variables []Variable, from *Loader) ([]Record, []Handle) {
	s := &Saver{dir: dir, layouts: layouts{}, keys: typeKeys{}, registered: map[unsafe.Pointer]*savedPointer{}}
	if from != nil {
		s.mapped = from.mapped
	}
	records := make([]Record, len(variables))
	reached := make([][]region, len(variables))
	for i, v := range variables {
		pointer := reflect.ValueOf(v.Pointer)
		r := &records[i]
		r.Name, r.Type, r.IsFunction = v.Name, TypeName(pointer.Type().Elem()), pointer.Type().Elem().Kind() == reflect.Func
		found := scanner{Saver: s, variable: i, scanned: map[regionEnd]uintptr{}, types: map[reflect.Type]bool{}}
		if err := found.scan(pointer); err != nil {
			r.Problem = err.Error()
			continue
		}
		r.TypeKey, r.Block, r.Bytes, r.Needs = s.keys.of(pointer.Type().Elem()), -1, found.bytes, found.needs
		slices.SortFunc(r.Handles, func(a, b Handle) int { return strings.Compare(a.Name, b.Name) })
		r.Handles = slices.Compact(r.Handles)
		reached[i] = found.regions
	}
	for _, g := range groupRegions(slices.Concat(reached...), len(variables)) {
		file, err := s.writeGroup(g.blocks)
		for _, i := range g.variables {
			r := &records[i]
			if err != nil {
				*r = r.WithProblem(ErrWrite.Error() + ": " + err.Error())
				continue
			}
			r.File, r.LargeFiles = file, largeFiles(g.blocks, reached[i])
			r.Block, _ = findBlock(g.blocks, reflect.ValueOf(variables[i].Pointer).UnsafePointer())
		}
	}
	return records, s.handles
}

// A group is a set of variables that share memory, and all the memory that they reach.
type group struct {
	variables []int
	blocks    []block // in order of address
}

// A block is the union of overlapping regions. It is loaded as one allocation, whose type is that of
// the largest elements among the regions, since the others lie inside those.
type block struct {
	region
	size      uintptr
	largeFile string // set once a large block has been written
}

// largeFiles returns the files of those blocks that the regions lie in.
func largeFiles(blocks []block, regions []region) (files []string) {
	for _, r := range regions {
		if i, _ := findBlock(blocks, r.start); blocks[i].largeFile != "" {
			files = append(files, blocks[i].largeFile)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func groupRegions(regions []region, variables int) []*group {
	// The variables form a disjoint-set forest.
	parent := make([]int, variables)
	for i := range parent {
		parent[i] = i
	}
	root := func(i int) int {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	saved := make([]bool, variables)
	slices.SortFunc(regions, func(a, b region) int { return cmp.Compare(a.begin(), b.begin()) })
	var blocks []block
	for _, r := range regions {
		saved[r.variable] = true
		if len(blocks) == 0 || r.begin() >= blocks[len(blocks)-1].begin()+blocks[len(blocks)-1].size {
			blocks = append(blocks, block{region: r, size: r.end() - r.begin()})
			continue
		}
		b := &blocks[len(blocks)-1]
		b.size = max(b.size, r.end()-b.begin())
		if r.layout.size > b.layout.size {
			b.layout = r.layout
		}
		parent[root(r.variable)] = root(b.variable)
	}
	groups := make([]*group, variables)
	for i := range variables {
		if !saved[i] {
			continue
		}
		if groups[root(i)] == nil {
			groups[root(i)] = new(group)
		}
		groups[root(i)].variables = append(groups[root(i)].variables, i)
	}
	for _, b := range blocks {
		g := groups[root(b.variable)]
		g.blocks = append(g.blocks, b)
	}
	return slices.DeleteFunc(groups, func(g *group) bool { return g == nil })
}

// findBlock returns the index of the block that holds p.
func findBlock(blocks []block, p unsafe.Pointer) (int, bool) {
	return slices.BinarySearchFunc(blocks, uintptr(p), func(b block, address uintptr) int {
		if address >= b.begin()+b.size {
			return -1
		} else if address < b.begin() {
			return 1
		}
		return 0
	})
}

func (s *Saver) saveRegistered(pointer reflect.Value) *savedPointer {
	saved := s.registered[pointer.UnsafePointer()]
	if saved == nil {
		saved = &savedPointer{needs: Needs{Context: true}}
		outer := s.current
		s.registered[pointer.UnsafePointer()], s.current = saved, saved
		saved.data, saved.err = codecs[pointer.Type()].save(s, pointer)
		s.current = outer
	}
	return saved
}

// Save saves a pointer, whose type is registered, as a part of the value that is being saved. [Load]
// turns the result back into the pointer.
func (s *Saver) Save(pointer any) (string, error) {
	saved := s.saveRegistered(reflect.ValueOf(pointer))
	s.current.needs.add(saved.needs)
	return string(saved.data), saved.err
}

// Hold records that the value that is being saved needs the memory that h names.
func (s *Saver) Hold(h Handle) {
	s.handles = append(s.handles, h)
	s.current.needs.Handles = append(s.current.needs.Handles, h)
}

// Function records that the value that is being saved holds a function, and returns its name for
// [Loader.Function]. The name is empty unless package main declares the function.
func (s *Saver) Function(function reflect.Value) string {
	name := declaredName(function)
	if name != "" {
		s.current.needs.add(Needs{Functions: []string{name}})
	}
	return name
}

// writeFile writes the parts to a new file, and returns its path.
func (s *Saver) writeFile(parts ...[]byte) (string, error) {
	f, err := os.CreateTemp(s.dir, "")
	if err != nil {
		return "", err
	}
	for _, part := range parts {
		if err == nil {
			_, err = f.Write(part)
		}
	}
	return f.Name(), errors.Join(err, f.Close())
}
