// Command gpucheck tests and measures this machine's GPUs, starting with the most important checks,
// and updates its report after each step. It runs the programs that `make gpu-check-bundle` puts
// beside it, and needs neither Go nor a network.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Exit statuses.
const (
	exitFailed     = 1 // a step failed, or a required device is missing
	exitUsage      = 2
	exitUnfinished = 3 // stopped, or out of time, with no failure so far
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	var status int
	if len(os.Args) > 1 && os.Args[1] == measureCommand {
		status = measureMain(ctx, filepath.Dir(self), os.Args[2:])
	} else {
		status = checkMain(ctx, filepath.Dir(self), os.Args[1:], os.Stdout)
	}
	stop()
	os.Exit(status)
}

func checkMain(ctx context.Context, bundle string, args []string, out io.Writer) int {
	c := &check{bundle: bundle, log: out, kinds: kindNames()}
	flags := flag.NewFlagSet("gpu-check", flag.ContinueOnError)
	flags.StringVar(&c.path, "out", "gpu-check.txt", "the report")
	limit := flags.Duration("limit", 9*time.Minute, "time for the whole check; 0 for no limit")
	flags.DurationVar(&c.budget, "budget", time.Second, "time for each compared workload on each device, and for checking its answers")
	flags.BoolVar(&c.standIns, "stand-ins", false, "also check software adapters and the emulated driver, at small sizes")
	flags.Func("steps", "run only these, in this order: "+strings.Join(kindNames(), ","), listOf(&c.kinds, kindNames()))
	flags.Func("require", "fail unless these are usable hardware: "+strings.Join(gpuNames, ","), listOf(&c.required, gpuNames))
	if err := flags.Parse(args); err != nil {
		return exitUsage
	}
	if flags.NArg() > 0 {
		fmt.Fprintf(out, "gpu-check takes only flags, and %q is not one\n", flags.Arg(0))
		return exitUsage
	}
	if *limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, *limit)
		defer cancel()
	}
	if err := c.run(ctx); err != nil {
		fmt.Fprintln(out, err)
		return exitFailed
	}
	fmt.Fprintf(out, "\n%s\nThe report is %s.\n", c.head(), c.path)
	switch {
	case c.count(failed) > 0:
		return exitFailed
	case c.count(stopped, pending) > 0:
		return exitUnfinished
	}
	return 0
}

// listOf returns the parser for a flag whose value is a list of names from known. The parser stores
// the list in *into.
func listOf(into *[]string, known []string) func(string) error {
	return func(text string) error {
		*into = strings.Split(text, ",")
		for _, name := range *into {
			if !slices.Contains(known, name) {
				return fmt.Errorf("%q is not one of %s", name, strings.Join(known, ", "))
			}
		}
		return nil
	}
}
