package races_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/compiler/gofrontend"
	"github.com/gpukit-go/gpukit/internal/compiler/interpreter"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/compiler/races"
)

const length, groups, n = 1 << 14, 3, 16

// lower returns the program of a kernel with the given body, in which LOOP starts a loop over 32 threads.
func lower(t *testing.T, body string) *ir.Program {
	t.Helper()
	k, err := gofrontend.FromText("func k(g int, y []int32, n int) { var a [64]int32; var b [32][3]int32\n" +
		strings.ReplaceAll(body, "LOOP", "for t := range kernel.Threads(32)") + "}")
	if err != nil {
		t.Fatal(body, err)
	}
	return k.Program
}

func isProved(p *ir.Program) bool {
	return len(races.Find(p).InLaunch(p, []uint64{length, n}, groups)) == 0
}

func TestProofs(t *testing.T) {
	for body, want := range map[string]bool{
		"LOOP { for j := range 3 { b[t][j] = b[t][2-j] } }":                                                     true,
		"for h := n; h > 0; h /= 2 { LOOP { if t < h { a[t] = a[t] + a[t+h] } } }":                              true,
		"for h := n; h > 0; h /= 2 { LOOP { if t <= h { a[t] = a[t] + a[t+h] } } }":                             false,
		"for h := 1; h < 32; h *= 2 { LOOP { if u := t^h; u > t && a[t] > a[u] { a[t], a[u] = a[u], a[t] } } }": true,
		"for h := 1; h < 32; h *= 2 { LOOP { if u := t^h; a[t] > a[u] { a[t], a[u] = a[u], a[t] } } }":          false,
		"LOOP { for i := t; i < 64; i += 32 { a[i] = 1 } }":                                                     true,
		"LOOP { for i := t; i < 64; i += 31 { a[i] = 1 } }":                                                     false,
		"LOOP { y[(g*4+t/8)*n+t%8] = 1 }":                                                                       true,
		"LOOP { y[(g*4+t/8)*(n-9)+t%8] = 1 }":                                                                   false,
		"LOOP { for i := g*32 + t; i < len(y); i += 96 { y[i] = 1 } }":                                          true,
		"start := int(y[0]); LOOP { y[start+t] = y[start+t+32] }":                                               true,
		"start := int(y[0]); LOOP { y[start+t] = y[t] }":                                                        false,
		"LOOP { y[int(y[t+500])+t] = 1 }":                                                                       false,
		"LOOP { a[y[t]]++ }":                                                                                    true,
		"LOOP { a[y[t]] = 1 }":                                                                                  false,
		"LOOP { if t == 0 { a[y[0]] = 1 } }":                                                                    true,
		"LOOP { y[uint32(g)+uint32(t)<<28] = 1 }":                                                               false,
		"for i := range 9000 { LOOP { if i < 8999 || t < 2 { a[t*(8999-i)%64] = 1 } } }":                        false,
		"LOOP { i := t; for y[i+100] > 0 { i++; if i > 40 { break } }; a[i] = 1 }":                              false,
		"LOOP { i := t; for j := range 2 { if y[j] > 0 { i = 0; continue }; i = t }; a[i] = 1 }":                false,
	} {
		if got := isProved(lower(t, body)); got != want {
			t.Errorf("%s: proved is %v", body, got)
		}
	}
}

func TestOnlyContendedAtomicsRemain(t *testing.T) {
	for body, want := range map[string]bool{"LOOP { b[t][g%3]++ }": false, "LOOP { a[2*(31-t)]++ }": false, "LOOP { a[t/2]++ }": true, "LOOP { a[y[t]]++ }": true} {
		if got := races.WithoutNeedlessAtomics(lower(t, body)).Uses(ir.AtomicShared); got != want {
			t.Errorf("%s: atomic is %v", body, got)
		}
	}
}

// hasRace runs p, and reports whether two threads conflict before it ends or fails.
func hasRace(t *testing.T, p *ir.Program, random *rand.Rand) (found bool) {
	type place struct {
		ir.Memory
		element, loop int
	}
	type use struct {
		thread int
		kind   ir.AccessKind
	}
	m, uses := interpreter.New(t.Context(), p), map[place][]use{}
	m.Buffers, m.Scalars = [][]byte{make([]byte, 4*length)}, []uint64{length, n}
	for i := range 256 {
		m.Buffers[0][4*i] = byte(random.IntN(4))
	}
	m.OnAccess = func(in *ir.Instr, element int) error {
		thread, loop := m.Turn()
		memory, kind := in.Memory()
		if at := (place{memory, element, loop}); thread >= 0 {
			for _, earlier := range uses[at] {
				found = found || earlier.thread != thread && earlier.kind|kind == ir.Writes
			}
			uses[at] = append(uses[at], use{thread, kind})
		}
		return nil
	}
	m.OnShared = m.OnAccess
	for g := range groups {
		_ = m.Run(g) // the accesses before a failure count too
	}
	return found
}

func TestNoRandomRaceIsProvedAway(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	proved, racy := 0, 0
	for range 400 {
		memory, first := pick("a", "y"), pick("t", "t", "2*t", "t^h", "31-t", "t+h", "i", "t+g", "t+j", "2*t+j", "t/2")
		body := fmt.Sprintf("for h := %s; h > 0; h /= 2 { LOOP { i := t\nfor j := range %s { %s\nif %s { %s[%s] = %[5]s[%[7]s] } } } }",
			pick("n", "4", "1", "int(y[0])"), pick("1", "2", "g"), pick("", "", "if y[200+j] > 1 { i = t + 1; continue }", "if y[200] > 1 { break }; i += 32*j"),
			pick("t < h", "t&h == 0", "t >= h", "y[t+128] > 0", "t == 3", "t < h || g == 2"), memory, first, pick(first, first, "t+h", "t^h", "t+32", "i"))
		p := lower(t, body)
		race := hasRace(t, p, random)
		switch ok := isProved(p); {
		case ok && race:
			t.Errorf("a race was proved away: %s", body)
		case ok:
			proved++
		case race:
			racy++
		}
	}
	if proved < 50 || racy < 50 {
		t.Errorf("%d kernels were proved and %d had races; want many of both", proved, racy)
	}
}
