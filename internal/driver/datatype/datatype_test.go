package datatype

import (
	"fmt"
	"strings"
	"testing"
)

// sample is struct { int8 tag; vec2<int16> at; int8 list[3]; }, in which the vector is aligned to 4 bytes.
func sample() *Type {
	vector, t := ArrayOf(NumberType("int16"), 2), StructOf()
	vector.Vector = true
	end := t.Add(Field{Name: "the_tag", Type: NumberType("int8")}, 0, 1, 1)
	end = t.Add(Field{Name: "at", Type: vector}, end, 4, 4)
	t.Add(Field{Name: "list", Type: ArrayOf(NumberType("int8"), 3)}, end, 3, 1)
	return t
}

func TestEverySpellingGivesTheSameBytes(t *testing.T) {
	for _, v := range []any{
		map[string]any{"the_tag": true, "at": []int{-1, 2}, "list": []float64{3, 4}},
		[]any{1, []any{-1, 2}, []int{3, 4, 0}},
		[]int{1, -1, 2, 3, 4, 0},
		struct {
			List   [2]uint8
			TheTag int
			_      int
			at     [2]int
		}{List: [2]uint8{3, 4}, TheTag: 1, at: [2]int{-1, 2}},
	} {
		if got, err := Encode("p", sample(), v); err != nil || fmt.Sprintf("%x", got.Bytes) != "01000000ffff020003040000" {
			t.Errorf("%v: %x, %v", v, got.Bytes, err)
		}
	}
}

func TestEncodeNamesTheMistake(t *testing.T) {
	for want, v := range map[string]any{
		"p is a struct of the_tag, at, list, but was given a number": 1,
		"no value for p.at[1]":                     []any{1, []int{1}, []int{1}},
		"no value for p.list":                      map[string]any{"the_tag": 1, "at": []int{1, 2}},
		"p has no member tag":                      map[string]int{"tag": 1},
		"p.the_tag is given twice":                 map[string]int{"the_tag": 1, "TheTag": 2},
		"p.list takes 3 values, but was given 4":   []any{1, []int{1, 2}, []int{1, 2, 3, 4}},
		"p.the_tag (int8): 256 does not fit":       []int{256},
		"p.at[0] (int16): 0.5 is not a whole":      []float64{1, 0.5},
		"p.the_tag takes a number, but was given ": []string{"1"},
	} {
		if _, err := Encode("p", sample(), v); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEvaluate(t *testing.T) {
	lookup := func(name string) (int64, bool) { return 5, name == "N" }
	for text, want := range map[string]string{
		"1 + 2u * N << 1": "22 true", "7 - 2 - ( 0x3 % 2 )": "4 true", "! N || N >= 5 && - 1 < 0 ? 3 : 4": "3 true",
		"1 / 0": "1 false", "M": "5 false", "( 1": "1 false", "1 2": "1 false", "": "0 false",
	} {
		if got := fmt.Sprint(Evaluate(strings.Fields(text), lookup)); got != want {
			t.Errorf("%q: %s, want %s", text, got, want)
		}
	}
}

func TestANumberMustFitItsType(t *testing.T) {
	for name, c := range map[string]struct{ fits, beyond any }{
		"int8": {-128, 128}, "int32": {1<<31 - 1, 1 << 31}, "int64": {-1 << 63, uint64(1 << 63)},
		"uint32": {1<<32 - 1, -1}, "uint64": {uint64(1<<64 - 1), -1.0}, "float32": {3e38, 4e38},
	} {
		_, fits := Encode("n", NumberType(name), c.fits)
		if _, beyond := Encode("n", NumberType(name), c.beyond); fits != nil || beyond == nil {
			t.Errorf("%s: %v gave %v, and %v gave %v", name, c.fits, fits, c.beyond, beyond)
		}
	}
}
