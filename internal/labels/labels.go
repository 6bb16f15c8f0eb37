// Package labels reads and writes the user's own dimensions of a key.
//
// A set of labels is one text, such as "mpi=ompi5,rail=1": sorted by name, with no name twice and no empty value.
// Equal sets therefore have equal texts. In a value, commas, "=", "%" and control characters are percent-encoded,
// so that SQL can split the text at its commas and "=" signs.
package labels

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pongfit/pongfit/internal/schema"
)

// Parse returns the text of labels given as KEY=VALUE, one to an argument. All that follows the first "=" is the value.
func Parse(assignments ...string) (string, error) {
	values := map[string]string{}
	for _, assignment := range assignments {
		name, value, found := strings.Cut(assignment, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !found || name == "" {
			return "", fmt.Errorf("%q is no label; write KEY=VALUE, such as rail=1", assignment)
		}
		if err := CheckName(name); err != nil {
			return "", err
		}
		if value == "" {
			return "", fmt.Errorf("the label %s has no value; write %s=VALUE, or leave it out", name, name)
		}
		if earlier, repeated := values[name]; repeated && earlier != value {
			return "", fmt.Errorf("the label %s is given as both %q and %q; keep one", name, earlier, value)
		}
		values[name] = value
	}
	return Format(values), nil
}

// Normalize returns the proper text of labels that another program wrote, perhaps unsorted or with spaces.
// Labels without a value are dropped.
func Normalize(text string) (string, error) {
	var assignments []string
	for item := range strings.SplitSeq(text, ",") {
		name, value, found := strings.Cut(item, "=")
		switch {
		case found && strings.TrimSpace(value) != "":
			assignments = append(assignments, name+"="+Unescape(value))
		case !found && strings.TrimSpace(item) != "":
			return "", fmt.Errorf("the labels %q are not KEY=VALUE with commas between, such as mpi=ompi5,rail=1", text)
		}
	}
	return Parse(assignments...)
}

// CheckName reports why a label cannot have a name.
func CheckName(name string) error {
	if _, isColumn := schema.KeyColumn(strings.ToLower(name)); isColumn {
		return fmt.Errorf("a label cannot be called %s, which is a column of the key; use another name, such as my_%s",
			name, name)
	}
	if name == "" || strings.IndexFunc(name, isForeign) >= 0 {
		return fmt.Errorf("%q cannot name a label; use letters, digits, \"_\", \"-\" and \".\"", name)
	}
	return nil
}

// Name makes a label's name of a column's heading: "MPI library" gives "MPI_library".
// The result passes CheckName.
func Name(heading string) string {
	name := strings.Join(strings.FieldsFunc(heading, isForeign), "_")
	if CheckName(name) != nil {
		return "label_" + name
	}
	return name
}

// isForeign reports whether r has no place in a name.
func isForeign(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
}

// Format returns the text of labels whose names pass CheckName. Values are trimmed, and empty ones left out.
func Format(values map[string]string) string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if value := strings.TrimSpace(values[name]); value != "" {
			items = append(items, name+"="+escape(value))
		}
	}
	return strings.Join(items, ",")
}

// Map returns the labels of a text by name. It undoes Format.
func Map(text string) map[string]string {
	values := map[string]string{}
	for item := range strings.SplitSeq(text, ",") {
		if name, value, found := strings.Cut(item, "="); found {
			values[name] = Unescape(value)
		}
	}
	return values
}

// Get returns one label's value, or "" if the text lacks it.
func Get(text, name string) string {
	for item := range strings.SplitSeq(text, ",") {
		if itemName, value, _ := strings.Cut(item, "="); itemName == name {
			return Unescape(value)
		}
	}
	return ""
}

// Merge returns the labels of both texts. Where both have a name, the value in over counts.
// See Conflict for when that would pool two things.
func Merge(base, over string) string {
	if base == "" || over == "" {
		return base + over
	}
	values := Map(base)
	maps.Copy(values, Map(over))
	return Format(values)
}

// Conflict returns the first name to which two texts give different values, or "".
func Conflict(a, b string) string {
	values := Map(a)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if other := Get(b, name); other != "" && other != values[name] {
			return name
		}
	}
	return ""
}

// Without returns the text without the named labels.
func Without(text string, names ...string) string {
	values := Map(text)
	for _, name := range names {
		delete(values, name)
	}
	return Format(values)
}

// Contains reports whether text has every label of part.
func Contains(text, part string) bool {
	for name, value := range Map(part) {
		if Get(text, name) != value {
			return false
		}
	}
	return true
}

func escape(value string) string {
	var escaped strings.Builder
	for len(value) > 0 {
		r, width := utf8.DecodeRuneInString(value)
		invalid := r == utf8.RuneError && width == 1
		if invalid || unicode.IsControl(r) || strings.ContainsRune(",=%", r) {
			escaped.WriteString(url.QueryEscape(value[:width]))
		} else {
			escaped.WriteString(value[:width])
		}
		value = value[width:]
	}
	return escaped.String()
}

// Unescape undoes the percent-encoding of a label's value, which DuckDB, pyarrow, polars and Spark also give the names
// of folders. A value that was never encoded, such as "50%", stands for itself.
func Unescape(value string) string {
	plain, err := url.PathUnescape(value)
	if err != nil {
		return value
	}
	return plain
}

// Terms returns the labels of a text as Parse takes them, sorted.
func Terms(text string) (terms []string) {
	values := Map(text)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		terms = append(terms, name+"="+values[name])
	}
	return terms
}
