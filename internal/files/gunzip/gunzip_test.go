package gunzip

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	other "github.com/klauspost/compress/gzip"

	"github.com/gpukit-go/gpukit/internal/testkit/fuzztest"
)

func packed(data []byte, level int) []byte {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, level)
	_, _ = w.Write(data)
	_ = w.Close()
	return b.Bytes()
}

// mixture has literals from a skewed alphabet, so that some codes are wide, and
// matches of every length at every distance.
func mixture(r *rand.Rand, size int) []byte {
	data, skew := []byte{0}, 1+40*r.Float64()*r.Float64()
	for literals := r.IntN(20); len(data) < size; {
		for range r.IntN(literals + 1) {
			data = append(data, byte(min(r.ExpFloat64()*skew, 255)))
		}
		distance := 1 + r.IntN(min(len(data), 1<<r.IntN(16)))
		for range r.IntN(1 << r.IntN(10)) {
			data = append(data, data[len(data)-distance])
		}
	}
	return data[:size]
}

func TestEveryLevelOfTwoWriters(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 120 {
		data, level := mixture(r, r.IntN(1<<r.IntN(20))), round%12+gzip.HuffmanOnly
		var b bytes.Buffer
		w, _ := other.NewWriterLevel(&b, level)
		w.Name, w.Comment, w.Extra = "reads.fastq", "a comment", []byte("BC\x02\x00\x00\x00")
		for piece := range slices.Chunk(data, 100+r.IntN(200_000)) {
			_, _ = w.Write(piece)
			_ = w.Flush()
		}
		_ = w.Close()
		file := slices.Concat(packed(data, level), make([]byte, round%3), b.Bytes())
		var source io.Reader = bytes.NewReader(file)
		if round%5 == 0 {
			source = iotest.OneByteReader(source)
		}
		z := NewReader(source)
		got, err := io.ReadAll(z)
		if err != nil || !bytes.Equal(got, slices.Concat(data, data)) || z.Consumed() != int64(len(file)) {
			t.Fatalf("round %d: %d of %d bytes from %d of %d: %v", round, len(got), 2*len(data), z.Consumed(), len(file), err)
		}
	}
}

func TestStepsEqualTheirPortableTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for round := range 50 {
		z := NewReader(bytes.NewReader(packed(mixture(r, 200_000), 1+round%9)))
		if err := errors.Join(z.header(), z.blockHeader()); err != nil || z.codes == nil {
			t.Fatal(err)
		}
		for ended := false; !ended && z.written < outputLimit && z.in.fill(stepInput+1); ended, _ = z.symbol() {
			start, twin := z.written, slices.Clone(z.out[:z.written])
			twin = append(twin, make([]byte, len(z.out)-len(twin))...)
			bit, at := stepsGo(&z.codes.tables, z.in.data, z.in.bit, twin, 0, start)
			z.in.bit, z.written = steps(&z.codes.tables, z.in.data, z.in.bit, z.out, 0, start)
			if bit != z.in.bit || at != z.written || !bytes.Equal(twin[start:at], z.out[start:at]) {
				t.Fatalf("round %d: stopped at bit %d and byte %d, and the twin at %d and %d", round, z.in.bit, z.written, bit, at)
			}
		}
	}
}

func TestACutFileGivesItsStartAndSaysSo(t *testing.T) {
	data := mixture(rand.New(rand.NewPCG(5, 6)), 3000)
	broken := errors.New("the disk failed")
	for _, level := range []int{gzip.NoCompression, gzip.BestCompression} {
		file := packed(data, level)
		for cut := 1; cut < len(file); cut++ {
			for end, want := range map[error]error{io.EOF: io.ErrUnexpectedEOF, broken: broken} {
				got, err := io.ReadAll(NewReader(io.MultiReader(bytes.NewReader(file[:cut]), iotest.ErrReader(end))))
				if !errors.Is(err, want) || !bytes.HasPrefix(data, got) || cut >= len(file)-8 && len(got) < len(data) {
					t.Fatalf("level %d, cut at %d of %d: %d bytes and %v", level, cut, len(file), len(got), err)
				}
			}
		}
	}
}

func TestNoFlippedBitChangesTheDataUnnoticed(t *testing.T) {
	data := mixture(rand.New(rand.NewPCG(7, 8)), 2000)
	file := packed(data, gzip.DefaultCompression)
	for bit := range 8 * len(file) {
		file[bit/8] ^= 1 << (bit % 8)
		got, err := io.ReadAll(NewReader(bytes.NewReader(file)))
		if err == nil && !bytes.Equal(got, data) {
			t.Fatalf("bit %d", bit)
		}
		file[bit/8] ^= 1 << (bit % 8)
	}
}

func TestAMatchCannotReachTheMemberBefore(t *testing.T) {
	// A fixed block that starts with a match of length 3 at distance 1.
	second := Magic + "\x08\x00\x00\x00\x00\x00\x00\xff" + "\x03\x02\x00" + strings.Repeat("\x00", 40)
	got, err := io.ReadAll(NewReader(bytes.NewReader(append(packed([]byte("first"), 6), second...))))
	if string(got) != "first" || !strings.Contains(fmt.Sprint(err), "before the start") {
		t.Errorf("%q and %v", got, err)
	}
}

func FuzzAgreesWithTheStandardLibrary(plain *testing.F) {
	f, r := fuzztest.Mutating(plain), rand.New(rand.NewPCG(9, 10))
	for level := gzip.HuffmanOnly; level <= 2; level++ {
		f.Add(packed(mixture(r, 40), level))
		f.Add(packed(mixture(r, 2000), level))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		got, err := io.ReadAll(NewReader(bytes.NewReader(file)))
		standard, refused := gzip.NewReader(bytes.NewReader(file))
		if refused != nil {
			return
		}
		want, refused := io.ReadAll(standard)
		n := min(len(got), len(want))
		if !bytes.Equal(got[:n], want[:n]) || refused == nil && file[3]&reservedFlags == 0 && (err != nil || len(got) != len(want)) {
			t.Errorf("%d bytes and %v, against %d and %v", len(got), err, len(want), refused)
		}
	})
}

func TestLongestMatchesAtEveryOffsetFromThePause(t *testing.T) {
	tail := mixture(rand.New(rand.NewPCG(11, 12)), 500)
	for offset := range 258 {
		data := slices.Concat(tail[:offset], make([]byte, outputLimit+4*overrun), tail)
		got, err := io.ReadAll(NewReader(bytes.NewReader(packed(data, gzip.BestSpeed))))
		if err != nil || !bytes.Equal(got, data) {
			t.Fatalf("offset %d: %v", offset, err)
		}
	}
}
