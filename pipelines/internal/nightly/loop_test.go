package nightly

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/pipelines/internal/notice"
)

var errNoData = errors.New("no data")

// chain is three stages. The first writes its option, the second copies that, and the third stands alone.
type chain struct {
	results string
	option  string
	faults  map[string]error // what a stage returns in place of working
	made    []string
	notices []string
}

func (c *chain) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(c.results, name))
	return string(content)
}

func (c *chain) stage(name string, content func() string) stage {
	write := func() error {
		c.made = append(c.made, name)
		if c.faults[name] != nil {
			return c.faults[name]
		}
		return os.WriteFile(filepath.Join(c.results, name), []byte(content()), 0o644)
	}
	from := func() []any { return []any{content()} }
	return stage{name: name, outputs: []string{name}, from: from, make: write, nothingToMake: errNoData}
}

// run runs a new loop, and says what it announced, what it made, and how it ended.
func (c *chain) run(ctx context.Context, isDryRun bool) string {
	first := c.stage("first", func() string { return c.option })
	first.feedsOthers = true
	second := c.stage("second", func() string { return c.read("first") })
	second.needs, second.isOptional = "first", true
	third := c.stage("third", func() string { return "alone" })

	var told []string
	tell := func(step string) { told = append(told, strings.TrimPrefix(step, "night: ")) }
	log := notice.Log{OnNotice: func(level notice.Level, text string) {
		c.notices = append(c.notices, fmt.Sprint(level, " ", text))
	}}
	c.made, c.notices = nil, nil
	err := newLoop("night", c.results, announcer{ctx, isDryRun, tell}, log).run([]stage{first, second, third})
	return fmt.Sprintf("told %v, made %v, %v", told, c.made, err)
}

func (c *chain) expect(t *testing.T, isDryRun bool, want string) {
	t.Helper()
	got := c.run(t.Context(), isDryRun)
	if got != want {
		t.Errorf("%s; want %s", got, want)
	}
}

const (
	allMade  = "told [first second third], made [first second third], <nil>"
	noneMade = "told [], made [], <nil>"
)

func newChain(t *testing.T) *chain {
	return &chain{results: filepath.Join(t.TempDir(), "results"), option: "1"}
}

func TestOnlyWhatIsOutOfDateIsMade(t *testing.T) {
	c := newChain(t)
	c.expect(t, false, allMade)
	c.expect(t, false, noneMade)
	c.option = "2"
	c.expect(t, false, "told [first second], made [first second], <nil>")
	for file, want := range map[string]string{"second": "told [second], made [second], <nil>", stampsName: allMade} {
		if err := os.WriteFile(filepath.Join(c.results, file), []byte("damaged"), 0o644); err != nil {
			t.Fatal(err)
		}
		c.expect(t, false, want)
	}
}

func TestADryRunTellsAndChangesNothing(t *testing.T) {
	c := newChain(t)
	c.expect(t, true, "told [first second third], made [], <nil>")
	_, err := os.Stat(c.results)
	if err == nil {
		t.Error("a dry run made the folder")
	}
	c.expect(t, false, allMade)
	c.expect(t, true, noneMade)
	c.option = "2"
	c.expect(t, true, "told [first second third], made [], <nil>") // it cannot know what the first would change
	if c.read("first") != "1" {
		t.Error("a dry run changed a result")
	}
}

func TestAFailureStopsTheNightUnlessItsStageIsOptional(t *testing.T) {
	c := newChain(t)
	c.faults = map[string]error{"first": errors.New("disk full")}
	c.expect(t, false, "told [first], made [first], disk full")
	c.faults = map[string]error{"second": errors.New("disk full")}
	c.expect(t, false, allMade)
	if want := fmt.Sprint(notice.Partial, " night: second failed: disk full"); fmt.Sprint(c.notices) != "["+want+"]" {
		t.Error(c.notices)
	}
	c.faults = nil
	c.expect(t, false, "told [second], made [second], <nil>")
}

func TestNothingToMakeRemovesTheOldOutputAndIsRemembered(t *testing.T) {
	c := newChain(t)
	c.expect(t, false, allMade)
	c.option, c.faults = "2", map[string]error{"first": fmt.Errorf("tonight has %w", errNoData)}
	c.expect(t, false, "told [first], made [first], <nil>")
	if c.read("first") != "" {
		t.Error("the old output stays")
	}
	c.expect(t, false, noneMade)
}

func TestNothingIsMadeOnceToldToStop(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	got := newChain(t).run(ctx, false)
	if got != "told [], made [], context canceled" {
		t.Error(got)
	}
}
