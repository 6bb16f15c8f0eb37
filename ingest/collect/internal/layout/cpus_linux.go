package layout

import "golang.org/x/sys/unix"

// mostCPUs is the most that Linux can be built for.
const mostCPUs = 8192

// allowedCPUs returns the CPUs that the calling thread may use.
func allowedCPUs() []int {
	set := unix.NewCPUSet(mostCPUs)
	if err := unix.SchedGetaffinityDynamic(0, set); err != nil {
		return nil
	}
	var cpus []int
	for cpu := range mostCPUs {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}
