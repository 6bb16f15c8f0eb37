package layout

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/ingest/collect/internal/devices"
	"github.com/pongfit/pongfit/internal/mpi"
)

// Place is where a rank runs.
type Place struct {
	Host    string
	CPUs    []int  // those it may use, ascending
	Machine string // differs between kernels, whatever their hosts are called; empty if unknown
	Devices []devices.Device
}

// Here returns the place of the calling thread. Its host has Slurm's name for it, if there is one.
func Here() Place {
	slurmName := mpi.SlurmNodeName()
	hostname, _ := os.Hostname()
	bootID, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return Place{
		Host: cmp.Or(slurmName, hostname, "localhost"), CPUs: allowedCPUs(), Machine: string(bootID), Devices: devices.Here(),
	}
}

// CPUList spells the CPUs as the kernel does, such as 0-3,8.
func (p Place) CPUList() string {
	var ranges []string
	for first := 0; first < len(p.CPUs); {
		last := first
		for last+1 < len(p.CPUs) && p.CPUs[last+1] == p.CPUs[last]+1 {
			last++
		}
		if last == first {
			ranges = append(ranges, strconv.Itoa(p.CPUs[first]))
		} else {
			ranges = append(ranges, fmt.Sprintf("%d-%d", p.CPUs[first], p.CPUs[last]))
		}
		first = last + 1
	}
	return strings.Join(ranges, ",")
}
