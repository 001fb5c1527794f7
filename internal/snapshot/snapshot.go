// Package snapshot writes Go variables to files, and reads them back in another program that is built
// for the same machine. A notebook uses it to carry variables from one cell to the next.
//
// Unlike encoding/gob it keeps unexported fields, cycles and all sharing: pointers into the middle of a
// struct, slices of one array, and maps with several owners. Variables that share memory are written to
// one file, and the others each to a file of their own, so a program reads only what it uses.
//
// A value is saved whole or not at all. What belongs to a process, such as a closure, a channel or an
// open file, gives its variable a Problem. A package says with [Register] how to save a type that is
// more than its memory.
package snapshot

import (
	"encoding/json"
	"reflect"
)

// A Variable is a name and a pointer to its value.
type Variable struct {
	Name    string
	Pointer any
}

// A Record describes a saved variable.
type Record struct {
	Name       string
	Type       string // as [TypeName] writes it
	IsFunction bool
	// Problem says why the value was not saved. If it is set, the fields below are empty.
	Problem string

	TypeKey string // see typeKey
	File    string // the same for all variables that share memory
	Block   int    // the block of File that is the variable itself, or -1 if its type has no size
	Bytes   int64  // of host memory that the value refers to

	Needs
}

// WithProblem returns the record of r's variable once its value is lost.
func (r Record) WithProblem(problem string) Record {
	return Record{Name: r.Name, Type: r.Type, IsFunction: r.IsFunction, Problem: problem}
}

// Needs lists what a value needs, besides its file and its own type, to be loaded.
type Needs struct {
	LargeFiles []string // the files of its large blocks
	Handles    []Handle
	Types      []string // the types of the values in its interfaces, as [TypeName] writes them
	Functions  []string // the functions of package main that it holds
	Context    bool     // whether [Loader.Context] must be set
}

// A Handle names memory that stays on a device.
type Handle struct {
	Device, Name string
	Bytes        int64
}

// A codec saves the values of one type. See Register.
type codec struct {
	save func(*Saver, reflect.Value) ([]byte, error)
	load func(*Loader, []byte) (reflect.Value, error)
}

// These are filled by init functions, and only read afterwards.
var (
	codecs  = map[reflect.Type]codec{}
	omitted = map[reflect.Type]bool{}
)

// Register says how to save a *T: as the value of type S that save returns, which must survive
// encoding/json. Each pointer is saved once, and equal values of S load as one pointer. Call Register
// from an init function.
func Register[T, S any](save func(*Saver, *T) (S, error), load func(*Loader, S) (*T, error)) {
	codecs[reflect.TypeFor[*T]()] = codec{
		save: func(s *Saver, v reflect.Value) ([]byte, error) {
			saved, err := save(s, v.Interface().(*T))
			if err != nil {
				return nil, err
			}
			return json.Marshal(saved)
		},
		load: func(l *Loader, data []byte) (reflect.Value, error) {
			var saved S
			if err := json.Unmarshal(data, &saved); err != nil {
				return reflect.Value{}, err
			}
			v, err := load(l, saved)
			return reflect.ValueOf(v), err
		},
	}
}

// Omit says that values of type T are caches, which load as the zero value. Call it from an init
// function.
func Omit[T any]() { omitted[reflect.TypeFor[T]()] = true }
