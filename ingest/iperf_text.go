package ingest

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/units"
)

// iperf3 prints a line for each stream and interval, and then each stream's totals as its sender and its receiver
// saw them. Bits are counted in powers of 1000, and bytes in powers of 1024 (unit_snprintf).
// Only the far host's name is printed, so both hosts go by their addresses, which agree from test to test.

var (
	iperfConnection = regexp.MustCompile(`\[ *\d+\] local (\S+) port (\d+) connected (to|with) (\S+) port (\d+)`)
	iperfLine       = regexp.MustCompile(`\[ *(\d+|SUM)\](?:\[([TR])X-([CS])\])? +([\d.,]+) *- *([\d.,]+) +sec +` +
		`[\d.,]+ [KMGT]?Bytes +([\d.,]+) ([KMGT]?)(bits|Bytes)/sec(.*)`)
	iperfSettings = regexp.MustCompile(`Starting Test: protocol: (\w+), \d+ streams, (\d+) byte blocks`)
	iperfLimit    = regexp.MustCompile(`\s(-b|--bitrate|--bandwidth|--fq-rate)[ =]?[1-9]`)
)

const iperfPort = "5201"

func scanForIperf(r *reader, line string) {
	switch {
	case strings.IndexByte(line, ' ') < 0:
	case strings.Contains(line, "iperf") && commandFlag(line, "-c", "--client") != "":
		r.hints["iperf3 command"] = line
	case strings.HasSuffix(line, " is sending"):
		r.hints["iperf3 side"] = "reverse"
	case strings.HasSuffix(line, "Server output:"):
		r.hints["iperf3 echo"] = "yes"
	case !strings.Contains(line, ", port "):
	case strings.Contains(line, "Connecting to host"):
		r.hints["iperf3 side"] = "client"
		delete(r.hints, "iperf3 echo")
	case strings.Contains(line, "Accepted connection from"):
		r.hints["iperf3 side"] = "server"
	}
}

func startsIperf(line string) bool {
	if strings.IndexByte(line, '[') < 0 {
		return false
	}
	return strings.Contains(line, "s/sec") && iperfLine.MatchString(joinWords(line)) ||
		strings.Contains(line, "local") && iperfConnection.MatchString(joinWords(line))
}

// iperfStream is what was printed of one stream, or of the sum of one direction's. Rates are in bytes a second.
type iperfStream struct {
	id             string
	role           string             // with --bidir: T or R, as it transmits or receives, on C or S
	totals         map[string]float64 // by "sender" and "receiver"
	bytes, seconds float64            // of the intervals
}

// rate returns the best figure that there is. A side that cannot know the other's total prints 0 for it.
func (s *iperfStream) rate() float64 {
	if len(s.totals) == 0 {
		return s.bytes / s.seconds
	}
	return cmp.Or(s.totals["receiver"], s.totals["sender"])
}

// iperfText is a test that is being read.
type iperfText struct {
	iperfTest
	local, remote string
	side          string // client, reverse (a client that receives) or server
	lines         []*iperfStream
}

// maxIperfStreams is twice iperf3's own limit, for both ways, and their sums.
const maxIperfStreams = 2*128 + 2

func readIperf(r *reader) error {
	start, isEcho := r.Line(), r.takeHint("iperf3 echo") != ""
	t := iperfText{side: r.takeHint("iperf3 side"), iperfTest: iperfTest{protocol: "tcp"}}
	t.noteCommand(r.takeHint("iperf3 command"))
	for line, ok := r.line(), true; ok; line, ok = r.next() {
		if !t.take(r, joinWords(line)) {
			r.Unscan()
			break
		}
	}
	switch {
	case isEcho: // --get-server-output shows the same test again
	case t.side == "iperf2":
		r.skipAt(start, "this is iperf 2, which does not mark its totals; pongfit reads iperf3")
	case len(t.lines) == 0:
		r.skipAt(start, "the test has no rates; it stopped before its first interval")
	default:
		if slices.ContainsFunc(t.lines, func(s *iperfStream) bool { return len(s.totals) == 0 && s.id != "SUM" }) {
			r.skipAt(start, "the test lacks its totals; the mean of its intervals is kept")
		}
		t.sumStreams()
		t.add(r)
	}
	return nil
}

func (t *iperfText) noteCommand(command string) {
	t.blockSize, _ = units.ParseSize(commandFlag(command, "-l", "--length")) // 0 is unknown
	t.paced = iperfLimit.MatchString(command)
	words := strings.Fields(command)
	if t.side == "" && (slices.Contains(words, "-R") || slices.Contains(words, "--reverse")) {
		t.side = "reverse"
	}
}

// take reads a line, and reports false if it comes after this test.
func (t *iperfText) take(r *reader, line string) bool {
	if m := iperfLine.FindStringSubmatch(line); m != nil {
		return t.takeRate(m)
	}
	if m := iperfConnection.FindStringSubmatch(line); m != nil {
		if len(t.lines) > 0 {
			return false
		}
		t.local, t.remote = strings.TrimPrefix(m[1], "::ffff:"), strings.TrimPrefix(m[4], "::ffff:")
		if m[3] == "with" {
			t.side = "iperf2"
		} else if t.side == "" && m[2] == iperfPort {
			t.side = "server"
		}
		return true
	}
	if m := iperfSettings.FindStringSubmatch(line); m != nil && len(t.lines) == 0 {
		t.protocol = snake(m[1])
		t.blockSize, _ = parseCount(m[2]) // 0 is unknown
		return true
	}
	if strings.Contains(line, "Datagrams") {
		t.protocol = "udp"
	}
	if strings.Contains(line, "iperf Done") || strings.Contains(line, "Connecting to host") || r.namesNextTable(line) {
		return false
	}
	r.scanNonTableLine(line)
	return true
}

// takeRate reads the parts of an iperfLine, and reports false if they are another test's.
func (t *iperfText) takeRate(m []string) bool {
	id, role, rest := m[1], m[2]+m[3], m[9]
	from, _ := units.ParseFloat(m[4]) // a damaged number is 0, which is reported where it matters
	to, _ := units.ParseFloat(m[5])
	rate, _ := units.ParseFloat(m[6])
	power := float64(slices.Index([]string{"", "K", "M", "G", "T"}, m[7]))
	if m[8] == "bits" {
		rate *= math.Pow(1000, power) / 8
	} else {
		rate *= math.Pow(1024, power)
	}
	if strings.Contains(rest, "(omitted)") {
		return true
	}
	if strings.Contains(rest, " ms ") {
		t.protocol = "udp"
	}

	at := slices.IndexFunc(t.lines, func(s *iperfStream) bool { return s.id == id && s.role == role })
	if at < 0 {
		if len(t.lines) == maxIperfStreams {
			return false
		}
		at = len(t.lines)
		t.lines = append(t.lines, &iperfStream{id: id, role: role, totals: map[string]float64{}})
	}
	stream := t.lines[at]
	end := ""
	switch {
	case strings.Contains(rest, "sender"):
		end = "sender"
	case strings.Contains(rest, "receiver"):
		end = "receiver"
	case from == 0 && stream.seconds > 0 && t.protocol == "udp": // older versions print one total for UDP, unmarked
		end = "sender"
	}
	_, isRepeated := stream.totals[end]
	switch {
	case isRepeated, end == "" && (len(stream.totals) > 0 || from == 0 && stream.seconds > 0 && t.side != "iperf2"):
		return false
	case end != "":
		stream.totals[end] = rate
	default:
		stream.bytes += rate * (to - from)
		stream.seconds += to - from
	}
	return true
}

// goesToServer tells a stream's direction. A server is not told of -R in so many words, but receives nothing then.
func (t *iperfText) goesToServer(s *iperfStream) bool {
	switch {
	case s.role != "":
		return s.role == "TC" || s.role == "RS"
	case t.side == "server":
		return s.totals["receiver"] > 0 || s.totals["sender"] == 0
	}
	return t.side != "reverse"
}

// sumStreams fills in the test's hosts and rates.
func (t *iperfText) sumStreams() {
	t.client, t.server = t.local, t.remote
	if t.side == "server" {
		t.client, t.server = t.remote, t.local
	}
	t.bothWays = slices.ContainsFunc(t.lines, func(s *iperfStream) bool { return s.role != "" })
	t.toServer, t.toClient = t.total(true), t.total(false)
}

// total counts the streams of one direction and returns their rate, or NaN if there are none.
func (t *iperfText) total(toServer bool) float64 {
	var printed *iperfStream
	streams, sum, hasTotals := 0, 0.0, false
	for _, s := range t.lines {
		switch {
		case t.goesToServer(s) != toServer:
		case s.id == "SUM":
			printed = s
		default:
			streams++
			sum += s.rate()
			hasTotals = hasTotals || len(s.totals) > 0
		}
	}
	t.streams = max(t.streams, streams)
	switch {
	case printed != nil && streams == 0:
		t.streams = severalStreams
		return printed.rate()
	case printed != nil && (len(printed.totals) > 0 || !hasTotals): // rounded once, and so better than our sum
		return printed.rate()
	case streams == 0:
		return math.NaN()
	}
	return sum
}
