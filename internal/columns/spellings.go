package columns

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/pongfit/pongfit/internal/labels"
)

// Spellings notices values of a label that may be one value typed in two ways. Its zero value is ready for use.
type Spellings struct {
	first map[string]string // by name and folded value
	noted map[string]bool   // by name and value
}

// Note takes a row's labels, and returns a warning the first time that one of them looks like an earlier value.
func (s *Spellings) Note(text string) (warning string) {
	if s.first == nil {
		s.first, s.noted = map[string]string{}, map[string]bool{}
	}
	values := labels.Map(text)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := values[name]
		if s.noted[name+"="+value] {
			continue
		}
		s.noted[name+"="+value] = true
		folded := name + "=" + strings.TrimRight(strings.ToLower(norm.NFKC.String(value)), ". ")
		if earlier, found := s.first[folded]; found {
			warning = fmt.Sprintf("%s is both %q and %q, which are kept apart; if they are one, spell them alike",
				name, earlier, value)
		} else {
			s.first[folded] = value
		}
	}
	return warning
}
