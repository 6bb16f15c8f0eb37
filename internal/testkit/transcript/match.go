package transcript

import (
	"regexp"
	"slices"
	"strings"
)

// gap stands for lines that a page leaves out.
const gap = "..."

// figure is a number with its unit, which goes with it: 990 ns on one run is 1.01 µs on the next.
// A list with single spaces is one figure.
var figure = regexp.MustCompile(`[-+]?\d[\d,.]*( \d+)*(e[-+]?\d+)?( ?([nµm]?s|[kKMGT]?i?B|[kMGT]?flop)(/[sB])?\b)?`)

// identifier is a checksum or a run's id, which a page shows but no two builds or runs share.
var identifier = regexp.MustCompile(`sha256 [0-9a-f]+|\d{8}T\d{6}Z-[\w-]+`)

// warning starts a line that real measurements get on one machine or day, and not on another.
var warning = regexp.MustCompile(`^(pongfit: warning:|  warning  )`)

// Lines splits output as a page shows it: without spaces at the ends of lines, or empty lines at its end.
func Lines(output string) []string {
	var lines []string
	for line := range strings.Lines(output) {
		lines = append(lines, strings.TrimRight(line, " \t\r\n"))
	}
	return trimEnd(lines)
}

// shape is what stays of a line from run to run: its words, and the places of its figures.
func shape(line string) string {
	return strings.Join(strings.Fields(figure.ReplaceAllString(line, "#")), " ")
}

// shapes leaves out warnings, and joins like lines, since the number of a fit's segments, say, differs too.
func shapes(lines []string) []string {
	var result []string
	for _, line := range lines {
		if !warning.MatchString(line) {
			result = append(result, shape(line))
		}
	}
	return slices.Compact(result)
}

// Matches reports whether the page shows this output.
func (s Step) Matches(output []string) bool {
	shown, output := withoutIdentifiers(s.Shown), withoutIdentifiers(output)
	if s.Varies {
		return matches(shapes(shown), shapes(output))
	}
	return matches(shown, output)
}

func withoutIdentifiers(lines []string) []string {
	result := make([]string, len(lines))
	for i, line := range lines {
		result[i] = identifier.ReplaceAllString(line, "ID")
	}
	return result
}

func matches(shown, output []string) bool {
	if len(shown) == 0 {
		return len(output) == 0
	}
	if shown[0] != gap {
		return len(output) > 0 && shown[0] == output[0] && matches(shown[1:], output[1:])
	}
	for skipped := 0; skipped <= len(output); skipped++ {
		if matches(shown[1:], output[skipped:]) {
			return true
		}
	}
	return false
}

// Shorten cuts new output as the page cuts the old. Each stretch between gaps keeps its length.
// The first stays at the start and the last at the end; any other takes the lines that are most like its old ones.
func (s Step) Shorten(output []string) []string {
	stretches := splitAtGaps(s.Shown)
	if len(stretches) == 1 {
		return output
	}
	headLength := min(len(stretches[0]), len(output))
	result := slices.Clone(output[:headLength])
	rest := output[headLength:]
	tailLength := min(len(stretches[len(stretches)-1]), len(rest))
	rest, tail := rest[:len(rest)-tailLength], rest[len(rest)-tailLength:]
	for _, old := range stretches[1 : len(stretches)-1] {
		length := min(len(old), len(rest))
		if length == 0 {
			continue
		}
		start := mostAlike(old[:length], rest)
		result = append(append(result, gap), rest[start:start+length]...)
		rest = rest[start+length:]
	}
	return append(append(result, gap), tail...)
}

func splitAtGaps(lines []string) [][]string {
	stretches := [][]string{nil}
	for _, line := range lines {
		if line == gap {
			stretches = append(stretches, nil)
		} else {
			stretches[len(stretches)-1] = append(stretches[len(stretches)-1], line)
		}
	}
	return stretches
}

// mostAlike returns where in output the lines start that share the most words with old.
func mostAlike(old, output []string) int {
	best, bestShared := 0, -1
	for start := 0; start+len(old) <= len(output); start++ {
		shared := 0
		for i, line := range old {
			words := strings.Fields(output[start+i])
			for word := range strings.FieldsSeq(line) {
				if slices.Contains(words, word) {
					shared++
				}
			}
		}
		if shared > bestShared {
			best, bestShared = start, shared
		}
	}
	return best
}
