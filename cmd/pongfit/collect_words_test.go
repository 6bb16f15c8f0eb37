package main

import (
	"strings"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
)

func TestCollectorsHelpSaysWhatTheirFlagsTake(t *testing.T) {
	help := strings.Join(strings.Fields(pongfit(t, "collect", "congestion", "--help").Stdout), " ")
	wantInOrder(t, help, "--sizes SIZE", "--topology FILE", "ibnetdiscover")
}

func TestALimitWithoutAUnitIsWarnedOfOnce(t *testing.T) {
	forEachFamily(t, func(t *testing.T, f testkit.Family) {
		collect := func(limit string) string {
			args := f.Local(2, self(t), "collect", "pingpong", "--sizes", "8", "--time-limit", limit, "-o", "run")
			return testkit.Exec(t.TempDir(), args...).Stderr
		}
		if got := collect("20"); strings.Count(got, "--time-limit 20 is in seconds") != 1 {
			t.Errorf("a bare number: %s", got)
		}
		if got := collect("1ns"); strings.Contains(got, "in seconds") || !strings.Contains(got, "longer --time-limit") {
			t.Errorf("too short a limit: %s", got)
		}
	})
}
