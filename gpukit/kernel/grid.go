package kernel

import (
	"context"
	"fmt"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/compare"
)

// RunGrid is [Kernel.Run] for a function that starts with two or three indices. It runs the function for
// each point of a grid with the given extents. args are the arguments after the indices.
//
//	func transpose(row, column int, y, x []float32, rows, columns int)
//
//	k.RunGrid(ctx, s, []int{rows, columns}, y, x, rows, columns)
//
// The last index changes fastest, as that of the innermost loop would.
func (k *Kernel) RunGrid(ctx context.Context, s *gpukit.Session, grid []int, args ...any) error {
	k, n, args, err := k.overGrid(grid, args)
	if err != nil {
		return err
	}
	return k.Run(ctx, s, n, args...)
}

// GridWorkload is [Kernel.Workload] for a kernel that runs over a grid.
func (k *Kernel) GridWorkload(input func(size int) (grid []int, args []any), sizes ...int) compare.Workload {
	if k.functionGone {
		return k.workload(input, sizes, func(*kernelTrial) (compare.Trial, error) { return compare.Trial{}, errFunctionGone })
	}
	if !k.compiled.IsValid() {
		return k.workload(input, sizes, nil)
	}
	return k.workload(input, sizes, (*kernelTrial).byIndex)
}

// GridWorkloadAgainst is [Kernel.WorkloadAgainst] for a kernel that runs over a grid. loop takes the grid's
// extents in place of the indices.
func (k *Kernel) GridWorkloadAgainst(loop any, input func(size int) (grid []int, args []any), sizes ...int) compare.Workload {
	return k.workload(input, sizes, func(t *kernelTrial) (compare.Trial, error) { return t.byLoop(loop) })
}

// gridAdvice ends the message about a launch with the wrong number of arguments. It is empty unless that
// number would be right for a grid.
func (k *Kernel) gridAdvice(arguments int) string {
	dimensions := 1 + len(k.lowered.Arguments) - arguments
	if dimensions != 2 && dimensions != 3 {
		return ""
	}
	if _, err := k.lowered.OverGrid(dimensions); err != nil {
		return ""
	}
	return fmt.Sprintf("; if the function starts with %d indices, give a grid of %[1]d extents in place of the count (in Go, call RunGrid)", dimensions)
}

// asGrid returns input with its count of indices as a grid of one dimension.
func asGrid(input func(int) (int, []any)) func(int) ([]int, []any) {
	if input == nil {
		return nil
	}
	return func(size int) ([]int, []any) {
		n, args := input(size)
		return []int{n}, args
	}
}

// overGrid returns a kernel with one index, and the count and arguments with which it runs k over a grid.
func (k *Kernel) overGrid(grid []int, args []any) (_ *Kernel, n int, all []any, err error) {
	if len(grid) == 1 {
		return k, grid[0], args, nil
	}
	if len(grid) == 0 || len(grid) > 3 {
		return nil, 0, nil, fmt.Errorf("%s: the grid has %d dimensions; it may have 1 to 3", k.Name(), len(grid))
	}
	flat, err := k.grids.Get(len(grid), func() (*Kernel, error) {
		lowered, err := k.lowered.OverGrid(len(grid))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", k.Name(), err)
		}
		return (&Kernel{lowered: lowered, compiled: k.compiled}).finish(), nil
	})
	if err != nil {
		return nil, 0, nil, err
	}
	if wanted := k.lowered.Arguments[len(grid)-1:]; len(args) != len(wanted) {
		return nil, 0, nil, fmt.Errorf("%s: after a grid of %d dimensions it takes the %d arguments %v, not %d", k.Name(), len(grid), len(wanted), wanted, len(args))
	}
	n = 1
	for _, extent := range slices.Sorted(slices.Values(grid)) {
		if extent < 0 || extent > maxLen/max(n, 1) {
			return nil, 0, nil, fmt.Errorf("%s: the grid is %v; no extent may be negative, and it may have up to %d points", k.Name(), grid, maxLen)
		}
		n *= extent
	}
	for _, extent := range grid[1:] {
		all = append(all, extent)
	}
	return flat, n, append(all, args...), nil
}
