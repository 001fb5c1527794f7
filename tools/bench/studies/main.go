// Command studies times whole studies beside an earlier gpukit, on equal threads,
// and checks that the two write the same tables. Run it from the repository's root:
//
//	go run ./tools/bench/studies [-data FOLDER] [-only NAMES] [-threads N] bin/gpukit EARLIER
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gpukit-go/gpukit/tools/bench/peak"
)

// A job is a command on one input.
type job struct {
	name, input, command string
	// runs is how many times each program runs; the fastest counts.
	runs int
}

var jobs = []job{
	{"small", "small", "amplicon", 5},
	{"soil", "soil", "amplicon", 3},
	{"soil-pooled", "soil", "amplicon --pool pooled", 1},
	{"deep", "deep", "amplicon", 1},
	{"hifi", "hifi", "amplicon --error-model pacbio --band 32 --keep-phix --max-ee 4 --pool pooled", 1},
	{"diversity", "counts.tsv", "diversity", 1},
}

// A bench is the settings of one run.
type bench struct{ current, earlier, data, scratch, threads string }

func main() {
	var b bench
	flag.StringVar(&b.data, "data", ".tools/studies", "folder of the inputs; those that it lacks are simulated into it")
	flag.StringVar(&b.threads, "threads", "2", "threads of both programs")
	only := flag.String("only", "", "comma-separated jobs to run, of those in the table and growth (default: all)")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() != 2 {
		log.Fatal("name the current and the earlier gpukit")
	}
	b.current, b.earlier = flag.Arg(0), flag.Arg(1)
	if err := b.run(func(name string) bool { return *only == "" || slices.Contains(strings.Split(*only, ","), name) }); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(chosen func(name string) bool) (err error) {
	if b.scratch, err = os.MkdirTemp("", "gpukit-bench-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.scratch) }()
	fmt.Printf("Whole processes on cpu with %s threads: this build, and then %s.\n", b.threads, b.earlier)
	fmt.Printf("%-12s %17s %7s %17s %7s %17s %8s  %s\n", "", "wall", "faster", "CPU", "less", "peak", "smaller", "tables")
	for _, j := range jobs {
		if !chosen(j.name) {
			continue
		}
		if err := b.compare(j); err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
	}
	if !chosen("growth") {
		return nil
	}
	return b.growth()
}

func (b *bench) compare(j job) error {
	input, err := provide(b.data, j.input)
	if err != nil {
		return err
	}
	var best [2]usage
	outs := [2]string{filepath.Join(b.scratch, j.name), filepath.Join(b.scratch, j.name+"-earlier")}
	for run := range j.runs {
		for k, program := range []string{b.current, b.earlier} {
			u, err := b.measure(program, j.command, input, outs[k])
			if err != nil {
				return err
			}
			if run == 0 || u.wall < best[k].wall {
				best[k] = u
			}
		}
	}
	if err := sameTables(outs[0], outs[1]); err != nil {
		return err
	}
	now, then := best[0], best[1]
	fmt.Printf("%-12s %6.2f s %6.2f s %6.1f× %6.2f s %6.2f s %6.1f× %5.0f MB %5.0f MB %7.1f×  identical\n", j.name,
		now.wall, then.wall, then.wall/now.wall, now.cpu, then.cpu, then.cpu/now.cpu, now.megabytes, then.megabytes, then.megabytes/now.megabytes)
	return nil
}

// growth compares the CPU time of one sample of soil with that of ten pooled.
func (b *bench) growth() error {
	soil, err := provide(b.data, "soil")
	if err != nil {
		return err
	}
	files, _ := filepath.Glob(filepath.Join(soil, "*.fastq.gz"))
	if len(files) < 20 {
		return fmt.Errorf("%s has fewer than ten pairs of files", soil)
	}
	var times []float64
	for _, samples := range []int{1, 10} {
		folder := filepath.Join(b.scratch, fmt.Sprint("first", samples))
		err := os.Mkdir(folder, 0o755)
		for _, file := range files[:2*samples] {
			err = errors.Join(err, os.Symlink(file, filepath.Join(folder, filepath.Base(file))))
		}
		if err != nil {
			return err
		}
		u, err := b.measure(b.current, "amplicon --pool pooled", folder, folder+"-out")
		if err != nil {
			return err
		}
		times = append(times, u.cpu)
	}
	fmt.Printf("From 1 to 10 pooled samples of soil, CPU time grows %.1f times: %.2f s to %.2f s.\n", times[1]/times[0], times[0], times[1])
	return nil
}

// A usage is what a process took, in seconds and at its peak.
type usage struct{ wall, cpu, megabytes float64 }

func (b *bench) measure(program, command, input, out string) (usage, error) {
	if err := os.RemoveAll(out); err != nil {
		return usage{}, err
	}
	cmd := exec.Command(program, append(strings.Fields(command), input, "--out", out, "--device", "cpu", "--threads", b.threads)...)
	start := time.Now()
	if printed, err := cmd.CombinedOutput(); err != nil {
		return usage{}, fmt.Errorf("%s: %w\n%s", program, err, printed)
	}
	state := cmd.ProcessState
	return usage{time.Since(start).Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), float64(peak.Bytes(state)) / 1e6}, nil
}

// sameTables checks every table that the earlier program wrote, byte by byte.
func sameTables(current, earlier string) error {
	tables, _ := filepath.Glob(filepath.Join(earlier, "*.tsv"))
	if len(tables) == 0 {
		return fmt.Errorf("%s has no tables", earlier)
	}
	for _, path := range tables {
		want, errWant := os.ReadFile(path)
		got, errGot := os.ReadFile(filepath.Join(current, filepath.Base(path)))
		if err := errors.Join(errWant, errGot); err != nil {
			return err
		}
		if !bytes.Equal(got, want) {
			return fmt.Errorf("the two programs' %s differ", filepath.Base(path))
		}
	}
	return nil
}
