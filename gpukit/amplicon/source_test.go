package amplicon

import "testing"

func TestMateID(t *testing.T) {
	for header, want := range map[string]string{"M1:7 2:N:0": "M1:7", "r5/2": "r5", "SRR1.5.2 5": "SRR1.5", "SRR1.2": "SRR1.2", "a.b.1": "a.b.1"} {
		if got := string(mateID([]byte(header))); got != want {
			t.Errorf("%q gives %q, want %q", header, got, want)
		}
	}
}
