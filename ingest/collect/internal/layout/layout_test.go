package layout

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestCPUsAreListedAsTheKernelDoes(t *testing.T) {
	if got := (Place{CPUs: []int{0, 1, 2, 5, 8, 9}}).CPUList(); got != "0-2,5,8-9" {
		t.Errorf("got %s", got)
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	status, err := os.ReadFile("/proc/thread-self/status")
	if err != nil {
		t.Skip("this kernel does not say")
	}
	if list := Here().CPUList(); !strings.Contains(string(status), "Cpus_allowed_list:\t"+list+"\n") {
		t.Errorf("got %s, and the kernel says:\n%s", list, status)
	}
}

func TestCrowdingGoesByMachineAndNotByName(t *testing.T) {
	l := New([]Place{
		{Host: "n10", Machine: "a", CPUs: []int{0}},
		{Host: "n2", Machine: "a", CPUs: []int{0}},
		{Host: "n2", Machine: "a", CPUs: []int{1}},
		{Host: "n3", Machine: "b", CPUs: []int{0}},
	})
	if !l.IsCrowded([]int{0, 1}) || l.IsCrowded([]int{1, 2}) || l.IsCrowded([]int{0, 3}) {
		t.Error("only ranks 0 and 1 share a core")
	}
	if !slices.Equal(l.Hosts, []string{"n2", "n3", "n10"}) || l.PPN() != 2 || l.PPNOf([]int{0, 1, 3}) != 1 {
		t.Errorf("hosts %v, with up to %d ranks", l.Hosts, l.PPN())
	}
}
