package ingest

import (
	"regexp"
	"slices"
	"strings"
)

// What ucx_perftest's command, its banner and a script's headings say of the table that follows.

var (
	ucxTestName = regexp.MustCompile(
		`(?:^|[^a-z])((?:ucp_)?(?:tag_sync|tag|am|put|get|add|stream)_(?:lat|bw|mr)|ucp_(?:get|add|fadd|swap|cswap))\b`)
	ucxBannerLine = regexp.MustCompile(`^\|?\s*(Test|Send memory|Recv memory|Message size):\s*(.*?)\s*\|?$`)
)

// ucxTests names the tests by the first words of their descriptions in the banner.
var ucxTests = [][2]string{
	{"tag match latency", "tag_lat"}, {"tag match bandwidth", "tag_bw"},
	{"tag sync match latency", "tag_sync_lat"}, {"tag sync match bandwidth", "tag_sync_bw"},
	{"active message latency", "am_lat"}, {"active message bandwidth", "am_bw"},
	{"am latency", "ucp_am_lat"}, {"am bandwidth", "ucp_am_bw"},
	{"put latency", "put_lat"}, {"put bandwidth", "put_bw"}, {"get latency", "get"}, {"get bandwidth", "get_bw"},
	{"stream latency", "stream_lat"}, {"stream bandwidth", "stream_bw"},
	{"atomic add latency", "add_lat"}, {"atomic add", "add_mr"},
	{"atomic fetch", "fadd"}, {"atomic swap", "swap"}, {"atomic compare", "cswap"},
}

func scanForUCX(r *reader, line string) {
	switch {
	case strings.Contains(line, "ucx_perftest"):
		_, line, _ = strings.Cut(line, "ucx_perftest") // a launcher's flags come before
		test := commandFlag(line, "-t")
		if test != "" && isWord(test) {
			r.hints["ucx test"] = test
			r.hints["ucx size"] = commandFlag(line, "-s")
			r.hints["ucx Send memory"], r.hints["ucx Recv memory"], _ = strings.Cut(commandFlag(line, "-m"), ",")
		}
	case len(line) > 5 && strings.IndexByte("|TSRM", line[0]) >= 0 && ucxBannerLine.MatchString(line):
		m := ucxBannerLine.FindStringSubmatch(line)
		noteUCXBanner(r, m[1], m[2])
	case len(line) > 5 && strings.IndexByte("=#-*", line[0]) >= 0: // a script's heading
		if m := ucxTestName.FindAllStringSubmatch(line, -1); len(m) == 1 {
			r.hints["ucx test"] = m[0][1]
		}
	}
}

func noteUCXBanner(r *reader, name, value string) {
	switch name {
	case "Test":
		at := slices.IndexFunc(ucxTests, func(test [2]string) bool { return strings.HasPrefix(value, test[0]) })
		if at >= 0 && r.hints["ucx test"] != "ucp_"+ucxTests[at][1] {
			r.hints["ucx test"] = ucxTests[at][1]
		}
	case "Message size":
		r.hints["ucx size"] = value
	default:
		r.hints["ucx "+name] = value
	}
}

// takeUCXBuffers words where the buffers were, unless both were in the host's memory.
func takeUCXBuffers(r *reader) string {
	from, to := snake(r.takeHint("ucx Send memory")), snake(r.takeHint("ucx Recv memory"))
	if to == "" {
		to = from
	}
	if from == "" || from == "host" && to == "host" {
		return ""
	}
	return "buffers=" + from + "," + to
}
