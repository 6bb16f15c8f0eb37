package recipe

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

var update = flag.Bool("update", false, "add new keys to testdata/keys.txt")

func mustParse(t *testing.T, source string) *Recipe {
	t.Helper()
	r, err := parse("/site/r.toml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// A key that a release has taken must be taken for good.
func TestKeysStay(t *testing.T) {
	const path = "testdata/keys.txt"
	var keys []string
	for _, key := range allKeys() {
		keys = append(keys, strings.TrimPrefix(key[0]+"."+key[1], "."))
	}
	listed, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.Fields(string(listed))
	for _, key := range promised {
		if !slices.Contains(keys, key) {
			t.Errorf("a recipe no longer takes %s", key)
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(keys, promised))))
	if *update {
		err = os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644)
	} else if len(all) > len(promised) {
		err = errors.New("there are new keys; if their names are right, list them with -update")
	}
	if err != nil {
		t.Error(err)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	const collect = "[[collect]]\ncollector = 'pingpong'\n"
	for _, c := range [][2]string{
		{"\n[fit]\nmodles = []", `:3: there is no key "fit.modles"; the nearest is "fit.models"`},
		{"[fit]\nrule = 'none'", `:2: there is no key "fit.rule"; the nearest is "clean.rule"`},
		{"\ufeff[[colect]]\r\n", `:1: there is no key "colect"; the nearest is "collect"`},
		{"[launch]\n# ranks\nranks_per_node = 1\nranks = -2", ":4: launch.ranks: it must be a whole number from 1"},
		{"[launch]\nranks = 'two'", ":2: this key takes no string; launch.ranks takes a whole number"},
		{"[launch]\nranks = 99999999999", ":2: launch.ranks is 99999999999, which is out of range"},
		{"launch.ranks = 2\nlaunch.with = 'ssh'", `:2: launch.with: there is no launcher "ssh"`},
		{"[launch]\nmpirun = 'mpirun -v'", ":2: this key takes no string; launch.mpirun takes an array"},
		{"[launch]\nstall_limit = 'soon'", `:2: launch.stall_limit: "soon" is no duration`},
		{"[launch]\ntime_limit = 20", `:2: launch.time_limit: "20" is no duration`},
		{"[launch]\nhosts = 'n1,$(reboot)'", `:2: launch.hosts: "$(reboot)" cannot be a host's name`},
		{"[[launch]]", ":1: this key takes no array; write it once, as [launch]"},
		{"[clean]\nsteps = [\n'drop-first:3',\n'drop:3',\n]", `:4: clean.steps: "drop:3" is not a cleaning step`},
		{"[fit]\nmax_error = nan", ":2: fit.max_error: it must be a number above 0"},
		{"[[emit]]\noutput = 'c'\nfile = 'x'\n[[emit]]\noutput = 'c'\nfile = 'x'", `:6: emit.file is "x"`},
		{"[[emit]]\noutput = 'dot'\nfile = 'x'\nbinary = true", ":4: the output dot takes no binary"},
		{"[[emit]]\noutput = 'dot'\nfile = 'x'\nsizes = [8]", ":4: the output dot takes no sizes"},
		{"emit = [\n{output = 'c', file = 'a'},\n{output = 'd', file = 'b'}]", `:3: emit.output: there is no output "d"`},
		{collect + collect, ":3: two runs are called pingpong"},
		{collect + "flags = [\n'--serial',\n'--night=x']", ":5: run sets --night itself"},
		{collect + "[collect.labels]\nmpi = 'a'\nnight = 'b'", ":5: collect.labels.night: "},
		{collect + "labels = {version = 4.10}", ":3: collect.labels.version: put the value in quotes"},
		{collect + collect + "name = 'b'\nenv = {A = '1'}", ":3: b and an earlier pingpong differ in their env"},
		{"\n[[import]]\nname = 'x'", ":2: an import needs files"},
		{"data = ", ":1: "},
		{"[fit]\n[fit]", "r.toml"},
	} {
		_, err := parse("r.toml", []byte(c[0]))
		if err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%q gives %v, not %s", c[0], err, c[1])
		}
	}
}

func TestKeysReachTheStagesOptions(t *testing.T) {
	r := mustParse(t, `
		Cluster = "c"
		labels = { site = "north" }
		[launch]
		mpirun = ["bin/mpirun", "--mca", "btl", "self,tcp"]
		hosts = "n[2-3], n1"
		ranks = 0
		time_limit = "20m"
		env = { UCX_TLS = "rc,sm" }
		[[collect]]
		collector = "pingpong"
		labels = { rail = 1 }
		launches = 3
		[[collect]]
		collector = "pingpong"
		labels = { mpi = "other one" }
		mpirun = ["mpiexec"]
		[fit]
		models = ["hockney", "hockney", "plogp"]
		max_error = 1
		topology = "t.conf"
		[[emit]]
		output = "plogp-table"
		file = "t"
		digits = 3
		binary = false
		[[emit]]
		output = "c"
		file = "m.c"
		distribution = true
		link_latency = "2us"
		where = { rail = "1" }`)
	first, second := r.Collect[0], r.Collect[1]
	for _, c := range [][2]any{
		{r.Cluster, "c"},
		{r.Data, "/site/data"},
		{r.Launch.Mpirun, []string{"/site/bin/mpirun", "--mca", "btl", "self,tcp"}},
		{r.Launch.Hosts, []string{"n1", "n2", "n3"}},
		{r.Launch.TimeLimit, 20 * time.Minute},
		{r.Launch.StallLimit, 2 * time.Minute},
		{r.Launch.Env, []string{"UCX_TLS=rc,sm"}},
		{first.Labels, "rail=1,site=north"},
		{first.RunName(1) + " " + first.RunName(3), "pingpong-1 pingpong-1.3"},
		{first.Launcher, r.Launch.Launcher},
		{second.Name, "pingpong-other_one"},
		{second.Launcher, Launcher{With: WithMpirun, Mpirun: []string{"mpiexec"}, Srun: []string{"srun"}}},
		{r.Models, []string{"hockney", "plogp"}},
		{r.Fit.MaxError, 1.0},
		{r.Topology, "/site/t.conf"},
		{r.Emit[0].Options.Digits, 3},
		{r.Emit[1].Options.Distribution, true},
		{r.Emit[1].Options.LinkLatency, 2e-6},
		{r.Emit[1].Where, []string{"rail=1"}},
	} {
		if !reflect.DeepEqual(c[0], c[1]) {
			t.Errorf("%#v, not %#v", c[0], c[1])
		}
	}
}

func TestARecipeSavedOnWindows(t *testing.T) {
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	source, err := encoder.String("cluster = 'zürich'\r\n[keep]\r\nsamples_days = 9\r\n")
	if err != nil {
		t.Fatal(err)
	}
	if r := mustParse(t, source); r.Cluster != "zürich" || r.SamplesDays != 9 {
		t.Errorf("%+v", r)
	}
}

func TestACollectorsFaultIsPlacedAtItsFlag(t *testing.T) {
	r := mustParse(t, "[[collect]]\ncollector = 'plogp'\nflags = [\n'--good', '1',\n'--bad', '2',\n'--good', '3']")
	err := r.CheckCollectors(func(_ string, flags []string) error {
		if len(flags)%2 == 1 || slices.Contains(flags, "--bad") {
			return errors.New("no")
		}
		return nil
	})
	if !errors.Is(err, ErrBad) || err.Error() != "/site/r.toml:5: no" {
		t.Error(err)
	}
}

func FuzzRecipe(f *testing.F) {
	f.Add("[launch]\nhosts = 'n[1-4]'\ntime_limit = '2m'\n[[collect]]\ncollector = 'plogp'\nlabels = {a = 1}\n" +
		"launches = 2\n[collect.env]\nA = 'b'\n[[import]]\nfiles = ['x']\n[clean]\nsteps = ['sizes:1:2', 'mad:3']\n" +
		"[[emit]]\noutput = 'c'\nfile = 'm.c'")
	f.Fuzz(func(t *testing.T, content string) {
		r, err := parse("r.toml", []byte(content))
		if err != nil && !strings.Contains(err.Error(), "r.toml") || err == nil && !filepath.IsAbs(r.Data) {
			t.Fatal(r, err)
		}
	})
}
