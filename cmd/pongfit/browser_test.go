package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/pongfit/pongfit/internal/testkit"
)

// tab is a browser's tab. Its test fails if a page throws, logs, or asks for anything but a page or its own data.
type tab struct {
	*testing.T
	context context.Context
}

func newTab(t *testing.T) *tab {
	testkit.Need(t, "chromium")
	browser, stop := testkit.Browser()
	b := &tab{t, browser}
	var mutex sync.Mutex
	var faults []string
	b.must(chromedp.Listen(browser, func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, e.ExceptionDetails.Exception.Description)
		case *runtime.EventConsoleAPICalled:
			faults = append(faults, "the console was called")
		case *log.EventEntryAdded:
			faults = append(faults, e.Entry.Text)
		case *network.EventRequestWillBeSent:
			if url := e.Request.URL; !strings.HasPrefix(url, "data:") && !strings.HasSuffix(url, ".html") {
				faults = append(faults, "it asked for "+url)
			}
		}
	}))
	t.Cleanup(func() {
		stop()
		mutex.Lock()
		defer mutex.Unlock()
		if faults != nil {
			t.Error(faults)
		}
	})
	return b
}

func (b *tab) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// do carries out some actions, and waits until the page shows what its address then says.
func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	b.must(chromedp.Do(b.context, actions...))
	valueIn[bool](b, `new Promise((resolve) => {
		const look = () => (document.body?.dataset.drawn === location.hash ? resolve(true) : setTimeout(look, 10));
		setTimeout(look, 20);
	})`)
}

// report writes the report of some arguments, and opens it.
func (b *tab) report(args ...string) {
	b.Helper()
	page := filepath.Join(b.TempDir(), "report.html")
	pongfit(b.T, append([]string{"report", "-o", page}, args...)...)
	b.do(chromedp.Navigate("file://" + page))
}

func (b *tab) click(selector string) {
	b.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) search(words string) {
	b.Helper()
	valueIn[string](b, `document.querySelector("#search input").value = ""`)
	b.do(chromedp.SendKeys(chromedp.CSS("#search input"), words+"\r"))
}

func valueIn[T any](b *tab, expression string) T {
	b.Helper()
	value, err := chromedp.Run(b.context, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	b.must(err)
	return value
}

func (b *tab) text(selector string) string {
	b.Helper()
	return valueIn[string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent).join("|")`,
		selector))
}

func (b *tab) want(selector string, parts ...string) {
	b.Helper()
	text := b.text(selector)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.Errorf("%s lacks %q: %.600s", selector, part, text)
		}
	}
}

// violations returns the serious and the critical ones that axe-core finds.
func (b *tab) violations() []string {
	b.Helper()
	axe, err := os.ReadFile(filepath.Join(os.Getenv("PONGFIT_TOOLS"), "node_modules", "axe-core", "axe.min.js"))
	if err != nil {
		testkit.Missing(b, "axe-core in PONGFIT_TOOLS")
	}
	return valueIn[[]string](b, string(axe)+`;axe.run().then((found) => found.violations
		.filter((v) => ["serious", "critical"].includes(v.impact)).map((v) => v.id + ": " + v.nodes[0].html))`)
}
