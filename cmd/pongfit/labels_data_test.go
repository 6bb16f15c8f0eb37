package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// fabric is an invented network whose times are known: latency + size/bandwidth, with 2% noise.
type fabric struct {
	cluster, night, labels, variant string
	hosts                           []string
	latency, bandwidth              float64
	slowHost                        string // its pairs take twice as long
	ops                             []string
	reps                            int
}

const fabricHeader = "cluster,night,run_id,op,metric,variant,labels,src_host,dst_host,size_bytes,time_s\n"

func hostNames(first, n int) (hosts []string) {
	for i := range n {
		hosts = append(hosts, fmt.Sprintf("n%02d", first+i))
	}
	return hosts
}

// share is what each metric of an operation takes of the one-way time.
type share struct {
	metric string
	of     float64
}

var sharesByOp = map[string][]share{
	"pingpong": {{"half_rtt", 1}},
	"stream":   {{"gap", 0.5}},
	"plogp":    {{"os", 0.2}, {"or", 0.3}, {"gap", 0.5}, {"rtt", 2}},
}

// rows returns the fabric's samples as CSV, without fabricHeader.
func (f fabric) rows(random *rand.Rand) string {
	var b strings.Builder
	for i, src := range f.hosts {
		for _, dst := range f.hosts[i+1:] {
			for _, op := range f.ops {
				for _, s := range sharesByOp[op] {
					f.writeSweep(&b, random, op, s, src, dst)
				}
			}
		}
	}
	return b.String()
}

func (f fabric) writeSweep(b *strings.Builder, random *rand.Rand, op string, s share, src, dst string) {
	for _, size := range []float64{0, 8, 512, 4096, 65536, 262144, 1048576} {
		seconds := s.of * (f.latency + size/f.bandwidth)
		if src == f.slowHost || dst == f.slowHost {
			seconds *= 2
		}
		for range max(f.reps, 1) {
			fmt.Fprintf(b, "%s,%s,r1,%s,%s,%s,\"%s\",%s,%s,%.0f,%.6g\n", f.cluster, f.night, op, s.metric, f.variant,
				strings.ReplaceAll(f.labels, `"`, `""`), src, dst, size, seconds*math.Exp(0.02*random.NormFloat64()))
		}
	}
}
