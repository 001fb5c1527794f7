//go:build full

package project

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit/sample"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// watchedCommand stands between the workflow and gpukit. It logs each step with
// its Slurm job, and makes the job of the sample B1 wait while the file hold exists.
const watchedCommand = `#!/bin/sh
dir=$(dirname "$0")
[ "$2" = samples ] || echo "job=$SLURM_JOB_ID gpus=$CUDA_VISIBLE_DEVICES $2 $(echo "$*" | grep -o -e '--sample=[^ ]*')" >>"$dir/steps.log"
case "$2 $*" in "sample "*B1*)
	[ ! -e "$dir/hold" ] || echo "$SLURM_JOB_ID" >"$dir/held"
	while [ -e "$dir/hold" ]; do sleep 1; done ;;
esac
exec "$dir/gpukit" "$@"
`

// tablesIn returns a run's files, but for the timed report.
func tablesIn(dir string) map[string]string {
	files := map[string]string{}
	for _, e := range devtest.Must(os.ReadDir(dir)) {
		if name := e.Name(); name[0] != '.' && name != "report.html" && !e.IsDir() {
			files[name] = string(devtest.Must(os.ReadFile(filepath.Join(dir, name))))
		}
	}
	return files
}

func TestTwoRunsThroughSlurm(t *testing.T) {
	c, repository := startCluster(t), devtest.Must(filepath.Abs(root))
	bin, reads := t.TempDir(), t.TempDir()
	run(t, root, nil, "go", "build", "-o", bin, "./cmd/gpukit")
	sheet := "sample,forward,reverse,run\n"
	for seed, name := range []string{"A", "B"} {
		if err := sample.MiSeq(uint64(seed)).WriteFolder(filepath.Join(reads, name), 1, 300); err != nil {
			t.Fatal(err)
		}
		sheet += fmt.Sprintf("%s1,%[1]s/S01_R1.fastq.gz,%[1]s/S01_R2.fastq.gz,%[1]s\n", name)
	}
	write(t, reads, "sheet.csv", []byte(sheet))
	run(t, reads, nil, filepath.Join(bin, "gpukit"), "amplicon", "sheet.csv", "--no-gpu", "--out", "single")
	want := tablesIn(filepath.Join(reads, "single"))

	for version, snakemake := range map[string][]string{
		"7": {"snakemake"},
		"9": {filepath.Join(repository, ".tools/snakemake/bin/snakemake"), "--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"},
	} {
		t.Run("Snakemake "+version, func(t *testing.T) {
			if _, err := exec.LookPath(snakemake[0]); err != nil {
				devtest.Missing(t, "%v", err)
			}
			dir := t.TempDir()
			write(t, dir, "watched", []byte(watchedCommand))
			write(t, dir, "hold", nil)
			run(t, dir, nil, "sh", "-ec", `chmod +x watched; ln -s "$0" gpukit`, filepath.Join(bin, "gpukit"))
			workflow := func() *exec.Cmd {
				cmd := exec.CommandContext(t.Context(), snakemake[0], slices.Concat(snakemake[1:], []string{
					"-s", repository + "/tools/workflow/Snakefile", "--profile", repository + "/tools/workflow/slurm", "--config",
					"reads=" + filepath.Join(reads, "sheet.csv"), "out=results", "gpukit=" + filepath.Join(dir, "watched"), "threads=1", "gpus=1"})...)
				cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), c.env, []string{"XDG_CACHE_HOME=" + dir})
				return cmd
			}
			cancelOneJob(t, c, dir, workflow())
			if out, err := workflow().CombinedOutput(); err != nil {
				t.Fatalf("the second start: %v\n%s", err, out)
			}
			if got := tablesIn(filepath.Join(dir, "results")); len(got["table.tsv"]) < 1000 || !maps.Equal(got, want) {
				t.Errorf("the files differ from a single process's: %v", slices.Sorted(maps.Keys(got)))
			}
			log := string(devtest.Must(os.ReadFile(filepath.Join(dir, "steps.log"))))
			for words, times := range map[string]int{"job= ": 0, "gpus=0 learn": 2, "A1": 1, "B1": 2, "gpus= gather": 1} {
				if strings.Count(log, words) != times {
					t.Errorf("want %q %d times in the log of steps:\n%s", words, times, log)
				}
			}
		})
	}
}

// cancelOneJob starts the workflow, and cancels the job that waits.
func cancelOneJob(t *testing.T, c *cluster, dir string, workflow *exec.Cmd) {
	var said strings.Builder
	workflow.Stdout, workflow.Stderr = &said, &said
	if err := workflow.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- workflow.Wait() }()
	var job string
	c.await("the job that waits", func() bool {
		held, _ := os.ReadFile(filepath.Join(dir, "held"))
		job = strings.TrimSpace(string(held))
		return job != "" || len(ended) > 0
	})
	if job == "" {
		logs := run(t, dir, nil, "sh", "-c", "tail -n 20 .snakemake/log/slurm* .snakemake/slurm_logs/*/*/*.log; true")
		t.Fatalf("the workflow ended early: %v\n%s%s", <-ended, said.String(), logs)
	}
	if state := c.ask("squeue", "--noheader", "--format=%T", "--jobs="+job); state != "RUNNING" {
		t.Errorf("in the queue, job %s is %q", job, state)
	}
	c.ask("scancel", job)
	if err := <-ended; err == nil {
		t.Errorf("the workflow passed over a cancelled job:\n%s", said.String())
	}
	if err := os.Remove(filepath.Join(dir, "hold")); err != nil {
		t.Fatal(err)
	}
}
