package collect

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/provenance"
)

// place is where a rank runs.
type place struct {
	Host    string `json:"host"`
	CPUs    string `json:"cpus"` // those it may use, as the kernel lists them
	Machine string `json:"-"`    // differs between kernels, whatever their hosts are called
}

func thisPlace() place {
	host, _ := os.Hostname()
	p := place{Host: cmp.Or(os.Getenv("SLURMD_NODENAME"), host, "localhost"), Machine: readProc("/proc/sys/kernel/random/boot_id")}
	_, list, _ := strings.Cut(readProc("/proc/thread-self/status"), "Cpus_allowed_list:")
	list, _, _ = strings.Cut(list, "\n")
	p.CPUs = cmp.Or(strings.TrimSpace(list), "0-"+strconv.Itoa(runtime.NumCPU()-1))
	return p
}

// readProc returns a kernel file's text, or nothing where the kernel does not offer it.
func readProc(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}

// cpus expands a list such as 0-3,8.
func (p place) cpus() []int {
	var cpus []int
	for item := range strings.SplitSeq(p.CPUs, ",") {
		from, to, _ := strings.Cut(item, "-")
		lo, _ := strconv.Atoi(from)
		hi, _ := strconv.Atoi(cmp.Or(to, from))
		for cpu := lo; cpu <= hi; cpu++ {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

func newProvenance(collector string, world mpi.World, places []place) provenance.Record {
	p := provenance.Record{
		Collector: collector, Transport: transportSettings(os.Environ()),
		Kernel: readProc("/proc/sys/kernel/osrelease"), Go: runtime.Version(),
	}
	for _, place := range places {
		p.Placement = append(p.Placement, provenance.Place{Host: place.Host, CPUs: place.CPUs})
	}
	info := world.Info()
	p.MPI.Library, p.MPI.ABI, p.MPI.Version = info.Library, info.ABI, info.Version
	for _, name := range []string{"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"} {
		p.JobID = cmp.Or(p.JobID, os.Getenv(name))
	}
	resolution, cost := world.Clock()
	p.Timer.Resolution, p.Timer.Cost = resolution.Seconds(), cost.Seconds()
	p.Timer.Source = readProc("/sys/devices/system/clocksource/clocksource0/current_clocksource")
	return p
}

// transportSettings picks the variables that steer MPI's choice and tuning of a
// transport. It leaves out a launch's own addresses and keys, which differ every time.
func transportSettings(environment []string) map[string]string {
	prefixes := []string{
		"OMPI_MCA_btl", "OMPI_MCA_pml", "OMPI_MCA_mtl", "OMPI_MCA_osc", "OMPI_MCA_coll", "OMPI_MCA_smsc", "OMPI_MCA_mpi_",
		"UCX_", "FI_", "PSM2_", "PSM3_", "MPIR_CVAR_", "MPICH_", "I_MPI_", "MV2_",
	}
	perLaunch := []string{"KEY", "UUID", "TOKEN", "SECRET", "HOSTNAME", "I_MPI_INFO", "I_MPI_HYDRA", "I_MPI_PIN_"}
	settings := map[string]string{}
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		if slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(name, p) }) &&
			!slices.ContainsFunc(perLaunch, func(word string) bool { return strings.Contains(strings.ToUpper(name), word) }) {
			settings[name] = value
		}
	}
	return settings
}
