package main

import (
	"errors"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines"
)

func (a *app) traceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace -o TRACE -- PROGRAM ARGS...",
		Short: "Record an MPI program's calls, under mpirun or srun, for predict",
		Long: `Record the MPI calls of an unmodified C, C++ or Fortran program, for predict and show.
The program's output and exit code are its own. It must be linked with a shared MPI library.`,
		Example: `  mpirun -np 4 pongfit trace -o melt -- lmp -in in.melt
  pongfit show melt
  pongfit predict melt --from run --what-if`,
	}
	f := cmd.Flags()
	f.SetInterspersed(false) // all after the program's name is the program's
	out := addOutputFlag(cmd, false, "the `TRACE` folder to create, which all ranks must share")
	prepare := f.Bool("prepare", false, "only compile the tracer into your cache, for nodes that have no C compiler")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if *prepare != (len(args) == 0) || !*prepare && *out == "" {
			return errors.New("give -o TRACE and then the program, or --prepare alone")
		}
		return nil
	}
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		a.programCode, err = pipelines.Trace(*out, args)
		return err
	}
	return cmd
}

var usageColumns = []schema.Column[pipelines.Usage]{
	{Name: "kind", Field: func(u *pipelines.Usage) any { return &u.Kind }},
	{Name: "call", Field: func(u *pipelines.Usage) any { return &u.Call }},
	{Name: "size_hi_bytes", Field: func(u *pipelines.Usage) any { return &u.SizeBelow }},
	{Name: "src_rank", Field: func(u *pipelines.Usage) any { return &u.SrcRank }},
	{Name: "dst_rank", Field: func(u *pipelines.Usage) any { return &u.DstRank }},
	{Name: "n", Field: func(u *pipelines.Usage) any { return &u.Calls }},
	{Name: "total_bytes", Field: func(u *pipelines.Usage) any { return &u.Bytes }},
	{Name: "time_s", Field: func(u *pipelines.Usage) any { return &u.Time }},
}

// showTrace fails with pipelines.ErrNoTrace for anything else.
func (a *app) showTrace(s *style, dir string) error {
	described, usages, err := pipelines.Profile(dir)
	if err != nil {
		return err
	}
	if s.exact() {
		return printExact(a.stdout, s, usageColumns, func(each func(*pipelines.Usage) error) (err error) {
			for i := 0; err == nil && i < len(usages); i++ {
				err = each(&usages[i])
			}
			return err
		})
	}
	a.printFacts(described)
	const mostPairs = 12
	headings := map[string]string{
		"call": "call\tcalls\tbytes\ttime, of all ranks", "size": "\nmessage size\tmessages\tbytes",
		"pair": "\nranks\tmessages\tbytes",
	}
	w, counts := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0), map[string]int{}
	for _, u := range usages {
		if counts[u.Kind] == 0 {
			fmt.Fprintln(w, headings[u.Kind])
		}
		counts[u.Kind]++
		switch bytes := units.Bytes(float64(u.Bytes)); {
		case u.Kind == "call":
			fmt.Fprintf(w, "%s\t%d\t%s\t%s\n", text.Printable(u.Call), u.Calls, bytes, units.Seconds(u.Time))
		case u.Kind == "size" && u.SizeBelow.N == 1:
			fmt.Fprintf(w, "0 B\t%d\t%s\n", u.Calls, bytes)
		case u.Kind == "size":
			fmt.Fprintf(w, "%s to <%s\t%d\t%s\n", units.Size(u.SizeBelow.N/2), units.Size(u.SizeBelow.N), u.Calls, bytes)
		case counts[u.Kind] <= mostPairs:
			fmt.Fprintf(w, "%d to %d\t%d\t%s\n", u.SrcRank.N, u.DstRank.N, u.Calls, bytes)
		}
	}
	if more := counts["pair"] - mostPairs; more > 0 {
		fmt.Fprintf(w, "and %d lighter pairs, which --csv lists\n", more)
	}
	return w.Flush()
}
