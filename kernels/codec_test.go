package kernels

import (
	"reflect"
	"testing"
)

func TestEachMessageOfACodecStandsAlone(t *testing.T) {
	type part struct{ Weights []float32 }
	type params struct {
		Name  string
		Parts []part
		Last  *part
	}
	var sender, receiver codec[params]
	for _, want := range []params{{}, {"a", []part{{[]float32{1, 2}}}, &part{[]float32{3}}}, {Name: "b"}, {}} {
		message, err := sender.encode(want)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range []*codec[params]{&receiver, &receiver, {}} {
			if got, err := c.decode(message); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
		}
		if _, err := receiver.decode(message[:len(want.Name)*len(message)/2]); err == nil {
			t.Error("a part of a message was decoded")
		}
	}
}
