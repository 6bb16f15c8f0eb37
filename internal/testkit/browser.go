package testkit

import (
	"context"
	"os"

	"github.com/chromedp/chromedp"
)

// Browser starts a headless Chromium that can look up no host.
func Browser() (browser context.Context, stop func()) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.WindowSize(1340, 1000), chromedp.DisableGPU,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	limited, cancel := context.WithTimeout(context.Background(), Limit)
	allocator, release := chromedp.NewExecAllocator(limited, options...)
	browser, closeTab := chromedp.NewContext(allocator)
	return browser, func() {
		closeTab()
		release()
		cancel()
	}
}
