package collect

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/ingest/collect/internal/devices"
	"github.com/pongfit/pongfit/ingest/collect/internal/layout"
	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/provenance"
)

// newProvenance describes this launch, as rank 0 sees it.
func newProvenance(collector string, world mpi.World, l *layout.Layout) provenance.Record {
	info := world.Info()
	resolution, cost := world.Clock()
	record := provenance.Record{
		Collector: collector,
		MPI:       provenance.MPI{Library: info.Library, ABI: info.ABI, Version: info.Version},
		Transport: transportSettings(os.Environ()),
		Binding:   l.UsualBinding(),
		Devices:   devices.Group(l.Devices()),
		JobID:     jobID(),
		Kernel:    readKernelFile("/proc/sys/kernel/osrelease"),
		Go:        runtime.Version(),
		Timer: provenance.Timer{
			Source:     readKernelFile("/sys/devices/system/clocksource/clocksource0/current_clocksource"),
			Resolution: resolution.Seconds(),
			Cost:       cost.Seconds(),
		},
	}
	for _, place := range l.Places {
		record.Placement = append(record.Placement, provenance.Place{Host: place.Host, CPUs: place.CPUList()})
	}
	return record
}

func jobID() string {
	for _, name := range []string{"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"} {
		if id := os.Getenv(name); id != "" {
			return id
		}
	}
	return ""
}

// readKernelFile returns a file's text, or nothing where the kernel does not offer it.
func readKernelFile(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}

var (
	// transportPrefixes start the variables that steer MPI's choice and tuning of a transport.
	transportPrefixes = []string{
		"OMPI_MCA_btl", "OMPI_MCA_pml", "OMPI_MCA_mtl", "OMPI_MCA_osc", "OMPI_MCA_coll", "OMPI_MCA_smsc",
		"OMPI_MCA_mpi_", "UCX_", "FI_", "PSM2_", "PSM3_", "MPIR_CVAR_", "MPICH_", "I_MPI_", "MV2_", "MVP_",
		"OMPI_MCA_opal_common", "UCC_", "HCOLL_",
	}
	// perLaunchWords mark a launch's own addresses and keys, which differ every time.
	perLaunchWords = []string{"KEY", "UUID", "TOKEN", "SECRET", "HOSTNAME", "I_MPI_INFO", "I_MPI_HYDRA", "I_MPI_PIN_"}
)

func transportSettings(environment []string) map[string]string {
	settings := map[string]string{}
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		starts := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
		has := func(word string) bool { return strings.Contains(strings.ToUpper(name), word) }
		if slices.ContainsFunc(transportPrefixes, starts) && !slices.ContainsFunc(perLaunchWords, has) {
			settings[name] = value
		}
	}
	return settings
}
