package labels

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Where selects rows by their labels and key columns. A row must match every name that is given, and one of the
// values given for it. An empty value selects the rows that have none. The zero Where selects all rows.
type Where []Condition

// Condition is the values that one label or key column may have.
type Condition struct {
	Name   string
	Values []string // as Value spells them
}

// ParseWhere reads conditions given as KEY=VALUE, one to an argument.
func ParseWhere(terms ...string) (Where, error) {
	var where Where
	for _, term := range terms {
		name, value, found := strings.Cut(term, "=")
		name = strings.TrimSpace(name)
		if !found || name == "" {
			return nil, fmt.Errorf("%q is no condition; write KEY=VALUE, such as rail=1 or op=pingpong", term)
		}
		value, err := spell(name, strings.TrimSpace(value))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", term, err)
		}
		i := slices.IndexFunc(where, func(c Condition) bool { return c.Name == name })
		if i < 0 {
			i = len(where)
			where = append(where, Condition{Name: name})
		}
		where[i].Values = append(where[i].Values, value)
	}
	return where, nil
}

// spell returns a condition's value as Value would return it.
func spell(name, value string) (string, error) {
	column, isColumn := schema.KeyColumn(name)
	if !isColumn {
		if _, miscased := schema.KeyColumn(strings.ToLower(name)); miscased {
			return "", fmt.Errorf("the column is called %s", strings.ToLower(name))
		}
		return value, CheckName(name)
	}
	_, isNumber := column.Field(new(table.Key)).(*table.Int)
	switch {
	case value == "":
		return "", nil
	case name == "labels":
		return Normalize(value)
	case name == "night" && !table.IsNight(value):
		return "", fmt.Errorf("%q is no night; write it as YYYY-MM-DD", value)
	case name == "size_bytes":
		size, err := units.ParseSize(value)
		return fmt.Sprint(size), err
	case isNumber:
		number, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			return "", fmt.Errorf("%q is no whole number", value)
		}
		return strconv.FormatInt(number, 10), nil
	}
	return value, nil
}

// Value returns the key column or the label of a name as text, or "" if the key has none.
func Value(k *table.Key, name string) string {
	column, isColumn := schema.KeyColumn(name)
	if !isColumn {
		return Get(k.Labels, name)
	}
	switch field := column.Field(k).(type) {
	case *string:
		return *field
	case *table.Int:
		if field.Known {
			return strconv.FormatInt(field.N, 10)
		}
	}
	return ""
}

// Clear removes the key column or the label of a name from a key.
func Clear(k *table.Key, name string) {
	column, isColumn := schema.KeyColumn(name)
	if !isColumn {
		k.Labels = Without(k.Labels, name)
		return
	}
	switch field := column.Field(k).(type) {
	case *string:
		*field = ""
	case *table.Int:
		*field = table.Int{}
	}
}

// Match reports whether a key is selected.
func (w Where) Match(k *table.Key) bool {
	for _, c := range w {
		if !slices.Contains(c.Values, Value(k, c.Name)) {
			return false
		}
	}
	return true
}

// Only returns the conditions on labels and on the named key columns. It serves rows that have just a part of the
// key, such as findings, and models, which span sizes.
func (w Where) Only(columns ...string) Where {
	return slices.DeleteFunc(slices.Clone(w), func(c Condition) bool {
		_, isColumn := schema.KeyColumn(c.Name)
		return isColumn && c.Name != "labels" && !slices.Contains(columns, c.Name)
	})
}

// Except returns the conditions on all but the given names.
func (w Where) Except(names ...string) Where {
	return slices.DeleteFunc(slices.Clone(w), func(c Condition) bool { return slices.Contains(names, c.Name) })
}

// Terms returns the conditions as ParseWhere takes them.
func (w Where) Terms() []string {
	var terms []string
	for _, c := range w {
		for _, value := range c.Values {
			terms = append(terms, c.Name+"="+value)
		}
	}
	return terms
}
