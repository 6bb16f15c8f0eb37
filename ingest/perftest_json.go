package ingest

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// perftest's --out_json writes one size's result. Until 2024 nothing in it was quoted, so it is read as
// "name: value" and not as JSON. It does not say the unit of BW_average; MsgRate tells it.

var perftestField = regexp.MustCompile(`(\w+)"?\s*:\s*"?([\w.+-]+)"?\s*([,}]|$)`)

func startsPerftestJSON(line string) bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(line, `{[" `), "test_info")
	return found && strings.HasPrefix(strings.TrimLeft(rest, `" `), ":")
}

func readPerftestJSON(r *reader) error {
	fields := map[string]string{}
	for line, ok := r.line(), true; ok; line, ok = r.next() {
		for _, m := range perftestField.FindAllStringSubmatch(line, -1) {
			if m[1] == "test" && fields["test"] != "" {
				return r.Errorf("several of perftest's results are on one line; write each on a line of its own")
			}
			fields[m[1]] = m[2]
		}
		if fields["MsgSize"] != "" && strings.Contains(line[max(strings.Index(line, "MsgSize"), 0):], "}") {
			return addPerftestResult(r, fields)
		}
	}
	r.skip("perftest's result is cut off, or has no MsgSize; run it without --output")
	return nil
}

func addPerftestResult(r *reader, fields map[string]string) error {
	isRate := fields["MsgRate"] != ""
	run := perftestRunOf(fields["test"], isRate)
	run.connection, run.queuePairs = fields["Connection_type"], fields["Number_of_qps"]
	run.postList, run.dualPort = fields["Post_List"], fields["Dual_port"]
	if fields["cuda_device"] != "" || fields["Use_ROCm_memory"] == "ON" {
		run.buffers = "gpu"
	}
	notePerftestDevice(r, fields["Device"])

	size, isSize := parseCount(fields["MsgSize"])
	n, _ := parseCount(fields["n_iterations"]) // 0 is unknown
	value, isNumber := units.ParseFloat(cmp.Or(fields["MsgRate"], fields["t_typical"], fields["t_avg"]))
	if !isSize || !isNumber {
		r.skip("perftest's result needs a MsgSize, and one of MsgRate, t_typical and t_avg")
		return nil
	}
	if isRate {
		key, directions := run.beginRate(r)
		r.addRate(&key, size, perftestJSONRate(value*1e6*float64(size), fields["BW_average"])/directions, n)
		return nil
	}
	key, perSecond, err := run.beginLatency(r)
	if err != nil {
		return err
	}
	stat := table.Median
	if fields["t_typical"] == "" {
		stat = table.Mean
	}
	r.add(&key, table.Some(size), value/perSecond, stat, n)
	return nil
}

// perftestJSONRate returns BW_average in bytes a second, in the unit that agrees with the message rate.
// Large messages leave MsgRate few digits, and small ones BW_average.
func perftestJSONRate(fromMessages float64, average string) float64 {
	value, _ := units.ParseFloat(average) // 0 agrees with nothing
	for _, unit := range []float64{mebibyte, 1e9 / 8} {
		if ratio := value * unit / fromMessages; value >= 1 && ratio > 0.5 && ratio < 2 {
			return value * unit
		}
	}
	return fromMessages
}
