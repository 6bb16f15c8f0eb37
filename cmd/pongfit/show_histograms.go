package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines"
	"github.com/pongfit/pongfit/table"
	"github.com/pongfit/pongfit/transform"
)

// mostDrawn is how many histograms get a picture each; more get a line each.
const mostDrawn = 8

// drawHistograms draws the distributions, summed over nights and, unless one is named, over pairs.
func (a *app) drawHistograms(job *pipelines.Job) error {
	var all []*table.Histogram
	err := job.Histograms(pipelines.Counted{Sum: transform.Sum{Pairs: job.Pair == "", Nights: true}, Each: func(h *table.Histogram) error {
		all = append(all, h)
		return nil
	}})
	if err != nil {
		return err
	}
	all = withoutSidelines(all)
	if len(all) > mostDrawn {
		a.drawLines(all)
		return nil
	}
	severalClusters := slices.ContainsFunc(all, func(h *table.Histogram) bool { return h.Cluster != all[0].Cluster })
	for i, h := range all {
		if i > 0 {
			fmt.Fprintln(a.stdout)
		}
		if severalClusters && h.Cluster != "" {
			fmt.Fprintf(a.stdout, "%s: ", text.Printable(h.Cluster))
		}
		a.drawBars(h)
	}
	return nil
}

// isSideline reports whether a histogram is of a probe, or of a time that was taken beside a more telling one.
func isSideline(h *table.Histogram) bool {
	traits := ops.Of(h.Op)
	return traits.Probe || traits.GlobalClock && h.Metric == table.MetricOS ||
		h.Metric == table.MetricRankMax && !h.Msgs.Known && !h.ProblemSize.Known
}

// withoutSidelines drops the sidelines of each cluster and set of labels that has anything else.
func withoutSidelines(all []*table.Histogram) []*table.Histogram {
	hasMore := labels.Settings{}
	for _, h := range all {
		if !isSideline(h) {
			hasMore.Add(&h.Key)
		}
	}
	return slices.DeleteFunc(all, func(h *table.Histogram) bool {
		return isSideline(h) && hasMore[schema.Setting(&h.Key)]
	})
}

// gather sums the bins from lo to hi into so many columns, and what lies outside into the outer ones.
func gather(h *table.Histogram, lo, hi, columns int) []int64 {
	counts := make([]int64, columns)
	for _, b := range h.Bins {
		counts[min(max(b.Index-lo, 0)*columns/(hi-lo+1), columns-1)] += b.N
	}
	return counts
}

func (a *app) drawLines(all []*table.Histogram) {
	const columns = 40
	lo, hi := math.MaxInt, 0
	for _, h := range all {
		lo, hi = min(lo, table.BinOf(h.Quantile(0.01))), max(hi, h.Bins[len(h.Bins)-1].Index)
	}
	from, to := units.Seconds(table.Bin{Index: lo}.At(0)), units.Seconds(table.Bin{Index: hi}.Hi())
	t := aligned{headings: []string{"size", "n", "median", "p99", fmt.Sprintf("%s %*s", from, columns-1-len([]rune(from)), to)}}
	for _, h := range all {
		var line []rune
		counts := gather(h, lo, hi, columns)
		for _, n := range counts {
			line = append(line, []rune(" ▁▂▃▄▅▆▇█")[(8*n+slices.Max(counts)-1)/slices.Max(counts)])
		}
		median, tail := timeOrRate(&h.Key, h.Quantile(0.5)), timeOrRate(&h.Key, h.Quantile(0.99))
		t.add(&h.Key, sizeCell(&h.Key), strconv.FormatInt(h.N(), 10), median, tail, string(line))
	}
	t.print(a.stdout)
	fmt.Fprintf(a.stdout, "\nTime is on a log scale. --op, --sizes and --pair narrow this down; up to %d are drawn in full.\n", mostDrawn)
}

// drawBars gives the body of a distribution even rows, and its tail a row for each doubling that has samples.
func (a *app) drawBars(h *table.Histogram) {
	const rows, width = 16, 50
	about := []string{
		labels.Beside(h.Label(), h.Labels), h.Op, h.Metric, strings.TrimPrefix(h.Variant, h.Op), sizeCell(&h.Key),
	}
	about = slices.DeleteFunc(about, func(s string) bool { return s == "" || s == "-" })
	if h.Concurrency.Known {
		about = append(about, fmt.Sprint(h.Concurrency.N, " at once"))
	}
	fmt.Fprintf(a.stdout, "%s: %s; modes at %s\n", text.Printable(strings.Join(about, ", ")), units.Count(h.N(), "sample"), modesCell(h))
	lo, hi := table.BinOf(h.Quantile(0.005)), table.BinOf(h.Quantile(0.98))
	step := (hi-lo)/rows + 1
	starts := []int{h.Bins[0].Index}
	for at := lo + step; at <= h.Bins[len(h.Bins)-1].Index; at += step {
		starts = append(starts, at)
		if at > hi {
			step = max(step, table.BinsPerDoubling)
		}
	}
	counts := make([]int64, len(starts))
	for _, b := range h.Bins {
		row, _ := slices.BinarySearch(starts, b.Index+1)
		counts[row-1] += b.N
	}
	for row, n := range counts {
		if n == 0 && starts[row] > hi {
			continue
		}
		eighths := int((8*width*n + slices.Max(counts) - 1) / slices.Max(counts))
		bar := strings.Repeat("█", eighths/8) + strings.TrimSpace(string([]rune(" ▏▎▍▌▋▊▉")[eighths%8]))
		fmt.Fprintf(a.stdout, "  from %9s │%s %d\n", timeOrRate(&h.Key, table.Bin{Index: starts[row]}.At(0)), bar, n)
	}
}
