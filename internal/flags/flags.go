// Package flags defines the kinds of value that pongfit's options take, on top of pflag.
//
// An option is defined once, as a flag. A recipe sets the same flag through its key, and a footer records it through
// [Values], so every flag here can both read its text and spell its value.
package flags

import (
	"strings"

	"github.com/spf13/pflag"
)

// The types of the flags made here. They tell a recipe which of TOML's types a key takes.
const (
	TypeText     = "string"
	TypeCount    = "count"    // a whole number
	TypeQuantity = "quantity" // a number, or a text such as "24us"
	TypeList     = "list"     // the flag may be repeated, and its key takes an array
	TypeNumbers  = "numbers"  // one text with commas; its key also takes a number or an array
	TypePairs    = "pairs"    // a repeated NAME=VALUE; its key takes a table
)

// value is a pflag.Value made of two functions. Its text is empty as long as it is at its default.
type value struct {
	kind  string
	set   func(string) error
	spell func() string
}

func (v value) Type() string          { return v.kind }
func (v value) Set(text string) error { return v.set(text) }

func (v value) String() string {
	if v.spell == nil {
		return ""
	}
	return v.spell()
}

// Func defines a flag of one of the types above. Spell may be nil for an option that no footer records.
func Func(f *pflag.FlagSet, kind, name, usage string, set func(string) error, spell func() string) {
	f.Var(value{kind, set, spell}, name, usage)
}

const (
	keyAnnotation   = "key"
	groupAnnotation = "group"
)

// SetKeys gives a flag its keys in a recipe, where they are not just its name with underscores.
// Without any, a recipe cannot set it.
func SetKeys(f *pflag.FlagSet, name string, keys ...string) {
	_ = f.SetAnnotation(name, keyAnnotation, keys) // its callers have just defined the flag
}

// Keys returns the keys that set a flag in a recipe.
func Keys(flag *pflag.Flag) []string {
	if keys, isSet := flag.Annotations[keyAnnotation]; isSet {
		return keys
	}
	return []string{strings.ReplaceAll(flag.Name, "-", "_")}
}

// NewSet returns an empty set that keeps its flags in the order of their definition.
func NewSet() *pflag.FlagSet {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.SortFlags = false
	return f
}

// AddGroup adds the flags that define makes, and marks them to stand under a heading of their own in the help.
func AddGroup(f *pflag.FlagSet, heading string, define func(*pflag.FlagSet)) {
	group := NewSet()
	define(group)
	group.VisitAll(func(flag *pflag.Flag) {
		_ = group.SetAnnotation(flag.Name, groupAnnotation, []string{heading}) // it is in the set
	})
	f.AddFlagSet(group)
}

// Setting is a flag with its value. A switch that is on has the value "true".
type Setting struct {
	Name, Value string
	IsSwitch    bool
}

// Values returns the flags of a set whose variables are not at their zero value, in the set's order.
func Values(f *pflag.FlagSet) []Setting {
	var settings []Setting
	f.VisitAll(func(flag *pflag.Flag) {
		s := Setting{Name: flag.Name, Value: flag.Value.String(), IsSwitch: flag.Value.Type() == "bool"}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			s.Value = strings.Join(list.GetSlice(), ",")
		}
		if s.Value != "" && (!s.IsSwitch || s.Value == "true") {
			settings = append(settings, s)
		}
	})
	return settings
}

// CommandLine spells those values as the flags that would set them.
func CommandLine(f *pflag.FlagSet) string {
	var words []string
	for _, s := range Values(f) {
		words = append(words, "--"+s.Name)
		if !s.IsSwitch {
			words = append(words, s.Value)
		}
	}
	return strings.Join(words, " ")
}

// AllKeys returns the keys that set any of a set's flags in a recipe.
func AllKeys(f *pflag.FlagSet) (keys []string) {
	f.VisitAll(func(flag *pflag.Flag) { keys = append(keys, Keys(flag)...) })
	return keys
}
