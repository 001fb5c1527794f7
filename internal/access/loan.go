package access

import (
	"context"

	"github.com/gpukit-go/gpukit/internal/access/garbage"
)

// A Loan keeps the values that a tensor had when it was borrowed, whether its owner
// then changes it or releases it. Borrowers of the same values get equal Loans.
type Loan interface {
	// Tensor returns a *gpukit.Tensor with those values, which is only to be read.
	Tensor() Tensor
	// Return ends one borrower's share.
	Return()
}

// A Borrower is what a session needs before a borrowed tensor is written.
type Borrower struct {
	// Tidy returns the loans that are no longer needed, if that is worth the time
	// beside copying so many bytes.
	Tidy func(bytes int)
	Copy func(ctx context.Context, t Tensor) (Tensor, error)
}

// Borrow lends t, which must belong to s.
var Borrow func(s Session, t Tensor, by Borrower) (Loan, error)

// An Interpreter stands in for the Go program as the user of an array scope.
type Interpreter struct {
	// Context returns the context of the work at hand.
	Context func() context.Context
	// Site identifies the place in the user's program that is running.
	Site    func() uint64
	Garbage *garbage.Collector
}

type interpreterKey struct{}

// WithInterpreter returns a context for array.On.
func WithInterpreter(ctx context.Context, i Interpreter) context.Context {
	return context.WithValue(ctx, interpreterKey{}, i)
}

// InterpreterOf returns what WithInterpreter was given.
func InterpreterOf(ctx context.Context) (Interpreter, bool) {
	i, ok := ctx.Value(interpreterKey{}).(Interpreter)
	return i, ok
}
