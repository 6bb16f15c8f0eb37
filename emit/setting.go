package emit

import (
	"fmt"
	"slices"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// A setting is a cluster and a set of labels. Outputs for programs hold one; those for people show all side by side.

// modelsOfSetting returns a copy of the models of one setting.
func modelsOfSetting(all []table.Model, setting table.Key) (own []table.Model) {
	for i := range all {
		if schema.Setting(&all[i].Key) == setting {
			own = append(own, all[i])
		}
	}
	return own
}

// ofOneSetting keeps the models of the only setting that has a network with the pair asked for.
// If there are several, it asks for a choice.
func ofOneSetting(all []table.Model, o *Options) ([]table.Model, error) {
	hasPair := func(m *table.Model) bool { return o.Pair == "" || m.IsPair(o.Pair) }
	settings := labels.SettingsOf(all, func(m *table.Model) bool { return hasPair(m) && models.IsOneWay(m) })
	if len(settings) == 0 {
		settings = labels.SettingsOf(all, func(m *table.Model) bool { return m.Name == "bsp" })
	}
	if len(settings) == 0 {
		return all, nil // the output says what it lacks
	}
	setting, err := settings.Only("this output")
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(m table.Model) bool { return schema.Setting(&m.Key) != setting }), nil
}

// oneSetting is a source whose models are those of one setting.
type oneSetting struct {
	Source
	setting table.Key
}

func (s oneSetting) Models(names ...string) ([]table.Model, error) {
	all, err := s.Source.Models(names...)
	own := modelsOfSetting(all, s.setting)
	if err == nil && own == nil {
		return nil, fmt.Errorf("the input has no model of %s", labels.DescribeSetting(&s.setting))
	}
	return own, err
}

// settingLines says in an output's account which cluster and labels it is of.
func settingLines(k *table.Key) (lines []string) {
	if k.Cluster != "" {
		lines = append(lines, "Cluster: "+k.Cluster)
	}
	if k.Labels != "" {
		lines = append(lines, "Labels: "+labels.Describe(k.Labels))
	}
	return lines
}

// titled puts a key's cluster and labels before a title.
func titled(k *table.Key, title string) string {
	if setting := labels.DescribeSetting(k); setting != "" {
		return setting + ": " + title
	}
	return title
}
