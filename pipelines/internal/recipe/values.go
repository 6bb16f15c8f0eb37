package recipe

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/internal/flags"
)

// TOML's types, as messages name them.
const (
	aString  = "string"
	aWhole   = "integer"
	aFloat   = "float"
	aBoolean = "boolean"
	anArray  = "array"
	aTable   = "table"
)

func typeName(value any) string {
	switch value.(type) {
	case string:
		return aString
	case int64:
		return aWhole
	case float64:
		return aFloat
	case bool:
		return aBoolean
	case []any:
		return anArray
	case map[string]any:
		return aTable
	}
	return "date or time"
}

// accepted says what a key takes, for each type of flag.
var accepted = map[string]struct {
	types, items []string // items are what its array or table may hold
	advice       string
}{
	flags.TypeText:     {[]string{aString}, nil, "a text in quotes"},
	"bool":             {[]string{aBoolean}, nil, "true or false"},
	flags.TypeCount:    {[]string{aWhole}, nil, "a whole number"},
	flags.TypeQuantity: {[]string{aWhole, aFloat, aString}, nil, "a number, or in quotes a number with its unit"},
	"stringSlice":      {[]string{anArray}, []string{aString}, `an array of texts, such as ["a", "b"]`},
	flags.TypeList:     {[]string{anArray}, []string{aString}, `an array of texts, such as ["a", "b"]`},
	flags.TypeNumbers:  {[]string{aWhole, aString, anArray}, []string{aWhole, aString}, `a list such as [8, "1KiB"]`},
	flags.TypePairs: {
		[]string{aTable}, []string{aString, aWhole, aFloat, aBoolean}, `a table such as { name = "value" }`,
	},
}

// mostCount bounds ranks, nights and days, so that no sum of them overflows.
const mostCount = 10_000_000

// setFlag gives a flag a key's value. Zero, false and the empty text leave it at its default.
func (r *Recipe) setFlag(flag *pflag.Flag, at place, value any) error {
	if err := r.checkType(flag, at, value, accepted[flag.Value.Type()].types); err != nil {
		return err
	}
	isZero := value == "" || value == false || value == int64(0) || value == 0.0
	if isZero && (value == "" || flag.Value.Type() != flags.TypeNumbers) { // a size may well be 0
		return nil
	}
	r.given[at.id()] = true
	switch value := value.(type) {
	case []any:
		return r.setArray(flag, at, value)
	case map[string]any:
		return r.setPairs(flag, at, value)
	case int64:
		if flag.Value.Type() == flags.TypeCount && value >= mostCount {
			return r.fault(at, "%s is %d, which is out of range", at, value)
		}
	}
	return r.setText(flag, at, fmt.Sprint(value))
}

func (r *Recipe) checkType(flag *pflag.Flag, at place, value any, types []string) error {
	if slices.Contains(types, typeName(value)) {
		return nil
	}
	return r.fault(at, "this key takes no %s; %s takes %s", typeName(value), at, accepted[flag.Value.Type()].advice)
}

func (r *Recipe) setText(flag *pflag.Flag, at place, text string) error {
	if err := flag.Value.Set(text); err != nil {
		return r.fault(at, "%s: %w", at, err)
	}
	return nil
}

func (r *Recipe) setArray(flag *pflag.Flag, at place, items []any) error {
	var texts []string
	for i, item := range items {
		if err := r.checkType(flag, at.item(i), item, accepted[flag.Value.Type()].items); err != nil {
			return err
		}
		texts = append(texts, fmt.Sprint(item))
	}
	if words, isWords := flag.Value.(pflag.SliceValue); isWords {
		return words.Replace(texts) // as they are, without splitting them at commas
	}
	if flag.Value.Type() == flags.TypeNumbers && texts != nil {
		return r.setText(flag, at, strings.Join(texts, ","))
	}
	for i, text := range texts {
		if err := r.setText(flag, at.item(i), text); err != nil {
			return err
		}
	}
	return nil
}

func (r *Recipe) setPairs(flag *pflag.Flag, at place, pairs map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		if err := r.checkType(flag, at.key(name), pairs[name], accepted[flags.TypePairs].items); err != nil {
			return err
		}
		if _, isFloat := pairs[name].(float64); isFloat {
			return r.fault(at.key(name), "%s: put the value in quotes, so that 4.10 is not taken for 4.1", at.key(name))
		}
		if strings.Contains(name, "=") {
			return r.fault(at.key(name), "%s: the name %q has an equals sign; leave it out", at, name)
		}
		if err := r.setText(flag, at.key(name), fmt.Sprint(name, "=", pairs[name])); err != nil {
			return err
		}
	}
	return nil
}
