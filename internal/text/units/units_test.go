package units

import "testing"

func TestQuantities(t *testing.T) {
	for _, c := range [][2]string{
		{Count(-123456), "-123,456"}, {Count(999), "999"}, {Number(999.7), "1,000"}, {Number(0.012345), "0.0123"},
		{Number(1e-4), "1e-4"}, {Number(2.5e12), "2.5e12"}, {Exact(0.1 + 0.2), "0.3"}, {Exact(1000.5), "1000.5"},
		{Seconds(0.00099996), "1 ms"}, {Seconds(1234), "1,234 s"}, {Duration(12), "12 ns"},
		{Factor(0.5), "2.0× slower"}, {Factor(1.04), "1.04× faster"}, {Ratio(1234), "1,234×"},
		{Percent(1e-9), "<1%"}, {Percent(0.9999), ">99%"}, {Percent(1), "100%"}, {Percent(1e106), "1e108%"}, {List([]string{"a", "b", "c"}), "a, b and c"},
		{Of(1, "queries"), "1 query"}, {Of(1, "read pairs a sample"), "1 read pair a sample"}, {Of(2, "dispatches"), "2 dispatches"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
