package neat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/neat"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func starting(start neat.Start, networks []*neat.Network) (started []*neat.Network) {
	for _, n := range networks {
		started = append(started, devtest.Must(n.Starting(start)))
	}
	return started
}

func notesOf(t *testing.T, networks ...*neat.Network) (notes string) {
	ctx := gpukit.WithNotes(t.Context(), func(note string) { notes += note })
	devtest.Must(population(t, devtest.Shared(t, "cpu"), networks...).Activate(ctx, randomRows(1, networks[0].Inputs())))
	return notes
}

func TestAsLoadedMatchesNeataptic(t *testing.T) {
	rows := devtest.Must(neat.LoadRows(t.Context(), data+"rows.csv", 3))
	networks := devtest.Must(neat.Load(data + "gated.json"))
	want := devtest.Must(neat.LoadRows(t.Context(), data+"gated.loaded.csv", len(networks)*networks[0].Outputs()))
	if worst, _ := distance(exactly(t, rows, starting(neat.Cleared, networks)...), want); worst < 0.01 {
		t.Fatal("the start makes no difference to these networks")
	}
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		p := population(t, s, starting(neat.AsLoaded, networks)...)
		agree(t, s, devtest.Must(p.Activate(t.Context(), rows)), want)
		state := p.NewState()
		defer state.Clear()
		for i := range 3 {
			agree(t, s, devtest.Must(state.Activate(t.Context(), rows[i:i+1])), want[i:i+1])
		}
	})
}

func TestANoteSaysWhenTheStartMatters(t *testing.T) {
	gated := devtest.Must(neat.Load(data + "gated.json"))
	if notes := notesOf(t, gated...); strings.Count(notes, "fromJSON") != 1 {
		t.Errorf("got the notes %q", notes)
	}
	for name, networks := range map[string][]*neat.Network{
		"cleared": starting(neat.Cleared, gated), "loaded": starting(neat.AsLoaded, gated),
		"built in Go": {feedback()}, "ungated": devtest.Must(neat.Load(data + "recurrent.json")),
	} {
		if notes := notesOf(t, networks...); notes != "" {
			t.Errorf("%s: got the notes %q", name, notes)
		}
	}
}

// chain returns a network of NeatapticTS with the edges 0→1→3→2→4, and any more.
func chain(version int, more string) *neat.Network {
	node := func(kind string, bias int) string {
		return fmt.Sprintf(`{"type":%q,"bias":%d,"squash":"identity"}`, kind, bias)
	}
	nodes := []string{node("input", 0), node("hidden", 0), node("hidden", 10), node("hidden", 100), node("output", 0)}
	text := fmt.Sprintf(`{"formatVersion":%d,"input":1,"output":1,"nodes":[%s],"connections":[{"from":0,"to":1,"weight":1},
		{"from":1,"to":3,"weight":1},{"from":3,"to":2,"weight":2},{"from":2,"to":4,"weight":1}%s]}`, version, strings.Join(nodes, ","), more)
	return devtest.Must(parse(text))[0]
}

func TestVersion4RunsInDependencyOrder(t *testing.T) {
	rows := [][]float64{{1}, {2}, {3}, {4}, {5}}
	prompt, lagging := [][]float64{{212}, {214}, {216}, {218}, {220}}, [][]float64{{10}, {212}, {214}, {216}, {218}}
	resaved := func(format neat.Format) *neat.Network {
		var text strings.Builder
		check(t, neat.Write(&text, format, chain(4, "")))
		return devtest.Must(parse(text.String()))[0]
	}
	cycle := `,{"from":2,"to":3,"weight":0}`
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		for _, c := range []struct {
			network *neat.Network
			want    [][]float64
		}{
			{chain(4, ""), prompt},
			{chain(4, `,{"from":2,"to":3,"weight":1,"enabled":false}`), prompt},
			{resaved(neat.NeatapticTS), prompt},
			{resaved(neat.Neataptic), prompt},
			{chain(2, ""), lagging},
			{chain(4, cycle), lagging},
		} {
			for _, n := range []int{2, 5} {
				agree(t, s, devtest.Must(population(t, s, c.network).Activate(t.Context(), rows[:n])), c.want[:n])
			}
		}
	})
	if n := chain(4, ""); n.Stateful() || notesOf(t, n) != "" || !strings.Contains(notesOf(t, chain(4, cycle)), "its own way") {
		t.Error("only the network with a cycle should be stateful and get a note")
	}
}
