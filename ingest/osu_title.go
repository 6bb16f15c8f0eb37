package ingest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/table"
)

// OSU's benchmarks print tables of one shape, and only the title, or the program's name, tells them apart.

var (
	osuTitle   = regexp.MustCompile(`(?i)^#* ?OSU (.*?)(?: Test\b| v\d| \(Version|$)`)
	osuVersion = regexp.MustCompile(` v\d| \(Version`)
	osuDevice  = regexp.MustCompile(`(?i)-(cuda|rocm|openacc|sycl|hip|managed)\b`)
	osuBuffers = regexp.MustCompile(`Send Buffer on .*\((\w+)\) and Receive Buffer on .*\((\w+)\)`)
	osuPairs   = regexp.MustCompile(`pairs: (\d+)`)
	osuProgram = regexp.MustCompile(`\bosu_(\w+)`)
)

func startsOSU(line string) bool {
	title := strings.TrimLeft(line, "# \t")
	if !strings.HasPrefix(title, "OSU") {
		return false
	}
	isWhole := strings.Contains(title, "Test") && osuVersion.MatchString(title)
	return isWhole || line[0] == '#' && containsAnyOf(title, "Test", "MPI") && !containsAnyOf(title, "esult", "enchmark")
}

// osuTest is what a title, and the lines under it, say of a table.
type osuTest struct {
	op, metric, variant string
	rule                string
	paired, oneSided    bool
	isRate              bool
	flows               int64  // whose bytes its rate adds up; 0 until that is known
	device              string // that the title names, until a line says where the buffers are
}

// titleWords is a title in lower case, from which the words that have been understood are cut.
type titleWords string

func (t *titleWords) cut(word string) bool {
	before, after, found := strings.Cut(string(*t), "_"+word+"_")
	if found {
		*t = titleWords(before + "_" + after)
	}
	return found
}

// osuTestOf returns a test without an op if the title is not that of times or rates by size.
func osuTestOf(title string) osuTest {
	m := osuTitle.FindStringSubmatch(joinWords(title))
	if m == nil {
		return osuTest{}
	}
	t := osuTest{paired: true, metric: table.MetricRankTime}
	if device := osuDevice.FindStringSubmatch(m[1]); device != nil {
		t.device = strings.ToLower(device[1])
	}
	words := titleWords("_" + snake(osuDevice.ReplaceAllString(m[1], "")) + "_")
	words.cut("mpi")
	if words.cut("persistent") {
		t.variant = "persistent"
	}
	if words.cut("one_sided") { // versions before 4, which knew only post, start, complete and wait
		words.cut("mpi")
		t.metric = table.MetricHalfRTT
	}
	bothWays := words.cut("bi_directional") || words.cut("bidirectional")
	nonblocking := words.cut("non_blocking")
	t.isRate = words.cut("bandwidth")
	isTime := words.cut("latency")
	words.cut("personalized_exchange")
	name := strings.Trim(strings.NewReplacer("all_to_all", "alltoall", "broadcast", "bcast").Replace(string(words)), "_")
	if slices.Contains([]string{"nccl", "rccl", "xccl"}, name) { // a pair's test, through that library
		t.variant, name = joinWords(name, t.variant), ""
	}
	t.oneSided = slices.Contains(
		[]string{"put", "get", "accumulate", "get_accumulate", "fetch_and_op", "compare_and_swap"}, name)
	switch {
	case t.isRate:
		t.setRate(name, bothWays)
	case isTime:
		t.setTime(name, nonblocking)
	}
	return t
}

func (t *osuTest) setRate(name string, bothWays bool) {
	t.op, t.metric, t.flows = strings.TrimPrefix(name+"_stream", "_"), table.MetricGap, 1
	t.rule = "a rate in 10⁶ B/s, stored as the time per message of one stream"
	if bothWays {
		t.op, t.flows = "bidirectional_"+t.op, 2
	} else if strings.HasPrefix(name, "multiple") {
		t.op, t.paired, t.flows = ops.MultiStream, false, 0
	}
}

func (t *osuTest) setTime(name string, nonblocking bool) {
	switch {
	case name == "":
		t.op, t.metric = table.OpPingPong, table.MetricHalfRTT
		t.rule = "mean half round trips in µs, taken as they are"
	case strings.HasPrefix(name, "multi"):
		t.op, t.metric, t.paired = name+"_pingpong", table.MetricHalfRTT, name != "multi"
		t.rule = "half round trips in µs, the mean of several at once"
	case t.oneSided:
		t.op = name
		t.rule = "µs, taken as they are: OSU halves them for fence and post-start-complete-wait, and not for flush or lock"
	default:
		t.op, t.metric, t.paired = name, table.MetricRankMean, false
		t.rule = "µs, the ranks' mean and where printed their maximum, taken as they are"
		if nonblocking {
			t.op = "i" + name
		}
	}
}

// describe takes in a comment under the title.
func (t *osuTest) describe(line string) {
	name, value, _ := strings.Cut(strings.TrimLeft(line, "# \t"), ":")
	switch {
	case name == "Synchronization":
		t.variant = joinWords(t.variant, strings.TrimPrefix(snake(value), "mpi_win_"))
		if !t.isRate && containsAnyOf(value, "fence", "post") {
			t.metric = table.MetricHalfRTT
		}
	case name == "Window creation":
		t.variant = joinWords(t.variant, strings.TrimPrefix(snake(value), "mpi_win_"))
	case strings.Contains(line, "Buffer"):
		m := osuBuffers.FindStringSubmatch(joinWords(line))
		if m != nil && t.paired {
			t.device = ""
		}
		if m != nil && m[1]+m[2] != "HH" {
			t.variant = joinWords(t.variant, "buffers="+m[1]+m[2])
		}
	case t.op == ops.MultiStream:
		if m := osuPairs.FindStringSubmatch(joinWords(line)); m != nil {
			t.flows, _ = parseCount(m[1])
		}
	}
}

// osuTitles has what the programs print between "OSU MPI" and "Test", where their names do not say it.
var osuTitles = map[string]string{
	"latency": "Latency", "bw": "Bandwidth", "bibw": "Bi-Directional Bandwidth", "mbw_mr": "Multiple Bandwidth",
	"multi_lat": "Multi Latency", "latency_mt": "Multi-threaded Latency", "latency_mp": "Multi-process Latency",
	"put_latency": "Put Latency", "get_latency": "Get Latency", "acc_latency": "Accumulate Latency",
	"get_acc_latency": "Get_accumulate Latency", "fop_latency": "Fetch_and_op Latency",
	"cas_latency": "Compare_and_swap Latency",
	"put_bw":      "Put Bandwidth", "get_bw": "Get Bandwidth", "put_bibw": "Put Bi-directional Bandwidth",
}

var osuCollective = regexp.MustCompile(
	`^i?(?:(?:all)?gatherv?|(?:all)?reduce|reduce_scatter(?:_block)?|alltoall[vw]?|barrier|bcast|scatterv?)$`)

// osuTestsNamedIn returns the tests of the programs that a line names.
func osuTestsNamedIn(line string) []osuTest {
	var tests []osuTest
	for _, m := range osuProgram.FindAllStringSubmatch(line, -1) {
		title := osuTitles[m[1]]
		if osuCollective.MatchString(m[1]) {
			title = m[1] + " Latency"
		}
		if title == "" {
			continue
		}
		if test := osuTestOf("OSU MPI " + title + " Test"); !slices.Contains(tests, test) {
			tests = append(tests, test)
		}
	}
	return tests
}

var osuDeviceFlags = regexp.MustCompile(`osu_\w+\s.*(?:-d\s+\w+|\b[DM]\s+[DHM]\b|\bH\s+[DM]\b)`)

// osuTestWithoutTitle works out what a table is from a program or a caption above it, or else from a header that
// osu_latency or osu_bw prints. The test has no op if that leaves it open.
func osuTestWithoutTitle(header string, l *launch, captioned string, comments []string) osuTest {
	isRate := strings.Contains(header, "MB/s")
	named := slices.DeleteFunc(osuTestsNamedIn(l.mention), func(t osuTest) bool { return t.isRate != isRate })
	above := strings.Join(comments, "\n")
	var test osuTest
	header = strings.ReplaceAll(joinWords(header), " ", "")
	switch {
	case len(named) == 1:
		test = named[0]
	case len(named) > 1, containsAnyOf(above, "Synchronization", "Window creation"):
	case !isRate && osuCollective.MatchString(captioned):
		test = osuTestOf("OSU MPI " + captioned + " Latency Test")
	case !isRate && captioned == table.OpPingPong:
		test = osuTestOf("OSU MPI Latency Test")
	case isRate && strings.Contains(above, "pairs:"):
		test = osuTestOf("OSU MPI Multiple Bandwidth Test")
	case strings.HasSuffix(header, "SizeBi-Bandwidth(MB/s)"):
		test = osuTestOf("OSU MPI Bi-Directional Bandwidth Test")
	case strings.Contains(header, "SizeBandwidth(MB/s)"):
		test = osuTestOf("OSU MPI Bandwidth Test")
		test.rule = "a table without its title is taken for osu_bw's: " + test.rule
	case strings.Contains(header, "SizeLatency(us)"):
		test = osuTestOf("OSU MPI Latency Test")
		test.rule = "a table without its title is taken for osu_latency's: " + test.rule
	}
	if osuDeviceFlags.MatchString(l.command) {
		test.device = "device"
	}
	for _, line := range comments {
		test.describe(line)
	}
	return test
}

// untitledAdvice says what to do about a header that many benchmarks share.
func untitledAdvice(program string) string {
	return "this is a benchmark's header without its title, and only the title tells a ping-pong from a put or a " +
		"collective; put the title back, or a line that names the program, such as " + program +
		"; or if it is a ping-pong give --format plain"
}
