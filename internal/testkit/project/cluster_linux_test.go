//go:build full

package project

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// slurmConfig describes one node on loopback. It claims more than the machine
// has, so that the profile's requests fit, and a GPU that is only a device file.
const slurmConfig = `ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller port}
SlurmdPort={node port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={dir}/munge.socket
StateSaveLocation={dir}/state
SlurmdSpoolDir={dir}/spool
SlurmctldPidFile={dir}/controller.pid
SlurmdPidFile={dir}/node.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=100000 Gres=gpu:1
PartitionName=all Nodes=ALL Default=YES State=UP
`

// A cluster is a Slurm that ends with its test.
type cluster struct {
	t   *testing.T
	dir string
	env []string // what its commands need
}

func startCluster(t *testing.T) *cluster {
	// A socket's path must be short, and munged wants its folder open to all.
	dir := devtest.Must(os.MkdirTemp("", "slurm"))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	host, _, _ := strings.Cut(devtest.Must(os.Hostname()), ".")
	write(t, dir, "slurm.conf", []byte(strings.NewReplacer("{host}", host, "{dir}", dir, "{user}", devtest.Must(user.Current()).Username,
		"{controller port}", freePort(), "{node port}", freePort()).Replace(slurmConfig)))
	write(t, dir, "gres.conf", []byte("Name=gpu File=/dev/zero\n"))
	write(t, dir, "munge.key", []byte(rand.Text()+rand.Text()))
	run(t, dir, nil, "sh", "-ec", "chmod 755 .; chmod 600 munge.key; mkdir state spool")

	// Inside a job Snakemake drops SLURM_CONF, and srun would then ask DNS for a controller.
	conf := "SLURM_CONF=" + filepath.Join(dir, "slurm.conf")
	srun, err := exec.LookPath("srun")
	if err != nil {
		devtest.Missing(t, "%v", err)
	}
	write(t, dir, "srun", fmt.Appendf(nil, "#!/bin/sh\n%s exec %s \"$@\"\n", conf, srun))
	run(t, dir, nil, "chmod", "+x", "srun")

	c := &cluster{t, dir, []string{conf, "PATH=" + dir + ":" + os.Getenv("PATH")}}
	c.daemon("munged", "--foreground", "--force", "--socket="+dir+"/munge.socket", "--key-file="+dir+"/munge.key",
		"--pid-file="+dir+"/munge.pid", "--seed-file="+dir+"/munge.seed")
	c.await("munged's socket", func() bool { _, err := os.Stat(dir + "/munge.socket"); return err == nil })
	c.daemon("slurmctld", "-D")
	c.daemon("slurmd", "-D")
	c.await("an idle node", func() bool { return c.ask("sinfo", "--noheader", "--format=%t") == "idle" })
	t.Cleanup(func() {
		c.ask("scancel", "--partition=all")
		c.await("an empty queue", func() bool { return c.ask("squeue", "--noheader") == "" })
	})
	return c
}

func freePort() string {
	l := devtest.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = l.Close() }()
	return fmt.Sprint(l.Addr().(*net.TCPAddr).Port)
}

func (c *cluster) daemon(name string, args ...string) {
	path, err := exec.LookPath(name)
	if err != nil {
		if path, err = exec.LookPath("/usr/sbin/" + name); err != nil {
			devtest.Missing(c.t, "%s is not installed", name)
		}
	}
	var log strings.Builder
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.dir, append(os.Environ(), c.env...), &log, &log
	cmd.WaitDelay = 5 * time.Second
	if err := cmd.Start(); err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		defer time.AfterFunc(20*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		if c.t.Failed() {
			c.t.Logf("%s said:\n%s", name, log.String())
		}
	})
}

// ask returns what a Slurm command prints, or "" if it fails.
func (c *cluster) ask(args ...string) string {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append(os.Environ(), c.env...)
	out, _ := cmd.Output()
	return strings.TrimSpace(string(out))
}

func (c *cluster) await(what string, ready func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !ready(); time.Sleep(300 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("gave up waiting for %s", what)
		}
	}
}
