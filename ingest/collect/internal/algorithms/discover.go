// Package algorithms asks an MPI library which algorithms its collectives have, and how to force each.
package algorithms

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pongfit/pongfit/internal/mpi"
	"github.com/pongfit/pongfit/internal/tuning"
)

// Variables is the part of MPI that is asked.
type Variables interface {
	Info() mpi.Info
	Variable(name string) (mpi.Variable, bool)
}

// DynamicRules must be 1 in the environment when Open MPI starts, or it ignores a forced algorithm.
const DynamicRules = "OMPI_MCA_coll_tuned_use_dynamic_rules"

// Discover describes the library's algorithms for some collectives. With isLayered, the launch has several
// nodes, with several ranks on some.
func Discover(v Variables, ops []string, isLayered bool) (*tuning.Library, error) {
	if v.Info().ABI == tuning.OpenMPI {
		return discoverOpenMPI(v, ops, isLayered)
	}
	return discoverMPICH(v, ops)
}

// Force is what a rank needs to force an algorithm. The variables go by name, since their numbers may differ by host.
type Force map[string]int64

// unchanged gives a variable the value that it has.
const unchanged = -1

// Forcing returns the settings that force an algorithm. The default's change nothing, but go through the same steps.
func Forcing(l *tuning.Library, op string, a tuning.Algorithm) Force {
	force := settingsOf(l, op, a)
	for name := range force {
		if a.Name == tuning.Default {
			force[name] = unchanged
		}
	}
	return force
}

func settingsOf(l *tuning.Library, op string, a tuning.Algorithm) Force {
	if l.Family == tuning.MPICH {
		return forcingMPICH(op, a)
	}
	force := Force{"coll_tuned_" + op + "_algorithm": int64(a.Number)}
	if l.OutrankedBy != nil {
		const highestPriority = 100
		force["coll_tuned_priority"] = highestPriority
	}
	return force
}

// On looks the settings up in this rank's library.
func (f Force) On(v Variables) (settings []mpi.Setting, err error) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		variable, found := v.Variable(name)
		if !found {
			return nil, fmt.Errorf("rank %d's MPI has no variable %s; give all ranks the same library", v.Info().Rank, name)
		}
		setting := mpi.Setting{Index: variable.Index, Value: f[name], Before: variable.Value}
		if setting.Value == unchanged {
			setting.Value = setting.Before
		}
		settings = append(settings, setting)
	}
	return settings, nil
}

func discoverOpenMPI(v Variables, ops []string, isLayered bool) (*tuning.Library, error) {
	priority, hasTuned := v.Variable("coll_tuned_priority")
	dynamic, _ := v.Variable("coll_tuned_use_dynamic_rules")
	if !hasTuned || dynamic.Value&0xff == 0 { // a bool may be one byte
		return nil, errors.New("this Open MPI's component coll/tuned is left out or takes no dynamic rules, " +
			"so no algorithm can be forced; launch without --mca coll and coll_tuned_use_dynamic_rules")
	}
	if rules, _ := v.Variable("coll_tuned_dynamic_rules_filename"); rules.Text != "" {
		return nil, fmt.Errorf("the rules in %s would overrule a forced algorithm; launch with "+
			"--mca coll_tuned_dynamic_rules_filename ''", rules.Text)
	}
	l := &tuning.Library{Family: tuning.OpenMPI, Algorithms: map[string][]tuning.Algorithm{}}
	for _, rival := range []string{"adapt", "han", "hcoll", "sm", "ucc", "xhc"} {
		theirs, isThere := v.Variable("coll_" + rival + "_priority")
		enabled, hasSwitch := v.Variable("coll_" + rival + "_enable")
		// Han stands back unless it has both levels to work on.
		if isThere && theirs.Value > priority.Value && (!hasSwitch || enabled.Value != 0) && (rival != "han" || isLayered) {
			l.OutrankedBy = append(l.OutrankedBy, rival)
		}
	}
	for _, op := range ops {
		name := "coll_tuned_" + op + "_algorithm"
		forced, _ := v.Variable(name)
		fanout, _ := v.Variable(name + "_chain_fanout")
		segment, _ := v.Variable(name + "_segmentsize")
		for _, number := range slices.Sorted(maps.Keys(forced.Choices)) {
			a := tuning.Algorithm{
				Name: forced.Choices[number], Number: number, Fanout: int(fanout.Value), Segment: int(segment.Value),
			}
			if number == 0 {
				a = tuning.Algorithm{Name: tuning.Unrivalled}
			}
			if number > 0 || l.OutrankedBy != nil {
				l.Algorithms[op] = append(l.Algorithms[op], a)
			}
		}
	}
	return l, nil
}

// String spells the settings to follow a sentence, or is empty without any.
func (f Force) String() (text string) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if f[name] != unchanged {
			text += fmt.Sprintf(", with %s=%d", name, f[name])
		}
	}
	return text
}
