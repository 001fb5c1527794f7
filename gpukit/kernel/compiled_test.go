package kernel

import (
	"strings"
	"testing"
)

func TestCautionGrowsWithTheShareOfCalls(t *testing.T) {
	for share, want := range map[float64]string{0.1: "", 0.4: "about 40% of its time", 1.2: "most of its time"} {
		caution := cautionAboutCalls(share)
		if !strings.Contains(caution, want) || strings.Contains(caution, "WorkloadAgainst") != (want != "") {
			t.Errorf("%v: %s", share, caution)
		}
	}
}
