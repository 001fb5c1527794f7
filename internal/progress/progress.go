// Package progress carries progress reports and notes for the user through a context, so that
// libraries print nothing themselves. It also carries what users' kernels print.
package progress

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type (
	stepKey   struct{}
	noteKey   struct{}
	outputKey struct{}
)

// WithSteps returns a context whose Step calls go to f.
func WithSteps(ctx context.Context, f func(stage string, done, total int)) context.Context {
	return context.WithValue(ctx, stepKey{}, f)
}

// WithNotes returns a context whose Note calls go to f.
func WithNotes(ctx context.Context, f func(note string)) context.Context {
	return context.WithValue(ctx, noteKey{}, f)
}

// Step reports the progress of a stage: done units are finished, out of total.
func Step(ctx context.Context, stage string, done, total int) {
	if f, _ := ctx.Value(stepKey{}).(func(string, int, int)); f != nil {
		f(Printable(stage), done, total)
	}
}

// Note tells the user something that is not an error. The note is made [Printable].
func Note(ctx context.Context, format string, args ...any) {
	if f, _ := ctx.Value(noteKey{}).(func(string)); f != nil {
		f(Printable(fmt.Sprintf(format, args...)))
	}
}

// WithOutput returns a context whose Print calls go to f.
func WithOutput(ctx context.Context, f func(text string)) context.Context {
	return context.WithValue(ctx, outputKey{}, f)
}

// Print shows text that a user's kernel has printed, on the standard output unless ctx has another
// destination. The text is made [Printable].
func Print(ctx context.Context, text string) {
	if f, _ := ctx.Value(outputKey{}).(func(string)); f != nil {
		f(Printable(text))
	} else {
		fmt.Print(Printable(text))
	}
}

// Printable makes a message safe to print to a terminal, whatever names it holds. It spells out
// control characters and invalid bytes, as in \x1b, but keeps line breaks and tabs.
func Printable(message string) string {
	var b strings.Builder
	for message != "" {
		c, size := utf8.DecodeRuneInString(message)
		if unicode.IsControl(c) && c != '\n' && c != '\t' || unicode.Is(unicode.Bidi_Control, c) || c == utf8.RuneError && size == 1 {
			b.WriteString(strings.Trim(strconv.Quote(message[:size]), `"`))
		} else {
			b.WriteString(message[:size])
		}
		message = message[size:]
	}
	return b.String()
}
