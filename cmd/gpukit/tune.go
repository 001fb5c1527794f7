package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/engine/peak"
	"github.com/gpukit-go/gpukit/internal/engine/tuning"
	"github.com/gpukit-go/gpukit/internal/text/units"
	"github.com/gpukit-go/gpukit/internal/workload/tune"
)

func init() { commands = append(commands, tuneCommand) }

func tuneCommand(a *app) *cobra.Command {
	var reset, list bool
	var limit time.Duration
	cmd := &cobra.Command{
		Use:   "tune",
		Short: "Measure from what size each GPU is faster, so that auto picks the right device",
		Long: `Tune times every operation on cpu and on each hardware GPU at rising sizes, and
stores the amount of work from which the GPU is faster. The device auto then uses
these crossovers in place of its defaults. Run it on an idle machine.

For the constants of your own kernel, see gpukit tune kernel.`,
		GroupID: groupMeasure,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path, err := tuning.Path()
			switch {
			case err != nil:
				return err
			case limit <= 0:
				return usageErrorf("--limit %v is not positive", limit)
			case list:
				return listWinners(newScreen(cmd.OutOrStdout()))
			case !reset:
				return runTune(cmd, a, path, limit)
			}
			winners, _ := tuning.WinnersPath() // it can fail only if tuning.Path did
			for _, path := range []string{path, winners} {
				if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
					return err
				}
			}
			if err := peak.Cache.Clear(); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Nothing is stored now: auto uses its defaults.")
			return nil
		},
	}
	cmd.Flags().BoolVar(&reset, "reset", false, "forget all stored crossovers, the winners of tuned kernels, and the measured peak rates")
	cmd.Flags().BoolVar(&list, "list", false, "list the stored winners of tuned kernels")
	cmd.MarkFlagsMutuallyExclusive("reset", "list")
	cmd.AddCommand(tuneKernelCommand(a))
	cmd.Flags().DurationVar(&limit, "limit", 200*time.Millisecond, "stop raising the size once a run takes this long")
	return cmd
}

func runTune(cmd *cobra.Command, a *app, path string, limit time.Duration) error {
	ctx, screen := cmd.Context(), newScreen(cmd.OutOrStdout())
	if a.device == "cpu" || a.device == "reference" {
		return usageErrorf("tune compares a GPU with cpu; --device %s is not a GPU", a.device)
	}
	if _, err := tuning.Lowest(); err != nil { // report a damaged file before spending time on measuring
		return err
	}
	gpus, skipped := []string{a.device}, []string(nil)
	if a.device == "auto" {
		gpus, skipped = hardwareGPUs(ctx, a)
	}
	if gpus == nil {
		screen.list("There is no hardware GPU to tune, so auto runs everything on cpu.", skipped)
	}
	for _, name := range gpus {
		info, found, err := tuneGPU(ctx, a, name, limit)
		if err != nil {
			return err
		}
		crossovers := map[string]float64{}
		for _, c := range found {
			crossovers[c.Operation] = c.Work
		}
		fmt.Fprintf(screen.w, "%v\n\n", crossoverTable(info, found))
		if err := tuning.Store(driver.Info(info), crossovers); err != nil {
			return err
		}
		fmt.Fprintln(screen.w, "Stored in", path)
		if info.Software || info.Emulated {
			fmt.Fprintf(screen.w, "%s runs on the CPU: auto never picks it, and these times say nothing about a GPU.\n", info.Label())
		}
	}
	return nil
}

// hardwareGPUs returns the names of the GPUs that the device auto may pick. skipped has a sentence
// for each other GPU that says why it was left out.
func hardwareGPUs(ctx context.Context, a *app) (names, skipped []string) {
	for _, d := range gpukit.Devices(ctx, a.options()...) {
		switch {
		case d.Device == "cpu" || d.Device == "reference":
		case !d.Usable:
			skipped = append(skipped, d.Device+" is not available: "+d.Problem)
		case d.Software || d.Emulated:
			skipped = append(skipped, fmt.Sprintf("%s runs on the CPU; --device %s measures it anyway", d.Label(), d.Device))
		default:
			names = append(names, d.Device)
		}
	}
	return names, skipped
}

func tuneGPU(ctx context.Context, a *app, name string, limit time.Duration) (gpukit.Info, []tune.Crossover, error) {
	var sessions []*gpukit.Session
	for _, device := range []string{"cpu", name} {
		s, err := gpukit.Open(ctx, append(a.options(), gpukit.On(device), gpukit.Private())...)
		if err != nil {
			return gpukit.Info{}, nil, err
		}
		defer func() { _ = s.Close() }()
		sessions = append(sessions, s)
	}
	found, err := tune.Run(ctx, sessions[0], sessions[1], a.seed, limit)
	return sessions[1].Info(), found, err
}

func crossoverTable(gpu gpukit.Info, found []tune.Crossover) compare.Table {
	t := compare.Table{
		Title:   fmt.Sprintf("Work from which %s beats cpu, on %s", gpu.Label(), gpu.Adapter),
		Columns: []string{"operation", "default", "measured", "at the largest size tried"},
	}
	for _, c := range found {
		work, last := fmt.Sprintf("%.2g", c.Work), c.Problem
		if math.IsInf(c.Work, 1) {
			work = "never"
		} else if c.Estimated {
			work += " (estimated)"
		}
		if last == "" {
			last = fmt.Sprintf("%s at %s", units.Factor(c.Speedup), units.Of(c.Size, c.Unit))
		}
		t.Rows = append(t.Rows, []string{c.Operation, fmt.Sprintf("%.2g", c.Default), work, last})
	}
	return t
}
