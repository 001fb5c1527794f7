package seqio

import (
	"fmt"
	"testing"
)

func TestMate(t *testing.T) {
	for header, want := range map[string]string{
		"M1:7 2:N:0": "M1:7 2", "r5/1": "r5 1", "SRR1.5.2 5": "SRR1.5 2", "SRR1.2": "SRR1.2 0", "a.b.1": "a.b.1 0", "": " 0",
	} {
		id, mate := Mate([]byte(header))
		if got := fmt.Sprintf("%s %d", id, mate); got != want {
			t.Errorf("%q gives %q, want %q", header, got, want)
		}
	}
}
