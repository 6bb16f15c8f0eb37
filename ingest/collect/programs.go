package collect

import (
	"fmt"
	"slices"

	"github.com/pongfit/pongfit/ingest/collect/internal/cost"
	"github.com/pongfit/pongfit/ingest/collect/internal/programs"
	"github.com/pongfit/pongfit/ingest/collect/internal/usage"
	"github.com/pongfit/pongfit/internal/flags"
)

var (
	jacobiCollector = programCollector(programs.Jacobi, "Jacobi iteration on a cube",
		"edges of the cube", "64,96,128,192")
	farmCollector = programCollector(programs.Farm, "a task farm", "doubles in a task", "8K,32K,128K")
)

// programCollector returns the collector that runs a reference program.
func programCollector(program *programs.Program, about, sizeMeaning, defaultSizes string) collector {
	return collector{
		name:  program.Name,
		short: "Run and time " + about + ", to compare predictions with",
		example: fmt.Sprintf(`  mpirun pongfit collect %[1]s -o %[1]s
  pongfit predict %[1]s --from oneway --against %[1]s`, program.Name),
		flags: func(f *flagSet, o *Options) {
			f.addProcs(o)
			flags.Counts(f.FlagSet, &o.ProblemSizes, "problem-sizes",
				"a `LIST` of "+sizeMeaning+" (default "+defaultSizes+")")
			f.addKernelsOnly(o)
			f.addRule(o, programRule)
		},
		prepare: func(o *Options) error {
			o.ProblemSizes = sizesOr(o.ProblemSizes, defaultSizes)
			if slices.Min(o.ProblemSizes) < 2 || slices.Max(o.ProblemSizes) > program.LargestSize {
				return usage.Errorf("%s takes --problem-sizes from 2 to %d", program.Name, program.LargestSize)
			}
			o.defaultRule(programRule)
			return nil
		},
		run:        func(s *session) error { return runProgram(s, program) },
		cost:       programCost,
		worksAlone: program.LeastProcs == 1,
	}
}

// programCost counts a program and two kernels at each size.
func programCost(o *Options, launch launchSize, sum *cost.Sum) {
	sum.AddUnknown(3 * len(o.procsAmong(launch.ranks)) * len(o.ProblemSizes))
}

func runProgram(s *session, program *programs.Program) error {
	counts := processCounts(s, program.LeastProcs)
	if s.isRoot() {
		if smallest := slices.Min(s.ProblemSizes); len(counts) > 0 && !program.Takes(counts[0], smallest) {
			s.ledger.Fail(usage.Errorf("%s of size %d cannot use %d ranks; raise --problem-sizes, or lower --procs",
				program.Name, smallest, counts[0]))
		}
		s.ledger.begin("process count", len(counts), s.withRule(map[string]any{
			"procs": counts, "problem_sizes": s.ProblemSizes, "kernels_only": s.KernelsOnly,
		}))
	}
	return program.Run(s.teams(), counts, s.ProblemSizes, s.KernelsOnly)
}
