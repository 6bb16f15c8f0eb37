package ops

import (
	"testing"

	"github.com/pongfit/pongfit/table"
)

func TestRatesAreToldFromTimes(t *testing.T) {
	for timed, want := range map[[2]string]bool{
		{"stream", "gap"}: true, {"bidirectional_put_stream", "gap"}: true, {"uniband", "gap"}: true,
		{"stream", "rank_time"}: true, {"plogp", "gap"}: false, {"prtt", "gap"}: false,
		{"pingpong", "half_rtt"}: false, {"allreduce", "span"}: false,
	} {
		if got := IsRate(&table.Key{Op: timed[0], Metric: timed[1]}); got != want {
			t.Errorf("%v: IsRate is %v", timed, got)
		}
	}
}

func TestCoinedNamesKeepTheirDirection(t *testing.T) {
	if !Of("put_stream").Directed || Of("bidirectional_put_stream").Directed {
		t.Error("only a stream in one direction is directed")
	}
}
