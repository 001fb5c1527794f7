package compare

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/engine/tuning"
	"github.com/gpukit-go/gpukit/internal/text/constants"
)

// A Variant is a kernel's source with one choice of its constants.
type Variant struct {
	Source string
	// Constants holds every whole number that Source declares, tuned or not. Those of
	// WGSL's @workgroup_size are workgroup_size, workgroup_size_y and workgroup_size_z.
	Constants map[string]int
}

func variantOf(source string, chosen map[string]int) (Variant, error) {
	source, err := constants.Set(source, chosen)
	return Variant{source, constants.Read(source)}, err
}

// Tuned returns the variant of source that [Tune] found best on the session's adapter
// and driver. If that pair is untuned, or the source has been edited since, it
// returns the source as it is written.
func Tuned(s *gpukit.Session, source string) (Variant, error) {
	chosen, err := tuning.Best(driver.Info(s.Info()), sourceHash(source))
	if err != nil {
		return Variant{}, err
	}
	return variantOf(source, chosen)
}

// sourceHash leaves out line endings and the space around the source.
func sourceHash(source string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.TrimSpace(strings.ReplaceAll(source, "\r\n", "\n")))))
}

const mostVariants = 512

// choices returns the source's own values of the constants to try, and then every
// other combination of them.
func choices(source string, try map[string][]int) ([]map[string]int, error) {
	if len(try) == 0 {
		return nil, errors.New("name a constant, and the values to try")
	}
	declared := constants.Read(source)
	written, all := map[string]int{}, []map[string]int{{}}
	for _, name := range slices.Sorted(maps.Keys(try)) {
		written[name] = declared[name]
		values := slices.Compact(slices.Sorted(slices.Values(try[name])))
		if len(values) == 0 {
			return nil, fmt.Errorf("%s has no values to try", name)
		}
		if len(all)*len(values) > mostVariants {
			return nil, fmt.Errorf("the values make over %d combinations; try fewer at a time", mostVariants)
		}
		var longer []map[string]int
		for _, choice := range all {
			for _, value := range values {
				longer = append(longer, maps.Clone(choice))
				longer[len(longer)-1][name] = value
			}
		}
		all = longer
	}
	all = slices.DeleteFunc(all, func(choice map[string]int) bool { return maps.Equal(choice, written) })
	_, err := constants.Set(source, written)
	return append([]map[string]int{written}, all...), err
}
