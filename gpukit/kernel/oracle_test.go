package kernel_test

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/kernel"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// The numbers of random kernels to run on the CPU and on GPUs, where each takes long to
// compile. The build tag full raises both.
var randomOnCPU, randomOnGPU = 40, 2

// randomIndices is chosen so that the last block is only partly filled.
const randomIndices = 600

type randomData struct {
	Ints, U   []uint32
	Floats, X []float32
	Text      []uint8
}

const oracleMain = `package main

import ("encoding/gob"; "math"; "os")

func main() {
	var d struct{ Ints, U []uint32; Floats, X []float32; Text []uint8 }
	gob.NewDecoder(os.Stdin).Decode(&d)
	out := gob.NewEncoder(os.Stdout)
	for _, k := range kernels {
		d.Ints, d.Floats = make([]uint32, len(d.Ints)), make([]float32, len(d.Ints))
		for i := range d.Ints { k(i, d.Ints, d.Floats, d.X, d.U, d.Text, 6, 0.75) }
		out.Encode(d)
	}
}

var kernels = []func(int, []uint32, []float32, []float32, []uint32, []uint8, int32, float32){
`

// oracle builds the sources with the Go compiler, and returns each kernel's result for the
// input.
func oracle(t *testing.T, sources []string, input randomData) []randomData {
	if _, err := exec.LookPath("go"); err != nil {
		devtest.Missing(t, "%v", err)
	}
	text := oracleMain
	for seed := range sources {
		text += fmt.Sprintf("k%d,\n", seed)
	}
	path := filepath.Join(t.TempDir(), "main.go")
	var in, complaints bytes.Buffer
	if err := errors.Join(os.WriteFile(path, []byte(text+"}\n"+groupLibrary+strings.Join(sources, "")), 0o644), gob.NewEncoder(&in).Encode(input)); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "go", "run", "-gcflags=-N -l", path)
	cmd.Env = append(os.Environ(), "GOARCH=") // under an emulator, the oracle is still built for the real processor
	cmd.Stdin, cmd.Stderr = &in, &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &complaints)
	}
	results, from := make([]randomData, len(sources)), gob.NewDecoder(bytes.NewReader(out))
	for i := range results {
		if err := from.Decode(&results[i]); err != nil {
			t.Fatal(err)
		}
	}
	return results
}

func TestRandomKernelsAgreeWithGo(t *testing.T) { checkRandomKernels(t, randomKernel) }

// checkRandomKernels compares every device with compiled Go, on the kernels that generate writes.
func checkRandomKernels(t *testing.T, generate func(seed int) string) {
	random := rand.New(rand.NewPCG(3, 4))
	input := randomData{Ints: make([]uint32, randomIndices)}
	for range randomIndices + 20 {
		input.U, input.Text = append(input.U, random.Uint32()>>random.IntN(32)), append(input.Text, uint8(random.Uint32()))
		input.X = append(input.X, float32(random.NormFloat64()))
	}
	sources := make([]string, randomOnCPU)
	for seed := range sources {
		sources[seed] = generate(seed)
	}
	expected := oracle(t, sources, input)
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		info, count := s.Info(), randomOnCPU
		if info.Device != "cpu" && info.Device != "reference" {
			count = randomOnGPU
		}
		for seed, source := range sources[:count] {
			k, err := kernel.New(source)
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			ints, floats := make([]uint32, randomIndices), make([]float32, randomIndices)
			err = k.Run(t.Context(), s, randomIndices, ints, floats, input.X, input.U, input.Text, 6, 0.75)
			if errors.Is(err, errors.ErrUnsupported) && !info.F64 && seed%2 == 1 {
				continue
			}
			if want := expected[seed]; err != nil || !slices.Equal(ints, want.Ints) || !slices.Equal(floats, want.Floats) {
				i := 0
				for i < randomIndices-1 && ints[i] == want.Ints[i] && floats[i] == want.Floats[i] {
					i++
				}
				t.Errorf("seed %d: %v; index %d gave %d and %v, and in Go %d and %v", seed, err, i, ints[i], floats[i], want.Ints[i], want.Floats[i])
			}
		}
	})
}
