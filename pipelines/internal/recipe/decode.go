package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/text"
)

// decode sets the recipe's fields from its text.
func (r *Recipe) decode(source []byte) error {
	var document map[string]any
	err := toml.Unmarshal(source, &document)
	if fault, hasPlace := errors.AsType[*toml.DecodeError](err); hasPlace {
		line, _ := fault.Position()
		return fmt.Errorf("%s:%d: %s", r.Path, line, strings.TrimPrefix(fault.Error(), "toml: "))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.Path, err)
	}
	r.lines = indexLines(source)
	return r.decodeTable(sections[0], nil, document)
}

// decodeTable sets a section's flags from a table, in the order of its lines.
func (r *Recipe) decodeTable(s section, at place, table map[string]any) error {
	byKey := s.flagsByKey(r)
	byLine := func(a, b string) int { return cmp.Or(r.lines.of(at.key(a))-r.lines.of(at.key(b)), cmp.Compare(a, b)) }
	for _, written := range slices.SortedFunc(maps.Keys(table), byLine) {
		key, here := strings.ToLower(written), at.key(written)
		inner := slices.IndexFunc(sections[1:], func(inner section) bool { return inner.name == key })
		var err error
		switch {
		case byKey[key] != nil:
			err = r.setFlag(byKey[key], here, table[written])
		case at == nil && inner >= 0:
			err = r.decodeSection(sections[1+inner], here, table[written])
		default:
			err = r.fault(here, "there is no key %q; the nearest is %q", text.Excerpt(here.String()), nearestKey(s, key))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Recipe) decodeSection(s section, at place, value any) error {
	if !s.isRepeated {
		table, isTable := value.(map[string]any)
		if !isTable {
			return r.fault(at, "this key takes no %s; write it once, as [%s]", typeName(value), s.name)
		}
		return r.decodeTable(s, at, table)
	}
	items, isArray := value.([]any)
	if !isArray {
		items = []any{value}
	}
	for i, item := range items {
		table, isTable := item.(map[string]any)
		if !isTable {
			return r.fault(at, "this key takes no %s; write each as [[%s]]", typeName(item), s.name)
		}
		here := at
		if isArray {
			here = at.item(i)
		}
		if err := r.decodeTable(s, here, table); err != nil {
			return err
		}
	}
	return nil
}

// flagsByKey defines the section's flags on a recipe.
func (s section) flagsByKey(r *Recipe) map[string]*pflag.Flag {
	set := flags.NewSet()
	s.define(r, set)
	byKey := map[string]*pflag.Flag{}
	set.VisitAll(func(flag *pflag.Flag) {
		for _, key := range flags.Keys(flag) {
			byKey[key] = flag
		}
	})
	return byKey
}

// allKeys lists every section and every key, each as its section's name and its own.
func allKeys() (keys [][2]string) {
	for _, s := range sections {
		if s.name != "" {
			keys = append(keys, [2]string{"", s.name})
		}
		for _, key := range slices.Sorted(maps.Keys(s.flagsByKey(&Recipe{}))) {
			keys = append(keys, [2]string{s.name, key})
		}
	}
	return keys
}

// nearestKey prefers a like key of the same table, and then one of the same name in another.
func nearestKey(s section, unknown string) (nearest string) {
	const letterCost, otherTableCost = 2, 5
	least := math.MaxInt
	for _, key := range allKeys() {
		cost := letterCost * levenshtein.ComputeDistance(key[1], text.Excerpt(unknown))
		if key[0] != s.name {
			cost += otherTableCost
		}
		if cost < least {
			least = cost
			nearest = strings.TrimPrefix(key[0]+"."+key[1], ".")
		}
	}
	return nearest
}
