package gpukit_test

import (
	"testing"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestMain(m *testing.M) { devtest.Main(m) }
