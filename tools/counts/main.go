// Command counts compiles the alignment kernels and generated kernels for real cards, without needing a
// card, and prints their counts of instructions and registers. It fails if a kernel is over its limit.
// Run it with `make kernel-counts`.
package main

import (
	"log"
	"os"
	"os/exec"
)

var work string

func main() {
	log.SetFlags(0)
	var err error
	if work, err = os.MkdirTemp("", "counts"); err != nil {
		log.Fatal(err)
	}
	passed := alignment()
	passed = generated() && passed
	_ = os.RemoveAll(work)
	if !passed {
		log.Fatal("a kernel is over its limit")
	}
}

func run(env []string, args ...string) string {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		_ = os.RemoveAll(work)
		log.Fatalf("%s: %v\n%s", args[0], err, out)
	}
	return string(out)
}
