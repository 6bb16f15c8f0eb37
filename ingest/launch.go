package ingest

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/table"
)

// launch is what the lines around one program's output say of it. No other program's table may take any of it.
type launch struct {
	mention  string // the last line that names a benchmark
	procs    int64  // 0 is unknown
	night    string
	longest  int64             // the largest size that it announces; 0 is unknown
	settings map[string]string // that the program printed

	rankHosts    [2]string // of ranks 0 and 1, as the program or its library printed them
	commandHosts []string  // the pair that the command line asks for
	kinds        []table.Key

	command string
	unended string // a command that goes on in the next line

	hasTitle, hasTable bool
}

// preamble is what stands between the last table and the next. It may say what a table without a title is.
type preamble struct {
	comments    []string // the last lines that start with #
	caption     string   // the last short line with words
	captionLine int
}

var (
	launcher = regexp.MustCompile(`\b(?:mpirun|mpiexec|mpirun_rsh|orterun|prterun|srun|aprun|flux run)\b`)
	program  = regexp.MustCompile(`\b(?:osu_\w+|\w+_perf|IMB-\w+)(?:\.\w+)?(?:\s|$)`)

	commandProcs = regexp.MustCompile(`\s(?:--?np|--?n|--ntasks)[\s=]*(\d+)\s`)
	processCount = regexp.MustCompile(
		`(?i)^(?:[#=*]+\s+)?(?:number of |total )?(?:mpi )?(?:processes|ranks|tasks|ntasks|nprocs|np)\s*[:=]\s*(\d+)$`)

	// Open MPI gives each host that -H lists one rank, and srun uses each host of -w. Hydra may fill the first host.
	commandHosts = regexp.MustCompile(`\s(?:-H|--?host|-w|--nodelist)[\s=]+(\S+)`)
	hydraHosts   = regexp.MustCompile(`\s--?hosts[\s=]+(\S+)`)
	onePerHost   = regexp.MustCompile(`\s(?:--?ppn|-perhost)[\s=]+1\s`)
	hostName     = regexp.MustCompile(`^\w[\w.-]*$`)

	// Intel MPI's debug table, and Open MPI's --report-bindings.
	intelRank   = regexp.MustCompile(`MPI startup\(\):\s+([01])\s+\d+\s+(\S+)\s+\S*\d`)
	openMPIRank = regexp.MustCompile(`\[([^\s:\]]+):\d+\] (?:MCW r|R)ank ([01]) (?:bound|is not bound)`)
)

// openLaunch returns the launch that a line outside tables describes: a new one, if the last has printed a table.
func (r *reader) openLaunch() *launch {
	if r.launch.hasTable {
		r.launch = launch{}
	}
	return &r.launch
}

// startProgram is for a title that a program prints once.
func (r *reader) startProgram() {
	if r.launch.hasTitle || r.launch.hasTable {
		r.launch = launch{}
	}
	r.launch.hasTitle = true
}

func (r *reader) scanForLaunch(line string) {
	const maxComments, longestCaption = 8, 60
	if line[0] == '#' {
		r.preamble.comments = append(r.preamble.comments[max(len(r.preamble.comments)-maxComments, 0):], line)
	}
	r.scanForRanks(line)
	r.scanForCommand(line)
	if len(line) <= longestCaption && strings.ContainsFunc(line, unicode.IsLetter) && !isFurniture(line) {
		r.preamble.caption, r.preamble.captionLine = line, r.Line()
	}
	if len(line) < 50 && strings.ContainsAny(line, ":=") {
		if m := processCount.FindStringSubmatch(line); m != nil {
			l := r.openLaunch()
			l.procs, _ = parseCount(m[1])
			l.hasTitle = false
		}
	}
}

// isFurniture reports whether a line is one that may stand between a caption and its table.
func isFurniture(line string) bool {
	return strings.HasPrefix(line, "```") || containsAnyOf(line, "Datatype", "#processes", "Buffer", "out-of-place")
}

var benchmarkName = regexp.MustCompile(`(?i)\b(?:MPI_)?(ping-?(?:pong|ping)|sendrecv|exchange|uniband|biband|barrier|` +
	`bcast|(?:all)?gatherv?|scatterv?|alltoallv?|(?:all)?reduce(?:_scatter(?:_block)?)?)\b`)

// benchmarkIn returns the benchmark that a line names, or "" if it names none or several.
func benchmarkIn(line string) string {
	if m := benchmarkName.FindAllStringSubmatch(line, -1); len(m) == 1 {
		return strings.ReplaceAll(strings.ToLower(m[0][1]), "-", "")
	}
	return ""
}

var collectiveName = regexp.MustCompile(
	`(?i)(?:^|[^a-z])(all_?(?:reduce|gatherv?)|all_?to_?allv?|reduce_scatter|bcast)(?:$|[^a-z])`)

// collectiveIn returns the collective that a text names, if that is no everyday word and it names no ping-pong too.
func collectiveIn(text string) string {
	m := collectiveName.FindAllStringSubmatch(text, -1)
	if len(m) != 1 || containsAnyOf(strings.ToLower(text), "pong", "osu_latency") {
		return ""
	}
	name := strings.ReplaceAll(strings.ToLower(m[0][1]), "_", "")
	return strings.Replace(name, "reducescatter", "reduce_scatter", 1)
}

// caption returns the caption just above the current line, or "".
func (r *reader) caption() string {
	const furthest = 6 // lines
	if r.Line()-r.preamble.captionLine > furthest {
		return ""
	}
	return r.preamble.caption
}

// captioned returns the benchmark that a caption just above the current line names, or "".
func (r *reader) captioned() string { return benchmarkIn(r.caption()) }

func (r *reader) scanForRanks(line string) {
	var rank, host string
	if strings.Contains(line, "MPI startup") {
		if m := intelRank.FindStringSubmatch(line); m != nil {
			rank, host = m[1], m[2]
		}
	} else if strings.Contains(line, "bound") {
		if m := openMPIRank.FindStringSubmatch(line); m != nil {
			rank, host = m[2], m[1]
		}
	}
	if rank == "" {
		return
	}
	l := r.openLaunch()
	if l.rankHosts[0] != "" && l.rankHosts[1] != "" { // of a launch that failed
		l.rankHosts = [2]string{}
	}
	l.rankHosts[rank[0]-'0'] = host
	l.hasTitle = false
}

// namesHosts takes the file's own word for the pair of the table that follows, unless the user has said otherwise.
func (r *reader) namesHosts(a, b string) {
	r.launch.rankHosts, r.launch.kinds = [2]string{a, b}, nil
}

func (r *reader) scanForCommand(line string) {
	const longestCommand = 1 << 13
	line, r.launch.unended = r.launch.unended+line, ""
	if start, goesOn := strings.CutSuffix(line, `\`); goesOn && len(line) < longestCommand {
		r.launch.unended = start + " "
		return
	}
	if !containsAnyOf(line, "osu_", "_perf", "IMB-") {
		return
	}
	start := launcher.FindStringIndex(line)
	var end []int
	if start != nil {
		end = program.FindStringIndex(line[start[0]:])
	}
	if end == nil {
		if !strings.Contains(line, "concluded") { // as nccl-tests says after its table
			r.openLaunch().mention = line
		}
		return
	}
	// Where several commands are listed ahead of their tables, nothing says which table is whose.
	command := strings.TrimRight(line[start[0]:], "`\"' ")
	isOneOfSeveral := r.launch.command != "" && r.launch.command != command && !r.launch.hasTitle && !r.launch.hasTable
	r.launch = launch{command: command, mention: command}
	if isOneOfSeveral {
		r.launch.command, r.launch.mention = "several", ""
		return
	}
	flags := line[start[0] : start[0]+end[0]]
	if counts := commandProcs.FindAllStringSubmatch(flags, -1); len(counts) == 1 && !strings.Contains(command, " : ") {
		r.launch.procs, _ = parseCount(counts[0][1])
	}
	if r.launch.procs == 2 || r.launch.procs == 0 && !strings.Contains(command, " : ") {
		r.launch.commandHosts = pairOfCommand(flags)
	}
}

// pairOfCommand returns the two hosts on each of which a launcher's flags put one rank, or nil.
func pairOfCommand(flags string) []string {
	m := commandHosts.FindStringSubmatch(flags)
	if m == nil && onePerHost.MatchString(flags) {
		m = hydraHosts.FindStringSubmatch(flags)
	}
	if m == nil {
		return nil
	}
	return pairIn(strings.ReplaceAll(strings.Trim(m[1], `"'`)+",", ":1,", ","))
}

// pairIn returns the hosts of a list such as a,b or n[3,7], if there are two.
func pairIn(list string) []string {
	const longest = 200
	list = strings.TrimSuffix(list, ",")
	if len(list) > longest {
		return nil
	}
	hosts, err := topology.Expand(list)
	if err != nil || len(hosts) != 2 || !hostName.MatchString(hosts[0]) || !hostName.MatchString(hosts[1]) {
		return nil
	}
	return hosts
}

// takeKind reports whether a table is the first of its kind, and notes it.
func takeKind(kinds *[]table.Key, kind *table.Key) bool {
	const maxKinds = 100
	if slices.Contains(*kinds, *kind) || len(*kinds) == maxKinds {
		return false
	}
	*kinds = append(*kinds, *kind)
	return true
}
