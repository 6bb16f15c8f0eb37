package pipelines

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pongfit/pongfit/emit"
	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/ingest/collect"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/transform"
)

// plainName is what a host, a run or an emitted file may be called: launchers pass hosts through remote shells, and make reads the rest.
var plainName = regexp.MustCompile(`^\w[\w.-]*$`)

const plainAdvice = "use letters, digits, dots, dashes and underscores"

// check fills in the defaults, and turns the stages' settings into a job's options.
func (r *recipe) check() error {
	r.Data = r.resolve(cmp.Or(r.Data, "data"))
	numbers := map[string]float64{
		"ranks_per_node": float64(r.Launch.RanksPerNode), "ranks": float64(r.Launch.Ranks), "max_error": r.Fit.MaxError, "min_points": float64(r.Fit.MinPoints),
		"confidence": r.Fit.Confidence, "nights": float64(r.Check.Nights), "min_slowdown": r.Check.MinSlowdown, "min_tail": r.Check.MinTail,
		"samples_days": float64(r.Keep.SamplesDays),
	}
	for _, name := range slices.Sorted(maps.Keys(numbers)) {
		if v := numbers[name]; !(v >= 0 && v < 1e7) || name == "confidence" && v >= 1 {
			return r.fault(name, "%s is %v, which is out of range", name, v)
		}
	}
	return cmp.Or(r.checkLaunch(), r.checkRuns(), r.checkStages(), r.checkOutputs())
}

func (r *recipe) checkLaunch() error {
	l := &r.Launch
	if l.With = cmp.Or(l.With, "auto"); !slices.Contains([]string{"auto", "mpirun", "srun", "sbatch"}, l.With) {
		return r.fault(l.With, "launch.with is %q; choose from auto, mpirun, srun and sbatch", l.With)
	}
	for name, command := range map[string]*[]string{"mpirun": &l.Mpirun, "srun": &l.Srun, "sbatch": &l.Sbatch} {
		if len(*command) == 0 {
			*command = []string{name}
		} else if strings.Contains((*command)[0], "/") {
			(*command)[0] = r.resolve((*command)[0])
		}
	}
	l.StallLimit.Duration, l.QueueLimit.Duration = cmp.Or(l.StallLimit.Duration, 2*time.Minute), cmp.Or(l.QueueLimit.Duration, 12*time.Hour)
	if _, err := hostList(l.Hosts); err != nil {
		return r.fault("hosts", "launch.hosts: %w", err)
	}
	return nil
}

func hostList(list string) ([]string, error) {
	hosts, err := topology.Expand(strings.ReplaceAll(list, ", ", ","))
	for _, host := range hosts {
		if !plainName.MatchString(host) {
			return nil, fmt.Errorf("%q cannot be a host's name; %s", host, plainAdvice)
		}
	}
	slices.SortFunc(hosts, schema.CompareNames)
	return slices.Compact(hosts), err
}

func (r *recipe) checkRuns() error {
	taken := map[string]bool{}
	name := func(name *string, otherwise string) error {
		switch *name = cmp.Or(*name, otherwise); {
		case !plainName.MatchString(*name):
			return r.fault(*name, "%q cannot name a run; %s", *name, plainAdvice)
		case taken[*name]:
			return r.fault(*name, "two runs are called %s; give one a name of its own", *name)
		}
		taken[*name] = true
		return nil
	}
	for i := range r.Collect {
		c := &r.Collect[i]
		if !slices.Contains(collect.Names(), c.Collector) {
			return r.fault(cmp.Or(c.Collector, "[[collect]]"), "there is no collector %q; choose from %s", c.Collector, strings.Join(collect.Names(), ", "))
		}
		for _, flag := range c.Flags {
			if own, _, _ := strings.Cut(flag, "="); slices.Contains([]string{"-o", "--output", "--night", "--cluster", "--stall-limit"}, own) {
				return r.fault(flag, "run sets %s itself; leave it out of flags", own)
			}
		}
		if err := name(&c.Name, c.Collector); err != nil {
			return err
		}
	}
	for i := range r.Import {
		in, otherwise := &r.Import[i], "import"
		if _, err := in.options(); err != nil || len(in.Files) == 0 {
			return r.fault("[[import]]", "%w", cmp.Or(err, errors.New("an import needs files")))
		}
		if i > 0 {
			otherwise += "-" + strconv.Itoa(i+1)
		}
		if err := name(&in.Name, otherwise); err != nil {
			return err
		}
	}
	return nil
}

func (in *intake) options() (o ingest.Options, err error) {
	o = ingest.Options{
		Format: in.Format, Hosts: in.Hosts, Columns: in.Columns, SizeUnit: in.SizeUnit, TimeUnit: in.TimeUnit, Decimal: in.Decimal, RoundTrip: in.RoundTrip,
	}
	if in.HostPattern != "" {
		o.HostPattern, err = regexp.Compile(in.HostPattern)
	}
	return o, cmp.Or(err, o.Check())
}

func (r *recipe) checkStages() (err error) {
	j := &r.job
	if r.Clean.Rule != "" {
		if j.Rule, err = transform.ParseRule(r.Clean.Rule); err != nil {
			return r.fault(r.Clean.Rule, "%w", err)
		}
	}
	for _, text := range r.Clean.Steps {
		step, err := transform.ParseStep(text)
		if j.Steps = append(j.Steps, step); err != nil {
			return r.fault(text, "%w", err)
		}
	}
	for _, name := range r.Fit.Models {
		if !slices.Contains(models.Names(), name) {
			return r.fault(name, "there is no model %q; choose from %s", name, strings.Join(models.Names(), ", "))
		} else if !slices.Contains(j.Models, name) {
			j.Models = append(j.Models, name)
		}
	}
	j.Fit = models.Options{MaxError: r.Fit.MaxError, MinPoints: r.Fit.MinPoints, Confidence: r.Fit.Confidence}
	j.Topology, j.Nights = r.resolve(r.Fit.Topology), r.Check.Nights
	j.Health = health.Options{MinSlowdown: r.Check.MinSlowdown, MinTail: r.Check.MinTail}
	if j.Health.Expect, err = topology.Expand(r.Check.Expect); err != nil {
		return r.fault("expect", "check.expect: %w", err)
	}
	return nil
}

func (r *recipe) checkOutputs() error {
	taken := map[string]bool{reportName: true}
	var names []string
	for _, f := range emit.Formats() {
		names = append(names, f.Name)
	}
	for _, e := range r.Emit {
		o := e.options()
		switch {
		case !slices.Contains(names, e.Output):
			return r.fault(cmp.Or(e.Output, "[[emit]]"), "there is no output %q; choose from %s", e.Output, strings.Join(names, ", "))
		case !plainName.MatchString(e.File) || strings.HasSuffix(e.File, ".parquet") || taken[e.File]:
			return r.fault(cmp.Or(e.File, e.Output), "emit.file is %q; it takes a name of its own within the night's results: %s", e.File, plainAdvice)
		case e.Model != "" && !slices.Contains(models.Names(), e.Model):
			return r.fault(e.Model, "there is no model %q; choose from %s", e.Model, strings.Join(models.Names(), ", "))
		case o.Check() != nil:
			return r.fault(e.File, "%w", o.Check())
		}
		taken[e.File] = true
	}
	return nil
}

func (e *emitting) options() emit.Options {
	return emit.Options{
		Model: e.Model, Pair: e.Pair, PerPair: e.PerPair, Binary: e.Binary, Distribution: e.Distribution, Op: e.Op,
		Links: e.Links, LinkLatency: e.LinkLatency, LinkBandwidth: e.LinkBandwidth,
	}
}
