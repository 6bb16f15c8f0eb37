package emit

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/models/predict"
)

// Scaling returns a gnuplot script of predictions by process count. Measured has a time, or NaN, for each.
func Scaling(program, picture string, results []predict.Result, measured []float64) File {
	f := figure{script: script{Name: picture, Title: program + ", predicted", Account: []string{"Made by pongfit predict; do not edit."}}}
	f.Subtitle = "mode " + results[0].Mode
	if !math.IsNaN(results[0].P05) {
		f.Subtitle += ": the median and the 5–95% range over trials"
	}
	var counts, sizes []int64
	for _, r := range results {
		counts, sizes = append(counts, r.Procs), append(sizes, r.ProblemSize.N)
	}
	counts, sizes = slices.Compact(slices.Sorted(slices.Values(counts))), slices.Compact(slices.Sorted(slices.Values(sizes)))
	bySize := len(results) > len(counts)
	if sizes = spaced(sizes); !bySize {
		sizes = sizes[:1]
	}
	x := axis{Lo: float64(counts[0]) / 1.2, Hi: float64(counts[len(counts)-1]) * 1.2}
	for i := 0; i < len(counts); i += 1 + len(counts)/14 {
		x.Ticks = append(x.Ticks, tick{float64(counts[i]), strconv.FormatInt(counts[i], 10)})
	}
	var times []trace
	parts := []trace{{"compute", withJoins, 1, nil}, {"transfer", withJoins, 2, nil}, {"waiting", withJoins, 3, nil}}
	for i, size := range sizes {
		predicted, seen, ideal := trace{"predicted", withJoins, i + 1, nil}, trace{"measured", "points ps 1.6", 7, nil}, trace{"perfect speed-up", withDashes, 7, nil}
		for k, r := range results {
			at := float64(r.Procs)
			if bySize && r.ProblemSize.N != size {
				continue
			}
			predicted.Dots, seen.Dots = append(predicted.Dots, dot{at, r.Time, r.P05, r.P95}), append(seen.Dots, dot{X: at, Y: measured[k]})
			if first := predicted.Dots[0]; !bySize {
				ideal.Dots = append(ideal.Dots, dot{X: at, Y: first.Y * first.X / at})
			}
			for j, t := range []float64{r.Compute, r.Transfer, r.Wait} {
				if share := t / r.Time; i == len(sizes)-1 && share >= 0 {
					parts[j].Dots = append(parts[j].Dots, dot{at, share, share, share})
				}
			}
		}
		if bySize {
			predicted.Title = fmt.Sprint("n = ", size)
		}
		if i < len(sizes)-1 {
			seen.Title = ""
		}
		for _, t := range append(parts, predicted, ideal) {
			slices.SortFunc(t.Dots, func(a, b dot) int { return cmp.Compare(a.X, b.X) })
		}
		times = append(times, predicted, seen, ideal)
	}
	split := panel{XLabel: "ranks", YLabel: "share of a rank's time (%)", X: x, Y: axis{Hi: 1}, LogX: true, YScale: 100, Traces: parts}
	if bySize {
		split.XLabel = fmt.Sprint("ranks, for n = ", sizes[len(sizes)-1])
	}
	f.Panels = []panel{timePanel("ranks", x, "run time", times), split}
	return f.files()[0]
}

// Timeline returns spans in the Chrome trace format, a thread for each rank.
func Timeline(spans []predict.Span) File {
	return File{"", func(w io.Writer) error {
		out, named := bufio.NewWriter(w), map[int]bool{}
		fmt.Fprint(out, `{"displayTimeUnit":"ns","traceEvents":[`+"\n"+`{"ph":"M","pid":0,"name":"process_name","args":{"name":"pongfit predict"}}`)
		for _, s := range spans {
			if !named[s.Rank] {
				named[s.Rank] = true
				fmt.Fprintf(out, ",\n"+`{"ph":"M","pid":0,"tid":%d,"name":"thread_name","args":{"name":"rank %[1]d"}}`, s.Rank)
			}
			verb, _, _ := strings.Cut(s.Name, " ")
			fmt.Fprintf(out, ",\n"+`{"ph":"X","pid":0,"tid":%d,"name":%q,"ts":%.4f,"dur":%.4f,"args":{"what":%q,"line":%d}}`,
				s.Rank, verb, s.Start*1e6, (s.End-s.Start)*1e6, s.Name, s.Line)
		}
		fmt.Fprint(out, "\n]}\n")
		return out.Flush()
	}}
}

// WhatIf returns a gnuplot script of a program's time on better and worse machines.
func WhatIf(program, picture string, s *predict.Sensitivity) File {
	f := figure{script: script{
		Name: picture, Title: program + " on a better or a worse machine",
		Account: []string{"Made by pongfit predict; do not edit."},
	}}
	_, f.Subtitle, _ = strings.Cut(s.String(), "\n")
	x := axis{Lo: s.Speedups[0] / 1.2, Hi: s.Speedups[len(s.Speedups)-1] * 1.2}
	lines := []trace{{"latency", withJoins, 1, nil}, {"bandwidth", withJoins, 2, nil}, {"processors", withJoins, 3, nil}}
	for i, factor := range s.Speedups {
		x.Ticks = append(x.Ticks, tick{factor, fmt.Sprint(factor)})
		for k, times := range [][]float64{s.Latency, s.Bandwidth, s.Processors} {
			lines[k].Dots = append(lines[k].Dots, dot{factor, times[i], times[i], times[i]})
		}
	}
	f.Panels = []panel{timePanel("how many times as good as measured", x, "run time", lines)}
	return f.files()[0]
}
