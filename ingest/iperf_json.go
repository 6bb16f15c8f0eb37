package ingest

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/netip"
	"regexp"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
)

// iperf3 -J writes an object for each test, whose first key is "start"; --json-stream writes a line for each event.

// maxIperfJSON bounds one test, which is held whole. That is a day of one stream's intervals.
const maxIperfJSON = 64 << 20

// iperfJSONStart matches a test's first key, whether or not a script has sorted the keys; or an event.
var iperfJSONStart = regexp.MustCompile(`"(?:start|end)"\s*:\s*\{|"event"\s*:\s*"(?:start|end|error)"\s*,\s*"data"`)

func startsIperfJSON(line string) bool {
	if line[0] != '"' && line[0] != '{' && line[0] != '[' || strings.IndexByte(line, '{') < 0 {
		return false
	}
	return iperfJSONStart.MatchString(line)
}

type iperfStart struct {
	Connected []struct {
		Local  string `json:"local_host"`
		Remote string `json:"remote_host"`
	} `json:"connected"`
	SystemInfo   string `json:"system_info"` // as uname -a prints it
	ConnectingTo struct {
		Host string `json:"host"`
	} `json:"connecting_to"`
	Accepted *struct{} `json:"accepted_connection"`
	Test     struct {
		Protocol  string  `json:"protocol"`
		Streams   int     `json:"num_streams"`
		BlockSize uint32  `json:"blksize"`
		Reverse   int     `json:"reverse"`
		Bitrate   float64 `json:"target_bitrate"`
		FQRate    float64 `json:"fqrate"`
	} `json:"test_start"`
}

type iperfSum struct {
	Bits        float64 `json:"bits_per_second"`
	LostPercent float64 `json:"lost_percent"`
}

type iperfEnd struct {
	Sent            iperfSum   `json:"sum_sent"`
	Received        iperfSum   `json:"sum_received"`
	UDP             iperfSum   `json:"sum"` // all that versions before 3.11 have of UDP
	ReverseSent     *iperfSum  `json:"sum_sent_bidir_reverse"`
	ReverseReceived iperfSum   `json:"sum_received_bidir_reverse"`
	Streams         []struct{} `json:"streams"`
}

// iperfObject is a whole test, or one event of it.
type iperfObject struct {
	Start iperfStart      `json:"start"`
	End   iperfEnd        `json:"end"`
	Error string          `json:"error"`
	Event string          `json:"event"`
	Data  json.RawMessage `json:"data"`
}

// jsonLines feeds a decoder the rest of one line and then the next lines, no further than it asks.
type jsonLines struct {
	r    *reader
	rest string
	size int
}

func (j *jsonLines) Read(p []byte) (int, error) {
	if j.rest == "" {
		if j.size > maxIperfJSON {
			return 0, errors.New("one test has more than 64 MiB; run iperf3 with a longer --interval")
		}
		if !j.r.Scan() {
			return 0, io.EOF
		}
		j.rest = j.r.line() + "\n"
	}
	n := copy(p, j.rest)
	j.rest, j.size = j.rest[n:], j.size+n
	return n, nil
}

// decode reads the next object that starts in the rest of the line. It returns nil if there is none.
func (j *jsonLines) decode() (*iperfObject, error) {
	at := iperfJSONStart.FindStringIndex(j.rest)
	if at == nil {
		return nil, nil
	}
	j.rest, j.size = j.rest[at[0]:], 0
	decoder := json.NewDecoder(io.MultiReader(strings.NewReader("{"), j))
	var object iperfObject
	if err := decoder.Decode(&object); err != nil {
		return nil, err
	}
	unread, _ := io.ReadAll(decoder.Buffered()) // from memory
	j.rest = string(unread) + j.rest
	return &object, nil
}

func readIperfJSON(r *reader) error {
	lines := jsonLines{r: r, rest: r.line() + "\n"}
	for {
		start := r.Line()
		object, err := lines.decode()
		if err == nil && object != nil {
			err = object.add(r, start)
		}
		if err != nil {
			r.skipAt(start, "iperf3's JSON is cut off or damaged by line %d: %s", r.Line(), text.Printable(err.Error()))
			if r.Line() > start { // that line may start the next test
				r.Unscan()
			}
		}
		if err != nil || object == nil {
			return nil
		}
	}
}

func (o *iperfObject) add(r *reader, line int) error {
	var err error
	switch o.Event {
	case "start":
		if r.hints["iperf3 start"] != "" {
			r.skipAt(line, "the test before this one has no end")
		}
		r.hints["iperf3 start"] = string(o.Data)
		return nil
	case "end":
		start := cmp.Or(r.takeHint("iperf3 start"), "{}")
		err = errors.Join(json.Unmarshal([]byte(start), &o.Start), json.Unmarshal(o.Data, &o.End))
	case "error":
		err = json.Unmarshal(o.Data, &o.Error)
	}
	if err != nil {
		return err
	}

	settings := o.Start.Test
	t := iperfTest{
		protocol: cmp.Or(snake(settings.Protocol), "tcp"), streams: settings.Streams,
		blockSize: int64(settings.BlockSize), paced: settings.Bitrate > 0 || settings.FQRate > 0,
		toClient: math.NaN(),
	}
	t.client, t.server = o.Start.hosts()
	delivered := o.End.UDP.Bits * (1 - o.End.UDP.LostPercent/100)
	t.toServer = cmp.Or(o.End.Received.Bits, delivered, o.End.Sent.Bits) / 8
	switch {
	case t.toServer == 0 && o.Start.SystemInfo == "" && o.Event == "": // some other program's JSON
		return nil
	case t.toServer == 0:
		r.skipAt(line, "the test has no totals: %s", text.Printable(cmp.Or(o.Error, "it moved nothing, or did not end")))
		return nil
	case o.End.ReverseSent != nil:
		t.bothWays, t.toClient = true, cmp.Or(o.End.ReverseReceived.Bits, o.End.ReverseSent.Bits)/8
	case settings.Streams > 0 && len(o.End.Streams) == 2*settings.Streams:
		r.skipAt(line, "this iperf3 wrote both directions' totals under one name; use its text, or version 3.11 or later")
		return nil
	case settings.Reverse != 0:
		t.toServer, t.toClient = math.NaN(), t.toServer
	}
	t.add(r)
	return nil
}

// hosts returns the names of client and server where both are known, and else their addresses.
// A name for one and an address for the other would make two hosts of one that takes both parts in turn.
func (s *iperfStart) hosts() (client, server string) {
	system := strings.Fields(s.SystemInfo)
	_, err := netip.ParseAddr(s.ConnectingTo.Host)
	if isName := err != nil && s.ConnectingTo.Host != ""; isName && len(system) > 1 {
		return system[1], s.ConnectingTo.Host
	}
	if len(s.Connected) == 0 {
		return "", ""
	}
	local := strings.TrimPrefix(s.Connected[0].Local, "::ffff:")
	remote := strings.TrimPrefix(s.Connected[0].Remote, "::ffff:")
	if s.Accepted != nil {
		return remote, local
	}
	return local, remote
}
