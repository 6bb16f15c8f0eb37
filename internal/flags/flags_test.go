package flags

import (
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

type settings struct {
	count         int
	seconds, part float64
	limit         time.Duration
	sizes         []int64
	words         []string
	isOn          bool
}

func (s *settings) define() *pflag.FlagSet {
	f := NewSet()
	Count(f, &s.count, "min-points", "")
	Seconds(f, &s.seconds, "latency", "")
	Confidence(f, &s.part, "")
	Duration(f, &s.limit, "limit", "")
	Sizes(f, &s.sizes, "")
	Words(f, &s.words, "hosts", "")
	Switch(f, &s.isOn, "on", "")
	return f
}

func TestValuesAreSpelledInBaseUnitsAndReadBack(t *testing.T) {
	const (
		typed   = "--on --limit 90 --latency 2ms --min-points 3 --sizes 1:4,1KiB --hosts a,b --confidence 0.9"
		spelled = "--min-points 3 --latency 0.002 --confidence 0.9 --limit 1m30s --sizes 1,2,4,1024 --hosts a,b --on"
	)
	for given, want := range map[string]string{"": "", typed: spelled, spelled: spelled} {
		f := new(settings).define()
		err := f.Parse(strings.Fields(given))
		if got := CommandLine(f); err != nil || got != want {
			t.Errorf("%q is spelled %q: %v", given, got, err)
		}
	}
}

func TestBadValuesAreRefused(t *testing.T) {
	for name, values := range map[string][]string{
		"min-points": {"0", "-1", "1.5", ""},
		"latency":    {"0", "2 parsecs", "NaN", "Inf", "1e999"},
		"confidence": {"95", "1", "NaN"},
		"limit":      {"soon", "-1s", "0"},
	} {
		for _, value := range values {
			err := new(settings).define().Set(name, value)
			if err == nil {
				t.Errorf("--%s takes %q", name, value)
			}
		}
	}
}

func TestKeys(t *testing.T) {
	f := new(settings).define()
	SetKeys(f, "latency", "delay", "lag")
	SetKeys(f, "limit")
	if got := strings.Join(AllKeys(f), " "); got != "min_points delay lag confidence sizes hosts on" {
		t.Error(got)
	}
}
