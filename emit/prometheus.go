package emit

import (
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/table"
)

// gauge is one family of metrics.
type gauge struct {
	name, help string
	lines      []string
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// set adds a value, unless it is unknown. Its labels are the verdict's and more, as names and values in turn.
func (g *gauge) set(value float64, ofVerdict []string, more ...string) {
	if math.IsNaN(value) {
		return
	}
	var pairs []string
	for pair := range slices.Chunk(slices.Concat(ofVerdict, more), 2) {
		pairs = append(pairs, fmt.Sprintf(`%s="%s"`, pair[0], labelEscapes.Replace(strings.ToValidUTF8(pair[1], "?"))))
	}
	g.lines = append(g.lines,
		fmt.Sprintf("pongfit_%s{%s} %s\n", g.name, strings.Join(pairs, ","), strconv.FormatFloat(value, 'g', -1, 64)))
}

var (
	notInPrometheusName = regexp.MustCompile(`[^A-Za-z0-9_]`)
	// takenInPrometheus matches our own labels, those that a server or a histogram sets, and what may not begin one.
	takenInPrometheus = regexp.MustCompile(`^(host|kind|answer|job|instance|le|quantile)$|^__|^[0-9]`)
)

// prometheusName returns the name that a user's label has in Prometheus.
func prometheusName(name string) string {
	name = notInPrometheusName.ReplaceAllString(name, "_")
	if takenInPrometheus.MatchString(name) {
		return "label_" + name
	}
	return name
}

// prometheusLabels returns each verdict's cluster and labels, as names and values in turn.
func prometheusLabels(verdicts []*health.Verdict) (all [][]string, err error) {
	owners := map[string]string{} // by Prometheus's name
	for _, v := range verdicts {
		own, values := []string{"cluster", v.Cluster}, labels.Map(v.Labels)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			valid := prometheusName(name)
			if other := owners[valid]; other != "" && other != name {
				return nil, fmt.Errorf("the labels %s and %s would both be %s in Prometheus; give one another name",
					other, name, valid)
			}
			owners[valid] = name
			own = append(own, valid, values[name])
		}
		all = append(all, own)
	}
	return all, nil
}

// gauges is a few series a node, since one for each pair would swamp a server.
type gauges struct {
	night, answer, drain, pairs, findings, measured, degraded, latency, bandwidth, slowdown gauge
}

func newGauges() *gauges {
	return &gauges{
		night:    gauge{name: "night_timestamp_seconds", help: "The start of the night that was judged, in UTC."},
		answer:   gauge{name: "verdict", help: "1 for the answer of that night: healthy, degraded or cannot_tell."},
		drain:    gauge{name: "node_drain", help: "1 if the node is on the drain list."},
		pairs:    gauge{name: "pairs_measured", help: "Pairs measured on that night."},
		findings: gauge{name: "findings", help: "Findings, by kind."},
		measured: gauge{name: "node_measured", help: "1 if the node was measured, 0 if it was expected and was not."},
		degraded: gauge{name: "node_degraded", help: "1 if a finding of this kind names the node."},
		latency: gauge{
			name: "node_latency_seconds", help: "The median one-way time of the node's pairs at the smallest size.",
		},
		bandwidth: gauge{
			name: "node_bandwidth_bytes_per_second", help: "The median rate of the node's pairs at the largest size.",
		},
		slowdown: gauge{name: "node_slowdown_ratio", help: "The median time of the node's pairs over that of like pairs."},
	}
}

func emitPrometheus(src Source, _ *Options) ([]File, error) {
	verdicts, err := src.Verdicts()
	if err != nil {
		return nil, err
	}
	ofVerdicts, err := prometheusLabels(verdicts)
	if err != nil {
		return nil, err
	}
	g := newGauges()
	for i, v := range verdicts {
		g.addVerdict(v, ofVerdicts[i])
	}
	return []File{{Write: g.write}}, nil
}

var (
	kindsOfFault   = []string{table.FindingNode, table.FindingLink, table.FindingGroup}
	kindsOfFinding = slices.Concat(kindsOfFault, []string{table.FindingCluster, table.FindingCoverage})
)

func (g *gauges) addVerdict(v *health.Verdict, of []string) {
	if start, err := time.Parse(time.DateOnly, v.Night); err == nil {
		g.night.set(float64(start.Unix()), of)
	}
	for _, answer := range []health.Answer{health.Healthy, health.Degraded, health.CannotTell} {
		g.answer.set(oneIf(v.Answer() == answer), of, "answer", strings.ReplaceAll(string(answer), " ", "_"))
	}
	g.pairs.set(float64(v.Pairs), of)
	counts, named, absent := map[string]float64{}, map[[2]string]float64{}, map[string]bool{}
	for _, f := range v.Findings {
		counts[f.Kind]++
		for host := range strings.SplitSeq(f.Hosts, ",") {
			named[[2]string{f.Kind, host}] = 1
			if f.Unit == "nodes" && !absent[host] {
				absent[host] = true
				g.measured.set(0, of, "host", host)
			}
		}
	}
	for _, kind := range kindsOfFinding {
		g.findings.set(counts[kind], of, "kind", kind)
	}
	p := v.Picture()
	drained, _ := health.DrainAll([]*health.Verdict{v})
	for h, host := range p.Hosts {
		if !absent[host] {
			g.measured.set(1, of, "host", host)
		}
		g.drain.set(oneIf(slices.Contains(drained, host)), of, "host", host)
		for _, kind := range kindsOfFault {
			g.degraded.set(named[[2]string{kind, host}], of, "host", host, "kind", kind)
		}
		for _, m := range p.Metrics {
			g.slowdown.set(m.Slowdowns[h], of, "host", host, "metric", m.Name)
			if m.Name != "latency" {
				g.bandwidth.set(float64(m.Size)/m.Nodes[h], of, "host", host)
			} else if !ops.Of(p.Op).Rate {
				g.latency.set(m.Nodes[h], of, "host", host)
			}
		}
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (g *gauges) write(w io.Writer) error {
	var b strings.Builder
	for _, one := range []gauge{
		g.night, g.answer, g.pairs, g.findings, g.measured, g.degraded, g.drain, g.latency, g.bandwidth, g.slowdown,
	} {
		if one.lines != nil {
			fmt.Fprintf(&b, "# HELP pongfit_%s %s\n# TYPE pongfit_%s gauge\n", one.name, one.help, one.name)
			b.WriteString(strings.Join(one.lines, ""))
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}
