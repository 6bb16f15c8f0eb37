package text

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// MostListed is the most things that a message lists.
const MostListed = 6

// Few lists the first items, and counts the rest.
func Few(items []string) string {
	if len(items) <= MostListed {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:MostListed-1], ", "), len(items)-MostListed+1)
}

// List is Few for a sentence: "a, b and c".
func List(items []string) string {
	if len(items) < 2 || len(items) > MostListed {
		return Few(items)
	}
	last := len(items) - 1
	return Few(items[:last]) + " and " + items[last]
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
