// Package testkit starts the real programs that tests and benchmarks ask: MPI
// launchers, the multi-host testbed, compilers and other consumers.
package testkit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// Result is how a command ended.
type Result struct {
	Args           []string
	Stdout, Stderr string
	Code           int // -1 if it did not start, or was ended for taking too long
}

// Err returns nil for exit 0, and otherwise all there is to know.
func (r Result) Err() error {
	if r.Code == 0 {
		return nil
	}
	return fmt.Errorf("%s: exit %d\n%s%s", strings.Join(r.Args, " "), r.Code, r.Stdout, r.Stderr)
}

// Limit is how long one command may take.
var Limit = 3 * time.Minute

// Exec runs a command in dir with no input, and with NAME=value words before it added to its environment.
func Exec(dir string, args ...string) Result {
	ctx, cancel := context.WithTimeout(context.Background(), Limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, "env", args...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	if err := cmd.Run(); err != nil && (cmd.ProcessState == nil || ctx.Err() != nil) {
		return Result{args, stdout.String(), stderr.String() + errors.Join(err, ctx.Err()).Error(), -1}
	}
	return Result{args, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Root returns the project's folder, from anywhere inside it.
func Root() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}

// Family is one of Debian's MPI libraries.
type Family string

// The families, as Debian's commands end.
const (
	OpenMPI Family = "openmpi"
	MPICH   Family = "mpich"
)

// Families lists both.
var Families = []Family{OpenMPI, MPICH}

// Launcher names the family's mpirun.
func (f Family) Launcher() string { return "mpirun." + string(f) }

// Compiler names the family's mpicc.
func (f Family) Compiler() string { return "mpicc." + string(f) }

// Local returns the command that runs a program on ranks of this machine.
func (f Family) Local(ranks int, args ...string) []string {
	cmd := []string{f.Launcher(), "-np", strconv.Itoa(ranks)}
	if f == OpenMPI {
		cmd = append(cmd, "--allow-run-as-root", "--oversubscribe", "--mca", "btl_tcp_if_include", "lo", "--mca", "oob_tcp_if_include", "lo")
	}
	return append(cmd, args...)
}

// OverTCP makes Open MPI use TCP between ranks of one machine.
var OverTCP = []string{"--mca", "pml", "ob1", "--mca", "btl", "self,tcp"}

// Testbed is hosts n1, n2, ... in network namespaces of this machine. It needs root.
type Testbed struct{ name string }

var testbeds atomic.Int32

// Up makes a testbed. Take it Down after use.
func Up(hosts int) (*Testbed, error) {
	b := &Testbed{fmt.Sprintf("pf%d-%d", os.Getpid(), testbeds.Add(1))}
	return b, b.Do("up", hosts)
}

// Down removes the testbed, and whatever still runs in it.
func (b *Testbed) Down() { _ = b.Do("down") }

// Do runs one of the testbed's verbs, such as rate 1 2 100.
func (b *Testbed) Do(words ...any) error {
	return Exec("", b.command(strings.Fields(fmt.Sprintln(words...))...)...).Err()
}

// Switches puts the hosts under switches of so many each, one for each uplink's rate in Mbit/s, and gives them all
// cards of one rate. It returns the text of their topology.conf.
func (b *Testbed) Switches(hostsEach, card int, uplinks ...int) (conf string, err error) {
	for i, mbit := range uplinks {
		first, words := i*hostsEach+1, []any{"switch", i + 1}
		for host := first; host < first+hostsEach; host++ {
			words = append(words, host)
			err = errors.Join(err, b.Do("card", host, card, card))
		}
		err = errors.Join(err, b.Do(words...), b.Do("uplink", i+1, mbit))
		conf += fmt.Sprintf("SwitchName=s%d Nodes=n[%d-%d]\n", i+1, first, first+hostsEach-1)
	}
	return conf + fmt.Sprintf("SwitchName=top Switches=s[1-%d]\n", len(uplinks)), err
}

// PayloadRate is the bytes a second that TCP carries over a shaped link: 1448 of each frame's 1514.
func PayloadRate(mbit int) float64 { return float64(mbit) * 1e6 / 8 * 1448 / 1514 }

func (b *Testbed) command(args ...string) []string {
	return append([]string{"TB=" + b.name, filepath.Join(Root(), "scripts", "testbed")}, args...)
}

// Launch returns the command that runs a program on ppn ranks of each host.
func (b *Testbed) Launch(f Family, ppn int, args ...string) []string {
	family := map[Family]string{OpenMPI: "ompi", MPICH: "mpich"}[f]
	env := []string{"PPN=" + strconv.Itoa(ppn), fmt.Sprintf("LIMIT=%.0f", Limit.Seconds())}
	return append(env, b.command(append([]string{"run", family}, args...)...)...)
}

// On returns the command that runs a program on one host.
func (b *Testbed) On(host string, args ...string) []string {
	return b.command(append([]string{"exec", host}, args...)...)
}

// Mpirun returns Open MPI's launcher as it works on a host, but for the hosts and the ranks.
func (b *Testbed) Mpirun() []string { return strings.Fields(Exec("", b.command("mpirun")...).Stdout) }

// Rank returns the rank that Open MPI has started on a host.
func (b *Testbed) Rank(t testing.TB, host string) *os.Process {
	t.Helper()
	for word := range strings.FieldsSeq(Exec("", "ip", "netns", "pids", b.name+"-"+host).Stdout) {
		if env, _ := os.ReadFile("/proc/" + word + "/environ"); bytes.Contains(env, []byte("OMPI_COMM_WORLD_RANK=")) {
			pid, _ := strconv.Atoi(word)
			p, _ := os.FindProcess(pid) // it does not fail on Linux
			return p
		}
	}
	t.Fatalf("%s has no rank", host)
	return nil
}

// CorpusFolder returns where other people's benchmark files are kept, if this machine has them.
func CorpusFolder() (string, bool) {
	dir := os.Getenv("PONGFIT_CORPUS")
	if dir == "" {
		dir = filepath.Join(Root(), "..", "shared", "corpus")
	}
	_, err := os.Stat(dir)
	return dir, err == nil
}

// Python returns the interpreter that has pandas: the one make test installs, or else PATH's.
func Python() string {
	if path, err := exec.LookPath(filepath.Join(os.Getenv("PONGFIT_TOOLS"), "bin", "python3")); err == nil && filepath.IsAbs(path) {
		return path
	}
	return "python3"
}
