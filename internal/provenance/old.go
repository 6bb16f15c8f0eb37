package provenance

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/table"
)

var oldTransportWarning = regexp.MustCompile(`: transport warning(?: from ([^,:]+))?(?:, (\d+) times)?: (.*)`)

// FromOldMessages recovers what files written without reason codes say in words alone: why a run stopped, if it
// did, and its transport warnings. The words are those in such files, so they must not follow today's messages.
func FromOldMessages(reason string, warnings []string) (stopCode string, transport []table.TransportWarning) {
	for _, warning := range warnings {
		if m := oldTransportWarning.FindStringSubmatch(warning); m != nil {
			count, _ := strconv.Atoi(m[2])
			transport = append(transport, table.TransportWarning{Host: m[1], Count: max(count, 1), Text: m[3]})
		}
	}
	switch {
	case reason == "":
	case strings.Contains(reason, " stalled for "):
		stopCode = Stalled
	case strings.HasPrefix(reason, "the time limit of "):
		stopCode = TimeLimit
	case strings.HasPrefix(reason, "this launch lacked "):
		stopCode = HostsMissing
	case reason == "it was told to stop":
		stopCode = Signal
	case reason == "it was killed":
		stopCode = Killed
	default:
		stopCode = Failed
	}
	return stopCode, transport
}
