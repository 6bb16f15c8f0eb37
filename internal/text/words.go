package text

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// Few lists the first items, and counts the rest.
func Few(items []string) string {
	const most = 6
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most-1], ", "), len(items)-most+1)
}

// Printable replaces the characters that would break a line or steer a terminal.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, s)
}

// Excerpt returns the start of s, for quoting in a message.
func Excerpt(s string) string {
	if runes := []rune(s); len(runes) > 40 {
		return string(runes[:40]) + "…"
	}
	return s
}

var numbers = regexp.MustCompile(`0x[0-9a-fA-F]+|[0-9]+`)

// Gist returns the start of a message without its numbers, which is the same each time that one complaint is repeated.
func Gist(message string) string { return Excerpt(numbers.ReplaceAllString(message, "#")) }
