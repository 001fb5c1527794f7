// Package conformance runs every operation on every device against the
// reference. It has a file per kernel family.
package conformance

import (
	"testing"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestMain(m *testing.M) { devtest.Main(m) }
