package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/gpukit/neat"
)

func init() {
	workloads = append(workloads, workload{
		name: "activate", files: "[NET.json [ROWS.csv]]", maxFiles: 2,
		short: "Evolved networks: by nodes, by rows and by size of population",
		define: func(cmd *cobra.Command) workloadBuilder {
			sweep := cmd.Flags().String("sweep", "", "run one sweep of built-in networks: nodes, rows or networks (default: all, or nodes with --sizes)")
			rows := cmd.Flags().Int("rows", 256, "rows in a batch, in the sweep of nodes")
			return func(ctx context.Context, r workloadRequest) ([]compare.Workload, error) {
				switch {
				case len(r.files) > 0 && (cmd.Flags().Changed("rows") || *sweep != "" && *sweep != "rows"):
					return nil, usageErrorf("a file's networks are swept by rows; choose how many with --sizes")
				case len(r.files) > 0:
					return activateFileSweep(ctx, r)
				case *rows < 1:
					return nil, usageErrorf("--rows %d is not positive", *rows)
				case *sweep == "" && cmd.Flags().Changed("sizes"):
					return activateSweeps(r, "nodes", *rows)
				}
				return activateSweeps(r, *sweep, *rows)
			}
		},
	})
}

func activateFileSweep(ctx context.Context, r workloadRequest) ([]compare.Workload, error) {
	networks, err := neat.Load(r.files[0])
	var rows [][]float64
	if err == nil && len(r.files) > 1 {
		rows, err = neat.LoadRows(ctx, r.files[1], networks[0].Inputs())
	}
	if err != nil {
		return nil, err
	}
	return []compare.Workload{compare.Activate(r.seed, networks, rows)}, nil
}

func activateSweeps(r workloadRequest, sweep string, rows int) ([]compare.Workload, error) {
	network, err := neat.Sparse(r.seed, neat.SparseOptions{Inputs: 8, Hidden: 244, Outputs: 4})
	if err != nil {
		return nil, err
	}
	byNodes := compare.Builtin("activate", r.seed, map[string]int{"rows": rows})
	byRows := compare.Activate(r.seed, []*neat.Network{network}, nil)
	byRows.Name = "activate-rows"
	byNetworks := compare.Builtin("population", r.seed, nil)
	switch {
	case r.quick:
		byNodes.Sizes = []int{64, 256, 1024, 4096}
		return []compare.Workload{byNodes}, nil
	case sweep == "":
		return []compare.Workload{byNodes, byRows, byNetworks}, nil
	}
	if w, known := map[string]compare.Workload{"nodes": byNodes, "rows": byRows, "networks": byNetworks}[sweep]; known {
		return []compare.Workload{w}, nil
	}
	return nil, usageErrorf("--sweep %q is not one of nodes, rows, networks", sweep)
}
