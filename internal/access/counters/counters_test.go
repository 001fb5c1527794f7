package counters

import "testing"

func TestOnlyNotedCountsAreRecognised(t *testing.T) {
	type counts struct{ Launches, Bytes int }
	Note(counts{7, 7000})
	Watch()
	Note(counts{3, 4096})
	for text, want := range map[string]bool{
		"3 launches, 4096 bytes": true,
		"3 launches":             false,
		"7 launches, 7000 bytes": false,
		"4096 bytes, 12 ASVs":    false,
		"4096.3":                 false,
		"no number":              false,
	} {
		if Only(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
