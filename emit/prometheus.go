package emit

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/pongfit/pongfit/table"
)

// gauge is one family of metrics.
type gauge struct {
	name, help string
	lines      []string
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// set adds a value, unless it is unknown. Labels are names and values in turn.
func (g *gauge) set(value float64, labels ...string) {
	var pairs []string
	for i := 0; i < len(labels); i += 2 {
		pairs = append(pairs, fmt.Sprintf(`%s="%s"`, labels[i], labelEscapes.Replace(strings.ToValidUTF8(labels[i+1], "?"))))
	}
	if !math.IsNaN(value) {
		g.lines = append(g.lines, fmt.Sprintf("pongfit_%s{%s} %s\n", g.name, strings.Join(pairs, ","), strconv.FormatFloat(value, 'g', -1, 64)))
	}
}

// emitPrometheus writes a few series a node, since one for each pair would swamp a server.
func emitPrometheus(src Source, _ *Options) ([]File, error) {
	verdicts, err := src.Verdicts()
	if err != nil {
		return nil, err
	}
	var (
		night     = &gauge{name: "night_timestamp_seconds", help: "The start of the night that was judged, in UTC."}
		pairs     = &gauge{name: "pairs_measured", help: "Pairs measured on that night."}
		findings  = &gauge{name: "findings", help: "Findings, by kind."}
		measured  = &gauge{name: "node_measured", help: "1 if the node was measured, 0 if it was expected and was not."}
		degraded  = &gauge{name: "node_degraded", help: "1 if a finding of this kind names the node."}
		latency   = &gauge{name: "node_latency_seconds", help: "The median one-way time of the node's pairs at the smallest size."}
		bandwidth = &gauge{name: "node_bandwidth_bytes_per_second", help: "The median rate of the node's pairs at the largest size."}
		slowdown  = &gauge{name: "node_slowdown_ratio", help: "The median time of the node's pairs over that of like pairs."}
	)
	for _, v := range verdicts {
		if start, err := time.Parse(time.DateOnly, v.Night); err == nil {
			night.set(float64(start.Unix()), "cluster", v.Cluster)
		}
		pairs.set(float64(v.Pairs), "cluster", v.Cluster)
		counts, named, absent := map[string]float64{}, map[[2]string]float64{}, map[string]bool{}
		for _, f := range v.Findings {
			counts[f.Kind]++
			for host := range strings.SplitSeq(f.Hosts, ",") {
				if named[[2]string{f.Kind, host}] = 1; f.Unit == "nodes" {
					absent[host] = true
					measured.set(0, "cluster", v.Cluster, "host", host)
				}
			}
		}
		for _, kind := range []string{table.FindingNode, table.FindingLink, table.FindingGroup, table.FindingCluster, table.FindingCoverage} {
			findings.set(counts[kind], "cluster", v.Cluster, "kind", kind)
		}
		p := v.Picture()
		for h, host := range p.Hosts {
			if !absent[host] {
				measured.set(1, "cluster", v.Cluster, "host", host)
			}
			for _, kind := range []string{table.FindingNode, table.FindingLink, table.FindingGroup} {
				degraded.set(named[[2]string{kind, host}], "cluster", v.Cluster, "host", host, "kind", kind)
			}
			for _, m := range p.Metrics {
				if slowdown.set(m.Slowdowns[h], "cluster", v.Cluster, "host", host, "metric", m.Name); m.Name == "latency" {
					latency.set(m.Nodes[h], "cluster", v.Cluster, "host", host)
				} else {
					bandwidth.set(float64(m.Size)/m.Nodes[h], "cluster", v.Cluster, "host", host)
				}
			}
		}
	}
	return []File{{Write: func(w io.Writer) error {
		var b strings.Builder
		for _, g := range []*gauge{night, pairs, findings, measured, degraded, latency, bandwidth, slowdown} {
			if g.lines != nil {
				fmt.Fprintf(&b, "# HELP pongfit_%s %s\n# TYPE pongfit_%s gauge\n%s", g.name, g.help, g.name, strings.Join(g.lines, ""))
			}
		}
		_, err := io.WriteString(w, b.String())
		return err
	}}}, nil
}
