package labels

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// Describe spells labels out for people: "mpi=Open MPI 5, rail=1".
func Describe(text string) string { return strings.Join(Terms(text), ", ") }

// Beside returns a name with the labels after it, if there are any: "n1,n2 (rail=1)".
func Beside(name, text string) string {
	if text == "" {
		return name
	}
	return name + " (" + Describe(text) + ")"
}

// DescribeSetting names a key's cluster and labels for people. Without either it returns "".
func DescribeSetting(k *table.Key) string {
	if k.Cluster == "" || k.Labels == "" {
		return k.Cluster + Describe(k.Labels)
	}
	return k.Cluster + ", " + Describe(k.Labels)
}

// Settings gathers the clusters and labels among some rows, each as schema.Setting gives it.
type Settings map[table.Key]bool

// SettingsOf returns the settings of the models that count.
func SettingsOf(all []table.Model, counts func(*table.Model) bool) Settings {
	settings := Settings{}
	for i := range all {
		if counts(&all[i]) {
			settings.Add(&all[i].Key)
		}
	}
	return settings
}

// Add takes in a row's key.
func (s Settings) Add(k *table.Key) { s[schema.Setting(k)] = true }

// Sorted returns the settings in table order.
func (s Settings) Sorted() []table.Key {
	return slices.SortedFunc(maps.Keys(s), func(a, b table.Key) int { return schema.CompareKeys(&a, &b) })
}

// mostChoices bounds the choices that an error lists.
const mostChoices = 30

// Only returns the one setting, or the zero key if there is none. If there are several, the error says that
// the product, such as "a prediction", is of one, and lists the flags that choose each.
func (s Settings) Only(product string) (table.Key, error) {
	all := s.Sorted()
	switch len(all) {
	case 0:
		return table.Key{}, nil
	case 1:
		return all[0], nil
	}
	names := tellingNames(all)
	var choices []string
	for _, k := range all[:min(len(all), mostChoices)] {
		choices = append(choices, whereFlags(&k, names))
	}
	if more := len(all) - mostChoices; more > 0 {
		choices = append(choices, fmt.Sprintf("%d more", more))
	}
	return table.Key{}, fmt.Errorf("the input's measurements differ in %s, and %s is made of one kind; choose with %s",
		strings.Join(names, " and "), product, strings.Join(choices, ", or "))
}

// tellingNames returns as few of "cluster" and the labels' names as tell the settings apart.
func tellingNames(settings []table.Key) []string {
	used := map[string]string{}
	for _, k := range settings {
		maps.Copy(used, Map(k.Labels))
	}
	names := append([]string{"cluster"}, slices.Sorted(maps.Keys(used))...)
	for i := len(names) - 1; i >= 0; i-- {
		fewer := slices.Delete(slices.Clone(names), i, i+1)
		distinct := map[string]bool{}
		for _, k := range settings {
			distinct[whereFlags(&k, fewer)] = true
		}
		if len(distinct) == len(settings) {
			names = fewer
		}
	}
	return names
}

// whereFlags returns the flags that select a key's values of some names, ready for a shell.
func whereFlags(k *table.Key, names []string) string {
	var flags []string
	for _, name := range names {
		flags = append(flags, "--where "+text.ShellWord(name+"="+Value(k, name)))
	}
	return strings.Join(flags, " ")
}
