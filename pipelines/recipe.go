package pipelines

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/text"
)

// Recipe is one cluster's nightly work, as a TOML file gives it.
type Recipe struct{ recipe *recipe }

type recipe struct {
	path, dir string
	text      string
	settings
	job Job // the options of the stages
}

type settings struct {
	Cluster string `toml:"cluster"`
	Data    string `toml:"data"`
	Launch  struct {
		With         string            `toml:"with"`
		Mpirun       []string          `toml:"mpirun"`
		Srun         []string          `toml:"srun"`
		Sbatch       []string          `toml:"sbatch"`
		Hosts        string            `toml:"hosts"`
		RanksPerNode int               `toml:"ranks_per_node"`
		Ranks        int               `toml:"ranks"`
		TimeLimit    duration          `toml:"time_limit"`
		StallLimit   duration          `toml:"stall_limit"`
		QueueLimit   duration          `toml:"queue_limit"`
		Env          map[string]string `toml:"env"`
	} `toml:"launch"`
	Collect []collection `toml:"collect"`
	Import  []intake     `toml:"import"`
	Clean   struct {
		Steps []string `toml:"steps"`
		Rule  string   `toml:"rule"`
	} `toml:"clean"`
	Fit struct {
		Models     []string `toml:"models"`
		MaxError   float64  `toml:"max_error"`
		MinPoints  int      `toml:"min_points"`
		Confidence float64  `toml:"confidence"`
		Topology   string   `toml:"topology"`
	} `toml:"fit"`
	Check struct {
		Nights      int     `toml:"nights"`
		MinSlowdown float64 `toml:"min_slowdown"`
		MinTail     float64 `toml:"min_tail"`
		Expect      string  `toml:"expect"`
	} `toml:"check"`
	Emit []emitting `toml:"emit"`
	Keep struct {
		SamplesDays int `toml:"samples_days"`
	} `toml:"keep"`
}

type collection struct {
	Collector string   `toml:"collector"`
	Name      string   `toml:"name"`
	Flags     []string `toml:"flags"`
}

type intake struct {
	Files       []string `toml:"files"`
	Name        string   `toml:"name"`
	Format      string   `toml:"format"`
	Hosts       []string `toml:"hosts"`
	HostPattern string   `toml:"host_pattern"`
	Columns     []string `toml:"columns"`
	SizeUnit    string   `toml:"size_unit"`
	TimeUnit    string   `toml:"time_unit"`
	Decimal     string   `toml:"decimal"`
	RoundTrip   bool     `toml:"round_trip"`
}

type emitting struct {
	Output        string  `toml:"output"`
	File          string  `toml:"file"`
	Model         string  `toml:"model"`
	Pair          string  `toml:"pair"`
	PerPair       bool    `toml:"per_pair"`
	Binary        bool    `toml:"binary"`
	Distribution  bool    `toml:"distribution"`
	Op            string  `toml:"op"`
	Links         int     `toml:"links"`
	LinkLatency   float64 `toml:"link_latency"`
	LinkBandwidth float64 `toml:"link_bandwidth"`
}

type duration struct{ time.Duration }

func (d *duration) UnmarshalText(text []byte) (err error) {
	if d.Duration, err = time.ParseDuration(string(text)); err != nil || d.Duration <= 0 {
		return fmt.Errorf(`%q is no duration; write one such as "90s" or "1h30m"`, text)
	}
	return nil
}

// ErrRecipe is in every error about a recipe's text, or about how it was asked to be run.
var ErrRecipe = errors.New("bad recipe")

type recipeError struct{ error }

func (recipeError) Is(target error) bool { return target == ErrRecipe }

// ReadRecipe reads and checks a recipe. Paths in it are relative to its folder.
func ReadRecipe(path string) (*Recipe, error) {
	data, err := store.ReadSmall(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no recipe %s; name one, or write one with pongfit init", path)
	}
	var r *recipe
	if err == nil {
		r, err = parseRecipe(path, data)
	}
	if err != nil {
		return nil, recipeError{err}
	}
	return &Recipe{r}, nil
}

func parseRecipe(path string, data []byte) (_ *recipe, err error) {
	if len(data) > 1<<20 {
		return nil, fmt.Errorf("%s is larger than 1 MiB; check that it is the recipe", path)
	}
	r, lines := &recipe{path: path}, text.NewScanner(path, bytes.NewReader(data))
	var all strings.Builder
	for lines.Scan() {
		all.WriteString(lines.Text() + "\n")
	}
	r.text = all.String()
	if r.dir, err = filepath.Abs(filepath.Dir(path)); cmp.Or(err, lines.Err()) != nil {
		return nil, cmp.Or(err, lines.Err())
	}
	err = toml.NewDecoder(strings.NewReader(r.text)).DisallowUnknownFields().Decode(&r.settings)
	if unknown, is := errors.AsType[*toml.StrictMissingError](err); is {
		line, _ := unknown.Errors[0].Position()
		key := unknown.Errors[0].Key()
		return nil, fmt.Errorf("%s:%d: there is no key %q; the nearest is %q", path, line, strings.Join(key, "."), nearestKey(key))
	} else if fault, is := errors.AsType[*toml.DecodeError](err); is {
		line, _ := fault.Position()
		why := wrongType.ReplaceAllString(strings.TrimPrefix(fault.Error(), "toml: "), "this key takes no $1; pongfit init writes a recipe with every key")
		return nil, fmt.Errorf("%s:%d: %s", path, line, why)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, r.check()
}

var wrongType = regexp.MustCompile(`cannot (?:decode|store) (?:a )?(?:TOML )?([\w ]+?) in(?:to)? .*`)

// nearestKey prefers a key of the same table, and then one of the same name in another.
func nearestKey(key []string) (nearest string) {
	least := math.MaxInt
	var walk func(t reflect.Type, path []string)
	walk = func(t reflect.Type, path []string) {
		if t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		for i := 0; t.Kind() == reflect.Struct && t != reflect.TypeFor[duration]() && i < t.NumField(); i++ {
			name := t.Field(i).Tag.Get("toml")
			distance := 2 * levenshtein.ComputeDistance(name, text.Excerpt(key[len(key)-1]))
			if !slices.Equal(path, key[:len(key)-1]) {
				distance += 5
			}
			own := append(slices.Clone(path), name)
			if distance < least {
				least, nearest = distance, strings.Join(own, ".")
			}
			walk(t.Field(i).Type, own)
		}
	}
	walk(reflect.TypeFor[settings](), nil)
	return nearest
}

// fault is an error about the line that has a word: a value, or else a key.
func (r *recipe) fault(word, format string, args ...any) error {
	place, line := r.path, 0
	for text := range strings.Lines(r.text) {
		if line++; strings.Contains(text, word) && !strings.HasPrefix(strings.TrimSpace(text), "#") {
			place += ":" + strconv.Itoa(line)
			break
		}
	}
	return recipeError{fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))}
}

func (r *recipe) resolve(path string) string {
	if filepath.IsAbs(path) || path == "" {
		return path
	}
	return filepath.Join(r.dir, path)
}

// CheckCollectors calls check with each collector's name and flags, and places its error in the recipe.
func (r *Recipe) CheckCollectors(check func(collector string, flags []string) error) error {
	for _, c := range r.recipe.Collect {
		if err := check(c.Collector, c.Flags); err != nil {
			word := strconv.Quote(c.Collector)
			for _, flag := range c.Flags {
				if name, _, _ := strings.Cut(flag, "="); strings.HasPrefix(flag, "-") && strings.Contains(err.Error(), name) {
					word = flag
				}
			}
			return r.recipe.fault(word, "%w", err)
		}
	}
	return nil
}
