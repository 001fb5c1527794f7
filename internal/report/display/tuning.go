//go:build !gpukit_no_results

package display

import (
	"errors"
	"fmt"

	"github.com/gpukit-go/gpukit/gpukit/compare"
)

// tuningDigest hashes the variants that were tried and whether each gave the right answer. It leaves
// out the winner, which depends on timings.
func tuningDigest(t *compare.Tuning) string {
	covered := fmt.Appendf(nil, "%q %v %d %s", t.Workload, t.Sizes, t.Seed, t.Source)
	for _, d := range t.Devices {
		for _, c := range d.Candidates {
			covered = fmt.Appendf(covered, "\n%s %s %t", d.Device, c.Label(), c.Problem == "")
		}
	}
	return DigestBytes(covered)
}

// tuningOutput shows a kernel's variants.
func tuningOutput(t *compare.Tuning) Output {
	facts := Facts{Kind: "tuning", Title: t.Workload, Digest: tuningDigest(t)}
	if err := t.Err(); err != nil {
		facts.Failure, facts.ParityFailed = err.Error(), errors.Is(err, compare.ErrParity)
	}
	return Output{Text: t.String(), HTML: findingsHTML(t.Workload, facts.Failure != "", t.Findings(), t.Notes(), t.Tables()), Facts: facts}
}
