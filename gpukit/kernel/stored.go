package kernel

import (
	"errors"

	"github.com/gpukit-go/gpukit/internal/compiler/gofrontend"
	"github.com/gpukit-go/gpukit/internal/compiler/ir"
	"github.com/gpukit-go/gpukit/internal/snapshot"
)

// A notebook's variable holds a kernel from one cell to the next as its lowered program.
func init() { snapshot.Register(saveKernel, loadKernel) }

var errFunctionGone = errors.New("the kernel's Go function, which is the baseline, was a literal in an earlier cell or has been redefined; " +
	"declare the function above %%, and call kernel.New again")

type savedKernel struct {
	Name      string
	Arguments []gofrontend.Argument
	Params    []gofrontend.Param
	Prints    []gofrontend.Print
	Code      []byte
	// FromFunction is set unless the kernel was made from text. Function is that function's name, or "" if a
	// later cell cannot have it.
	FromFunction bool
	Function     string
}

func saveKernel(saver *snapshot.Saver, k *Kernel) (savedKernel, error) {
	if k.lowered == nil {
		return savedKernel{}, errors.New("it holds a kernel that kernel.New did not make")
	}
	saved := savedKernel{Name: k.Name(), Arguments: k.lowered.Arguments, Params: k.lowered.Params, Prints: k.lowered.Prints, Code: []byte(k.code), FromFunction: k.functionGone}
	if k.compiled.IsValid() {
		saved.FromFunction, saved.Function = true, saver.Function(k.compiled)
	}
	return saved, nil
}

func loadKernel(l *snapshot.Loader, saved savedKernel) (*Kernel, error) {
	program, err := ir.Code(saved.Code).Program()
	if err != nil {
		return nil, err
	}
	k := &Kernel{lowered: &gofrontend.Kernel{Name: saved.Name, Arguments: saved.Arguments, Params: saved.Params, Prints: saved.Prints, Program: program}, compiled: l.Function(saved.Function)}
	k.functionGone = saved.FromFunction && !k.compiled.IsValid()
	return k.finish(), nil
}
