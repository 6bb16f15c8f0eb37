package main

import (
	"os"

	"github.com/chromedp/chromedp"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/testkit"
)

// openReport holds a page against a size and a time to draw it, which is the middle one of three browsers'.
func (b *bench) openReport(what, page string, mostBytes, mostSeconds float64) {
	need("chromium")
	var times []float64
	for range 3 {
		browser, stop := testkit.Browser()
		b.cleanups = append(b.cleanups, stop)
		check(chromedp.Do(browser, chromedp.Navigate("file://"+page), chromedp.WaitReady(chromedp.CSS("body[data-ready]"))))
		times = append(times, must(chromedp.Run(browser, chromedp.Evaluate[float64]("document.body.dataset.ready / 1000"))))
		stop()
	}
	bytes, seconds := float64(must(os.Stat(page)).Size()), stats.Median(times)
	b.target(bytes < mostBytes && seconds < mostSeconds,
		"the report of %s: %.2f MB, drawn in %.2f s; target %.0f MB and %.0f s",
		what, bytes/1e6, seconds, mostBytes/1e6, mostSeconds)
}

func reportSpeed(b *bench) {
	for _, size := range []struct {
		what, nodes, nights, reps string
		bytes, seconds            float64
	}{{"256 nodes and an earlier night", "256", "2", "20", 2e6, 1}, {"1,024 nodes", "1024", "1", "5", 50e6, 5}} {
		run, page := b.fresh(), b.fresh()+".html"
		b.run(b.pongfit, "synth", "--nodes", size.nodes, "--groups", "16,4", "--reps", size.reps, "--nights", size.nights,
			"-o", run)
		note("made from samples in %v", b.measure(b.pongfit, "report", run, "-o", page))
		b.openReport(size.what, page, size.bytes, size.seconds)
	}
	year, fortnight := b.fresh(), b.fresh()
	b.run(b.pongfit, "synth", "--nodes", "16", "--nights", "365", "--reps", "20", "-o", year)
	b.run(b.pongfit, "synth", "--nodes", "16", "--nights", "15", "--reps", "20", "-o", fortnight)
	u := inTurns(b.timed(b.pongfit, "report", year, "-o", year+".html"),
		b.timed(b.pongfit, "report", fortnight, "-o", fortnight+".html"))
	b.target(u[0].cpu < 2*u[1].cpu,
		"with 365 nights stored: %v; with only the 15 that it shows: %v; target under twice the CPU",
		u[0], u[1])
}
