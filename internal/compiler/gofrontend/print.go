package gofrontend

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/compiler/ir"
)

// A kernel that prints has one more buffer, its log, which comes after those of its parameters. The log starts
// zeroed. Its first word counts the words that have been taken, and its second the calls that found no room.
// A record follows for each call: its header, and then the bits of its numbers, low word first.
const (
	// LogWords is the length of the log. It fits the smallest binding.
	LogWords = 16 << 10

	takenWord, lostWord, firstRecord = 0, 1, 2
)

// The words of a record's header. The three after the first put the records in the order of the Go loop.
const (
	printWord = iota // the position in Kernel.Prints, plus one
	indexWord
	phaseWord // counts the starts and ends of a group's Threads loops
	threadWord
	headerWords
)

// A Print is a call of print or println. Its output is Texts with a number between each two.
type Print struct {
	Texts []string
	Types []ir.Type
}

// A logState is what the lowerer knows about a kernel's log.
type logState struct {
	prints       []Print
	buffer       int
	index, phase ir.Reg // the registers for the header
}

func (s *logState) countPhase(b *ir.Builder) {
	if s.prints != nil {
		b.Assign(s.phase, b.Do(ir.Add, s.phase, b.Int(ir.Uint32, 1)))
	}
}

// print lowers a call of print, or of println if line is set.
func (l *lowerer) print(e *ast.CallExpr, line bool) {
	if l.log.prints == nil {
		l.log.buffer, l.log.phase = l.Buffer("the output of println", ir.Uint32), l.Register(ir.Uint32)
	}
	call, numbers := Print{Texts: []string{""}}, []ir.Reg{}
	write := func(text string) { call.Texts[len(call.Texts)-1] += text }
	for i, arg := range e.Args {
		if line && i > 0 {
			write(" ")
		}
		if known := l.info.Types[arg].Value; known != nil && known.Kind() == constant.String {
			write(constant.StringVal(known))
			continue
		}
		if t := l.exprType(arg); !is[*types.Basic](t) {
			l.refuse("println in a kernel takes numbers, bools and strings in quotes; print the parts of %s", types.ExprString(arg))
		}
		r := l.snapshotReg(l.reg(arg))
		call.Texts, call.Types, numbers = append(call.Texts, ""), append(call.Types, l.Type(r)), append(numbers, r)
	}
	if line {
		write("\n")
	}
	l.log.prints = append(l.log.prints, call)

	word := func(v int) ir.Reg { return l.Int(ir.Uint32, int64(v)) }
	record := []ir.Reg{printWord: word(len(l.log.prints)), indexWord: l.Convert(ir.Uint32, l.log.index), phaseWord: l.log.phase, threadWord: word(0)}
	if l.group.turn != nil {
		record[threadWord] = l.Convert(ir.Uint32, l.group.turn.thread)
	}
	for _, r := range numbers {
		switch t := l.Type(r); {
		case t == ir.Bool:
			record = append(record, l.Convert(ir.Uint32, r))
		case t.Size() == 4:
			record = append(record, l.Bitcast(ir.Uint32, r))
		default:
			bits := l.Bitcast(ir.Uint64, r)
			record = append(record, l.Convert(ir.Uint32, bits), l.Convert(ir.Uint32, l.Do(ir.Shr, bits, l.Int(ir.Uint64, 32))))
		}
	}
	// Every access is atomic, so that no device looks for conflicts in the log. A full log's count stays as it
	// is, so that it cannot wrap.
	update := func(u ir.Update, at, x ir.Reg) ir.Reg { return l.Atomic(u, l.log.buffer, at, x, x) }
	const room = LogWords - firstRecord
	at := update(ir.Fetch, word(takenWord), word(0))
	l.If(l.Do(ir.Less, at, word(room)), func() { l.Assign(at, update(ir.FetchAdd, word(takenWord), word(len(record)))) }, nil)
	l.If(l.Do(ir.LessEqual, l.Do(ir.Add, at, word(len(record))), word(room)), func() {
		for i, r := range record {
			update(ir.Swap, l.Do(ir.Add, at, word(firstRecord+i)), r)
		}
	}, func() { update(ir.FetchAdd, word(lostWord), word(1)) })
	l.spend(len(record))
}

// Printed returns the text that a log holds, in the order in which the plain Go loop prints it.
func (k *Kernel) Printed(log []uint32) string {
	type record struct {
		header []uint32
		text   string
	}
	var records []record
	for rest := log[firstRecord:]; len(rest) > 0 && rest[printWord] != 0; {
		call, header := k.Prints[rest[printWord]-1], rest[:headerWords]
		text := call.Texts[0]
		rest = rest[headerWords:]
		for i, t := range call.Types {
			bits := uint64(rest[0])
			if t.Size() == 8 {
				bits |= uint64(rest[1]) << 32
			}
			rest, text = rest[t.Size()/4:], text+formatNumber(t, bits)+call.Texts[i+1]
		}
		records = append(records, record{header, text})
	}
	slices.SortStableFunc(records, func(a, b record) int { return slices.Compare(a.header[indexWord:], b.header[indexWord:]) })
	var text strings.Builder
	for _, r := range records {
		text.WriteString(r.text)
	}
	if lost := log[lostWord]; lost > 0 {
		fmt.Fprintf(&text, "%s: the output is full, and %d more calls printed nothing; print for a few indices only\n", k.Name, lost)
	}
	return text.String()
}

func formatNumber(t ir.Type, bits uint64) string {
	switch {
	case t == ir.Bool:
		return fmt.Sprint(bits != 0)
	case t == ir.Float32:
		return fmt.Sprint(float32(t.Value(bits)))
	case t == ir.Float64:
		return fmt.Sprint(t.Value(bits))
	case t.IsSigned():
		return fmt.Sprint(t.Int(bits))
	}
	return fmt.Sprint(bits)
}
