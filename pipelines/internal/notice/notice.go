// Package notice carries what a stage has to say beside its result.
package notice

import "fmt"

// Level says how much a notice matters.
type Level int

// The levels, in the order of the public ones.
const (
	Info    Level = iota // how the work was done
	Warning              // the result is whole, but there is a doubt about it
	Partial              // something was left out of the result
)

// Log hears notices and progress. Its functions may be nil, so the zero Log is silent.
type Log struct {
	OnNotice   func(Level, string)
	OnProgress func(stage string, done, total int64)
	OnForecast func(string)
}

// Forecast tells what the work ahead will take.
func (l Log) Forecast(format string, args ...any) {
	if l.OnForecast != nil {
		l.OnForecast(fmt.Sprintf(format, args...))
	}
}

// Say formats a notice and passes it on.
func (l Log) Say(level Level, format string, args ...any) {
	if l.OnNotice != nil {
		l.OnNotice(level, fmt.Sprintf(format, args...))
	}
}

// Warn passes a warning on, unless it is empty.
func (l Log) Warn(text string) {
	if text != "" {
		l.Say(Warning, "%s", text)
	}
}

// Progress tells how far a stage has come.
func (l Log) Progress(stage string, done, total int64) {
	if l.OnProgress != nil {
		l.OnProgress(stage, done, total)
	}
}

// WarningsAsInfo returns a log that passes warnings on as mere information.
func (l Log) WarningsAsInfo() Log {
	lower := func(level Level, text string) {
		if level == Warning {
			level = Info
		}
		l.Say(level, "%s", text)
	}
	return Log{OnNotice: lower, OnProgress: l.OnProgress}
}

// Tally gathers like notices, so that a fault in every pair makes a few lines and not thousands.
type Tally struct {
	first []string
	count int
}

const mostTold = 5

// Add counts a notice, and keeps it if it is among the first few.
func (t *Tally) Add(format string, args ...any) {
	t.count++
	if t.count <= mostTold {
		t.first = append(t.first, fmt.Sprintf(format, args...))
	}
}

// Count returns the number of notices.
func (t *Tally) Count() int { return t.count }

// First returns the first notice. There must be one.
func (t *Tally) First() string { return t.first[0] }

// Report says the first few notices, and how many more there are.
func (t *Tally) Report(log Log, level Level) {
	for _, text := range t.first {
		log.Say(level, "%s", text)
	}
	if more := t.count - len(t.first); more > 0 {
		log.Say(level, "and %d more like these", more)
	}
}
