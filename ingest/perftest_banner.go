package ingest

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/table"
)

// perftest's latency programs all print the same columns, and so do its bandwidth programs. Only the banner, the
// command or the file's name says whether times are half round trips or whole ones, and whether a rate is both ways'.

var (
	perftestTitle = regexp.MustCompile(
		`(?i)(?:\b|RDMA_)(write|send|read|atomic)(?:[\s_]+[a-z]+){0,6}?[\s_]+(Latency|BW)[\s_]+(?:[a-z]+[\s_]+)?Test`)
	perftestProgram    = regexp.MustCompile(`(?:^|[^a-z])ib[-_](write|send|read|atomic)[-_](lat|bw)(?:$|[^a-z])`)
	perftestBothWays   = regexp.MustCompile(`Bidirectional|ib_\w+_bw\b.*\s(-[aFR]*b[aFR]*|--bidirectional)(\s|$)`)
	perftestSetting    = regexp.MustCompile(`(Number of qps|Connection type|Dual-port|Post List|Device)\s*:\s*(\w+)`)
	perftestGPUBuffers = regexp.MustCompile(`allocated GPU buffer|-use_(cuda|rocm)|Use ROCm memory\s*:\s*ON`)
)

func scanForPerftest(r *reader, line string) {
	switch {
	case strings.Contains(line, "Test") && perftestTitle.MatchString(line):
		r.hints["perftest"] = line
	case strings.Contains(line, "ib_") && perftestProgram.MatchString(line):
		r.hints["perftest"] = line
		if perftestGPUBuffers.MatchString(line) {
			r.hints["perftest buffers"] = "gpu"
		}
	case strings.IndexByte(line, ' ') < 0:
	case (strings.Contains(line, "GPU") || strings.Contains(line, "ROCm")) && perftestGPUBuffers.MatchString(line):
		r.hints["perftest buffers"] = "gpu"
	case strings.HasPrefix(line, "Local results"), strings.HasPrefix(line, "Remote results"):
		r.hints["perftest part"] = line
	case r.hints["perftest"] != "" && strings.IndexByte(line, ':') > 0 && !strings.Contains(line, "Recv Post"):
		for _, m := range perftestSetting.FindAllStringSubmatch(line, -1) {
			r.hints["perftest "+m[1]] = m[2]
		}
	}
}

// perftestRun is what a banner says of a run.
type perftestRun struct {
	verb     string // write, send, read or atomic; empty if nothing says
	bothWays bool

	connection, queuePairs, postList, dualPort, buffers string
}

// perftestRunOf reads a title, a command or a file's name, if it is of the right kind of table.
func perftestRunOf(title string, isRate bool) perftestRun {
	m := perftestTitle.FindStringSubmatch(title)
	if m == nil {
		m = perftestProgram.FindStringSubmatch(title)
	}
	if m == nil || strings.EqualFold(m[2], "bw") != isRate {
		return perftestRun{}
	}
	return perftestRun{verb: strings.ToLower(m[1]), bothWays: perftestBothWays.MatchString(title)}
}

// takePerftestRun gathers what was said before the table that starts here.
func takePerftestRun(r *reader, isRate bool) perftestRun {
	run := perftestRunOf(r.takeHint("perftest"), isRate)
	if run.verb == "" && r.hints["perftest devices"] == "" {
		run = perftestRunOf(filepath.Base(r.name), isRate)
	}
	run.connection = r.takeHint("perftest Connection type")
	run.queuePairs = r.takeHint("perftest Number of qps")
	run.postList = r.takeHint("perftest Post List")
	run.dualPort = r.takeHint("perftest Dual-port")
	run.buffers = r.takeHint("perftest buffers")
	notePerftestDevice(r, r.takeHint("perftest Device"))
	return run
}

// notePerftestDevice warns of a file with several devices. They may be rails, or one rail that hosts name differently.
func notePerftestDevice(r *reader, device string) {
	first := r.hints["perftest devices"]
	switch {
	case device == "" || device == first || r.LabelPattern != nil || r.hints["perftest warned"] != "":
	case first == "":
		r.hints["perftest devices"] = device
	default:
		r.hints["perftest warned"] = "yes"
		r.warn(`%s:%d: this table is of the device %s, and an earlier one of %s; if they are rails, keep them apart `+
			`with --label-pattern 'Device +: (?P<device>\w+)'`, r.name, r.Line(), device, first)
	}
}

// settings words those that are not perftest's defaults.
func (p *perftestRun) settings() string {
	var words []string
	if p.connection != "" && p.connection != "RC" {
		words = append(words, strings.ToLower(p.connection))
	}
	if p.queuePairs != "" && p.queuePairs != "1" {
		words = append(words, "qps="+p.queuePairs)
	}
	if p.postList != "" {
		words = append(words, "post_list="+p.postList)
	}
	if p.dualPort == "ON" {
		words = append(words, "dual_port")
	}
	return joinWords(append(words, p.buffers)...)
}

func (p *perftestRun) name() string { return strings.TrimSuffix("rdma_"+p.verb, "_") }

// beginLatency returns the key of a latency table, and what its figures are divided by to give seconds.
func (p *perftestRun) beginLatency(r *reader) (key table.Key, perSecond float64, err error) {
	switch {
	case p.verb == "" && r.RoundTrip:
		p.verb = "read"
	case p.verb == "" && r.Format == "":
		return key, 0, r.Errorf("no banner says which of perftest's programs this is; " +
			"give --round-trip for ib_read_lat or ib_atomic_lat, or --format perftest for ib_write_lat or ib_send_lat")
	}
	if p.verb == "read" || p.verb == "atomic" {
		r.rule("perftest " + p.verb + ": whole round trips in µs that the far side takes no part in, halved")
		return r.begin(p.name(), table.MetricHalfRTT, p.settings(), true), 2e6, nil
	}
	r.rule("perftest " + p.verb + ": half round trips in µs, taken as they are")
	return r.begin(table.OpPingPong, table.MetricHalfRTT, joinWords(p.name(), p.settings()), true), 1e6, nil
}

// beginRate returns the key of a bandwidth table, and how many directions its rates add up.
func (p *perftestRun) beginRate(r *reader) (key table.Key, directions float64) {
	op, directions := ops.Stream, 1.0
	if p.bothWays {
		op, directions = ops.BidirectionalStream, 2
	}
	if p.verb == "" && r.Format == "" && r.hints["perftest bare"] == "" {
		r.hints["perftest bare"] = "yes"
		r.warn("%s:%d: no banner says which of perftest's programs this is, so the rate is taken as one direction's; "+
			"--format perftest confirms that", r.name, r.Line())
	}
	r.rule("perftest " + op + ": the average rate of all queue pairs, where MB is 2²⁰ B and Gb 10⁹ bits, " +
		"stored as the time per message in one direction")
	return r.begin(op, table.MetricGap, joinWords(p.name(), p.settings()), true), directions
}
