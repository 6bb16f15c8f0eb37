// Package transcript reads the commands on a page of the manual, and holds the output shown there against real output.
//
// These parts of a page are steps:
//
//	```console          "$ " starts a command, and the lines up to the next one are its output.
//	```console varies   The same, for real measurements: figures may differ, and warnings may come and go.
//	```sh               Each line is a command, whose output is not shown.
//	```toml file=NAME   The block, in any language, is a file to write.
//	<!-- $ COMMAND -->  A command that the reader does not see.
//
// A command must exit with 0, unless its comment names other codes: "# exit 4", "# exit 0 or 3".
// The output shown is that of the first code. In it, a line of three dots stands for any number of lines.
package transcript

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Step is a command to run, or a file to write.
type Step struct {
	Line    int    // where it starts on its page, from 1
	Command string // for sh; empty for a file
	File    string // the name of the file to write
	Codes   []int  // the exit codes that the page allows

	Shown   []string // the command's output as the page has it, or the file's lines
	Checked bool     // Shown is to be held against the real output
	Varies  bool     // its figures differ from run to run

	shownAt int // the index of Shown's first line on the page
}

const (
	fence  = "```"
	prompt = "$ "
)

var (
	hiddenCommand = regexp.MustCompile(`^<!-- \$ (.*) -->$`)
	exitComment   = regexp.MustCompile(`\s#.*?\bexit (\d+(?:,? or \d+|, \d+)*)`)
	digits        = regexp.MustCompile(`\d+`)
)

// Parse returns a page's steps in order.
func Parse(page string) ([]Step, error) {
	var steps []Step
	lines := strings.Split(page, "\n")
	for at := 0; at < len(lines); at++ {
		if hidden := hiddenCommand.FindStringSubmatch(lines[at]); hidden != nil {
			steps = append(steps, newCommand(at, hidden[1]))
		}
		if !strings.HasPrefix(lines[at], fence) {
			continue
		}
		length := slices.Index(lines[at+1:], fence)
		if length < 0 {
			return nil, fmt.Errorf("line %d: the block has no end", at+1)
		}
		block, err := parseBlock(lines[at][len(fence):], lines[at+1:at+1+length], at+1)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", at+1, err)
		}
		steps = append(steps, block...)
		at += length + 1
	}
	return steps, nil
}

// parseBlock reads a fenced block, whose first line has the index first on the page.
func parseBlock(info string, lines []string, first int) ([]Step, error) {
	_, option, hasOption := strings.Cut(info, " ")
	switch {
	case info == "console" || info == "console varies":
		return parseConsole(lines, first, hasOption)
	case info == "sh":
		return parseScript(lines, first), nil
	case strings.HasPrefix(option, "file="):
		return []Step{{Line: first, File: strings.TrimPrefix(option, "file="), Shown: lines}}, nil
	case hasOption:
		return nil, fmt.Errorf("no block is called %q", info)
	}
	return nil, nil
}

func parseConsole(lines []string, first int, varies bool) ([]Step, error) {
	var steps []Step
	for at := 0; at < len(lines); {
		if !strings.HasPrefix(lines[at], prompt) {
			return nil, fmt.Errorf("a console block must start with %q", prompt)
		}
		command, start := joinContinued(lines, at)
		end := start
		for end < len(lines) && !strings.HasPrefix(lines[end], prompt) {
			end++
		}
		step := newCommand(first+at, strings.TrimPrefix(command, prompt))
		step.Shown, step.shownAt = trimEnd(lines[start:end]), first+start
		step.Checked, step.Varies = true, varies
		steps = append(steps, step)
		at = end
	}
	return steps, nil
}

func parseScript(lines []string, first int) []Step {
	var steps []Step
	for at := 0; at < len(lines); {
		command, next := joinContinued(lines, at)
		if command != "" && !strings.HasPrefix(command, "#") {
			steps = append(steps, newCommand(first+at, command))
		}
		at = next
	}
	return steps
}

// joinContinued returns the command that starts at a line, and the index of the line after its last.
func joinContinued(lines []string, at int) (command string, next int) {
	next = at + 1
	for next < len(lines) && strings.HasSuffix(lines[next-1], `\`) {
		next++
	}
	return strings.Join(lines[at:next], "\n"), next
}

func newCommand(index int, command string) Step {
	step := Step{Line: index + 1, Command: command, Codes: []int{0}}
	if comment := exitComment.FindStringSubmatch(command); comment != nil {
		step.Codes = nil
		for _, word := range digits.FindAllString(comment[1], -1) {
			code, _ := strconv.Atoi(word) // it is all digits
			step.Codes = append(step.Codes, code)
		}
	}
	return step
}

// trimEnd drops the empty lines at the end.
func trimEnd(lines []string) []string {
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// Rewrite returns the page with new outputs, which are given by their index in steps, the result of [Parse].
func Rewrite(page string, steps []Step, outputs map[int][]string) string {
	lines := strings.Split(page, "\n")
	for i, step := range slices.Backward(steps) {
		if output, isNew := outputs[i]; isNew {
			lines = slices.Replace(lines, step.shownAt, step.shownAt+len(step.Shown), output...)
		}
	}
	return strings.Join(lines, "\n")
}
