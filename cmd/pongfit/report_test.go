package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/pongfit/pongfit/internal/testkit"
)

func inventNights(t *testing.T, flags string) string {
	dir := filepath.Join(t.TempDir(), "nights")
	common := "synth --nodes 16 --groups 4 --nights 5 --reps 60 --sizes 8,64,512,4K,16K,256K,1M -o " + dir
	pongfit(t, strings.Fields(common+" "+flags)...)
	return dir
}

var (
	quotedReading = regexp.MustCompile(`([\d.]+) (\S+) at (\d+ \w+) \((n\d+)(?:,| to )(n\d+)\)`)
	quotedTail    = regexp.MustCompile(`percentile of ([\d.]+) (\S+) beside a median of ([\d.]+) (\S+)`)
	cellValue     = regexp.MustCompile(`: ([\d.]+) ?(\S+)$`)
)

func number(word, unit string) float64 {
	value, _ := strconv.ParseFloat(word, 64) // a pattern has matched it
	if factor, isKnown := map[string]float64{"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "MB/s": 1e6, "GB/s": 1e9}[unit]; isKnown {
		return value * factor
	}
	return value
}

// wantEvidence clicks the first finding. The map and the panel must then show the pair, size and value that check
// quotes.
func (b *tab) wantEvidence(kind string, args ...string) {
	b.Helper()
	rows, _ := testkit.Rows(pongfitExit(b.T, []int{exitDegraded}, append([]string{"check", "--json"}, args...)...).Stdout)
	evidence, _, _ := strings.Cut(rows[0].Text("evidence"), "; to confirm")
	b.report(args...)
	b.search("n")
	b.do(chromedp.Focus(chromedp.CSS("#map")), chromedp.KeyEvent(kb.ArrowDown+kb.Enter)) // to start from another pair
	b.click(".finding")
	b.want("#pair-finding", evidence)
	quoted, shown := quotedReading.FindStringSubmatch(evidence), cellValue.FindStringSubmatch(b.text("#cell"))
	if rows[0].Text("kind") != kind || quoted == nil || shown == nil {
		b.Fatalf("for a %s, check says %v, and the map %s", kind, rows[0], b.text("#cell"))
	}
	if name := b.text("#pair-name"); !strings.HasPrefix(name, quoted[4]) || !strings.HasSuffix(name, quoted[5]) {
		b.Errorf("%s is shown for: %s", name, evidence)
	}
	want := number(quoted[1], quoted[2])
	if tail := quotedTail.FindStringSubmatch(evidence); tail != nil {
		want = number(tail[1], tail[2]) / number(tail[3], tail[4])
		b.want("#pair-ratio", "95th percentile over median")
	} else {
		b.want("#views :checked", rows[0].Text("metric")+" at "+quoted[3])
		standard := "expected"
		if strings.Contains(evidence, "--max-latency") {
			standard = "required"
		}
		b.want("#pair-time", "at fault", "similar pairs", standard)
	}
	if got := number(shown[1], shown[2]); math.Abs(got/want-1) > 0.007 {
		b.Errorf("the map says %s for: %s", b.text("#cell"), evidence)
	}
}

func TestAFindingLeadsToItsEvidence(t *testing.T) {
	b := newTab(t)
	for _, c := range []struct{ kind, synth, check string }{
		{"node", "--fault node:n007:3:512-16KiB@4", ""},
		{"node", "--both-ways --fault node:n007:2:send", ""},
		{"node", "--fault node:n007:3:tail", ""},
		{"link", "--fault link:n002,n011:4:bandwidth", ""},
		{"group", "--fault uplink:n005:2@5", ""},
		{"cluster", "--fault cluster:1.5@5", ""},
		{"cluster", "", "--max-latency 1us"},
	} {
		b.wantEvidence(c.kind, append(strings.Fields(c.check), inventNights(t, c.synth))...)
		b.want("#pair-time", "this pair on each earlier night")
	}
	b.want("#limits", "a latency of at most 1 µs")

	// The ping-pongs are healthy, and only the streams are slow.
	random := rand.New(rand.NewPCG(3, 4))
	f := fabric{hosts: hostNames(1, 8), latency: 1e-6, bandwidth: 1e10, ops: []string{"pingpong"}, reps: 3}
	rows := f.rows(random)
	f.ops, f.slowHost = []string{"stream"}, "n03"
	b.wantEvidence("node", testkit.Write(t, t.TempDir(), "both.csv", fabricHeader+rows+f.rows(random)))
	b.want("#views :checked", "stream")
	b.want("#map-facts", "A row sends to a column")
	b.want("#provenance", "not known")

	b.report(inventNights(t, "--fault missing:n006@5"))
	b.click(".finding")
	b.want("#map .blamed", "n006")
	b.want("#cell", "n006 ↔ ", "not measured")
	b.want("#provenance", "Partial: 105 of the 120 pairs", "Input: 5 named synth")
	if runs := b.text("#provenance tbody tr"); strings.Count(runs, "synth") != 2 {
		t.Errorf("other nights' runs are listed: %s", runs)
	}
}

func TestAFindingOfCapacityLeadsToItsUplink(t *testing.T) {
	rows := "run_id,op,metric,variant,concurrency,size_bytes,time_s\n"
	for name, loaded := range map[string]float64{"s1": 2e-4, "s2": 2e-4, "s3": 4e-4, "s4": 2e-4} {
		for i := range 10 {
			jitter := 1 + float64(i)/1000
			rows += fmt.Sprintf("r,uplink,gap,out of %s,1,1048576,%g\nr,uplink,gap,out of %[1]s,4,1048576,%[3]g\n",
				name, 1e-4*jitter, loaded*jitter)
		}
	}
	b := newTab(t)
	b.report(testkit.Write(t, t.TempDir(), "uplinks.csv", rows))
	b.click(".finding")
	capacity := regexp.MustCompile(`that is (\S+ \S+) in all`).FindStringSubmatch(b.text(".evidence"))
	if marked := b.text("tr.blamed"); capacity == nil || strings.Contains(marked, "|") {
		t.Fatalf("%s is marked for: %s", marked, b.text(".evidence"))
	}
	b.want("tr.blamed", "out of s3", capacity[1])
}

func TestTheAddressHoldsTheViewAndTheKeyboardChangesIt(t *testing.T) {
	b := newTab(t)
	b.report(week(t))
	b.want("#trends", "node n012")
	b.want("#comparison-0", "Compared by night", "2026-01-31 over 2026-01-30")
	b.search("n002 n003")
	b.want("#pair-time", "piecewise fit", "its median on earlier nights", "64 KiB")
	b.do(chromedp.Focus(chromedp.CSS("#views")), chromedp.KeyEvent(kb.End))
	b.do(chromedp.Focus(chromedp.CSS("#map")), chromedp.KeyEvent(kb.ArrowRight+kb.ArrowRight+kb.ArrowUp+kb.Enter))
	b.want("#pair-name", "n001 ↔ n005")
	b.search("012")
	b.want("#cell", "n012 ↔ ", ": 0.")
	view := func() string { return b.text("#explorer svg, #pair-name, #views :checked") }
	shown, address := view(), valueIn[string](b, "location.href")
	b.want("#legend", "bandwidth over that of earlier nights")
	valueIn[bool](b, "new Promise((resolve) => { onhashchange = () => resolve(true); history.back(); })")
	b.do()
	b.want("#pair-name", "n001 ↔ n005")
	b.do(chromedp.Navigate(strings.Split(address, "#")[0]))
	b.do(chromedp.Navigate(address), chromedp.Reload())
	if view() != shown {
		t.Errorf("the address shows %s, and showed %s", view(), shown)
	}
	b.click("#copy")
	if copied := valueIn[string](b, "getSelection().toString()"); copied != "n012" || b.text("#copy") != "Copied" {
		t.Errorf("%s: %q", b.text("#copy"), copied)
	}
	b.search("nobody")
	b.want("#not-found", "No nodes or switches match")
}

func TestALargeMapStartsFromSwitches(t *testing.T) {
	dir, tree := t.TempDir(), "SwitchName=top Switches=leaf[0-19]\n"
	for leaf := range 20 {
		tree += fmt.Sprintf("SwitchName=leaf%d Nodes=n[%03d-%03d]\n", leaf, 20*leaf+1, 20*leaf+20)
	}
	pongfit(t, append(strings.Fields("synth --nodes 400 --groups 20 --partners 8 --reps 5 --sizes 8,1M "+
		"--fault node:n123:2 -o"), filepath.Join(dir, "run"))...)
	b := newTab(t)
	b.report(filepath.Join(dir, "run"), "--topology", testkit.Write(t, dir, "topology.conf", tree))
	b.want("#map .blamed", "leaf6")
	b.want("#provenance", "A sample")
	b.do(chromedp.Focus(chromedp.CSS("#map")), chromedp.KeyEvent(kb.Enter))
	b.want("#map .blamed", "n123")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.search("leaf3")
	b.want("#map", "n061", "n080", "leaf3")
}

func TestNamesAndLabelsStayTextInTheReport(t *testing.T) {
	dir, b := t.TempDir(), newTab(t)
	hosts, input := oddHosts(t, dir)
	b.report(input)
	b.want("#findings", "node "+hosts[0]+" is at")
	for _, cell := range [][2]int{{1, 4}, {5, 2}} {
		box := valueIn[map[string]float64](b, `cells.scrollIntoView(), cells.getBoundingClientRect().toJSON()`)
		at := func(i int) float64 { return (float64(i) + 0.5) * box["width"] / 6 }
		b.do(chromedp.MouseClickXY(box["left"]+at(cell[1]), box["top"]+at(cell[0])))
		b.want("#pair-name", hosts[cell[0]]+" ↔ "+hosts[cell[1]])
		b.want("#pair-table", fmt.Sprintf("8 B%d µs", 100+3*min(cell[0], cell[1])+max(cell[0], cell[1])))
	}
	wantNoMarkup := func() {
		if elements := valueIn[int](b, `document.querySelectorAll("script, img").length`); elements != 2 {
			t.Errorf("%d scripts and images", elements)
		}
	}
	wantNoMarkup()

	const odd = "</script><img src=x>"
	random := rand.New(rand.NewPCG(7, 8))
	f := fabric{hosts: hostNames(1, 6), latency: 1e-6, bandwidth: 1e10, ops: []string{"pingpong", "plogp"}, reps: 3}
	f.labels = "mpi=" + odd
	rows := f.rows(random)
	f.labels, f.slowHost, f.latency = "mpi=new", "n03", 3e-6
	b.report(testkit.Write(t, dir, "labels.csv", fabricHeader+rows+f.rows(random)))
	b.want("header", "mpi=new", "To drain") // it opens with the part that has a finding
	b.must(chromedp.Do(b.context, chromedp.Click(chromedp.CSS("nav a")),
		chromedp.WaitReady(chromedp.CSS(`body[data-ready] main[data-part="0"]`))))
	b.want("header", odd, "Healthy")
	b.want("#pair-table", "4 KiB1.") // the other part's times are from 3 µs
	b.want("#comparison-0", "Compared by mpi", odd)
	b.want("#plogp", "PLogPL", "Warning: S ")
	wantNoMarkup()
	if raw := regexp.MustCompile(`\w+_rtt|pingpong,`).FindString(b.text("select, svg, th, td")); raw != "" {
		t.Errorf("%s is shown raw", raw)
	}
	short := valueIn[[]string](b, `shortNames(["rack-gpu-017.site.example", "rack-gpu-018.site.example"])`)
	if !slices.Equal(short, []string{"017", "018"}) {
		t.Errorf("long names are labelled %v", short)
	}
}

func TestTheReportRanksAlgorithms(t *testing.T) {
	rows := "op,metric,nprocs,label_algorithm,size_bytes,time_s\n"
	for name, time := range map[string]float64{"default": 4e-3, "ring": 2e-3, "linear": 8e-3} {
		rows += fmt.Sprintf("allgather,span,4,%s,1024,%g\n", name, time)
	}
	b := newTab(t)
	b.report(testkit.Write(t, t.TempDir(), "algorithms.csv", rows))
	b.want("#rankings", "allgather on 4 ranks", "ring 2 ms", "linear 2.00")
	if parts := b.text("nav li"); parts != "" {
		t.Errorf("the algorithms have parts of their own: %s", parts)
	}
}

func TestTheReportIsAccessibleInBothThemesAndOnAPhone(t *testing.T) {
	b := newTab(t)
	b.report(inventNights(t, "--fault node:n007:2@4 --fault missing:n002@5"))
	for theme, width := range map[string]int64{"light": 390, "dark": 1440} {
		b.do(emulateMedia("screen", theme), chromedp.EmulateViewport(width, 900), chromedp.Reload())
		if found := b.violations(); len(found) > 0 {
			t.Errorf("%s: %q", theme, found)
		}
		least := valueIn[float64](b, `Math.min(...[...document.querySelectorAll("svg text")]
			.map((e) => e.ownerSVGElement.getScreenCTM().a * parseFloat(getComputedStyle(e).fontSize)))`)
		isDark := valueIn[bool](b, `getComputedStyle(document.body).colorScheme === "dark"`)
		if least < 11 || isDark != (theme == "dark") || valueIn[int64](b, "document.documentElement.scrollWidth") > width {
			t.Errorf("%s at %d pixels: text of %.1f pixels, the wrong theme, or too wide a page", theme, width, least)
		}
	}
	b.do(emulateMedia("print", "dark"))
	printed := valueIn[string](b, "document.body.innerText")
	wantInOrder(t, printed, "acceptance report", "Degraded", "To drain: n007", "Limits asked: none")
	if strings.Contains(printed, "Copy") {
		t.Error("the buttons are printed")
	}
}

func emulateMedia(media, theme string) chromedp.Action[chromedp.Void] {
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}
	return func(ctx context.Context, t *chromedp.Target) (chromedp.Void, error) {
		_, err := cdp.Call(ctx, t, emulation.SetEmulatedMedia,
			emulation.SetEmulatedMediaParams{Media: media, Features: features})
		return chromedp.Void{}, err
	}
}

func TestAReportReadsOnlyTheNightsThatItShows(t *testing.T) {
	nights := inventNights(t, "")
	part := filepath.Join(nights, "2026-01-27", "synth", "part-00000.parquet")
	damaged := []byte(testkit.Read(t, part))
	damaged[len(damaged)/2]++
	if err := os.WriteFile(part, damaged, 0o644); err != nil {
		t.Fatal(err)
	}
	page := filepath.Join(t.TempDir(), "report.html")
	pongfit(t, "report", nights, "--nights", "3", "-o", page)
	wantInOrder(t, testkit.Read(t, page), "against 3 earlier nights")
	pongfitExit(t, []int{exitFailed}, "report", nights, "--nights", "4", "-o", page)
}
