package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/pipelines"
)

// console is standard error. Unless that is a terminal, a clean success leaves it empty, since cron mails any output.
type console struct {
	mu                sync.Mutex
	out               io.Writer
	terminal, verbose bool
	partial           bool
	held              []string // notices, until the result is out and they cannot scroll away above it

	stage string
	since time.Time
	bar   *progressbar.ProgressBar
}

func newConsole(out io.Writer) *console {
	f, isFile := out.(*os.File)
	return &console{out: out, terminal: isFile && term.IsTerminal(int(f.Fd()))}
}

func (c *console) log() pipelines.Log {
	l := pipelines.Log{Notice: c.notice, Forecast: func(forecast string) { c.aside("%s", forecast) }}
	if c.terminal {
		l.Progress = c.progress
	}
	return l
}

func (c *console) say(format string, args ...any) {
	prefix := "pongfit: "
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		if line = strings.TrimSpace(line); line != "" {
			fmt.Fprintln(c.out, prefix+text.Printable(line))
			prefix = "  "
		}
	}
}

func (c *console) notice(level pipelines.Level, message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.partial = c.partial || level == pipelines.Partial
	if level == pipelines.Warning {
		message = "warning: " + message
	}
	if (level != pipelines.Info || c.terminal || c.verbose) && !slices.Contains(c.held[max(len(c.held)-100, 0):], text.Printable(message)) {
		c.held = append(c.held, text.Printable(message))
	}
}

// aside says at once how the work is going, where someone is watching.
func (c *console) aside(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.terminal || c.verbose {
		c.endProgress()
		c.say(format, args...)
	}
}

func (c *console) release() {
	for _, message := range c.held {
		c.say("%s", message)
	}
}

// progress shows a bar for a stage that has lasted a second.
func (c *console) progress(stage string, done, total int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stage != c.stage || done >= total {
		c.endProgress()
		c.stage, c.since = stage, time.Now()
	}
	if c.bar == nil && time.Since(c.since) > time.Second {
		c.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(c.out), progressbar.OptionSetDescription(stage),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	if c.bar != nil {
		_ = c.bar.Set64(done) // a bar that cannot be drawn is no reason to stop
	}
}

func (c *console) endProgress() {
	if c.bar != nil {
		_ = c.bar.Finish()
		c.bar = nil
	}
}
