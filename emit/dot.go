package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// dotGroup is a box of the drawing.
type dotGroup struct {
	ID, Parent string
	Level      int
	Lines      []string
}

// dotTree is the drawing of one hierarchy.
type dotTree struct {
	Title  []string
	Groups []dotGroup
}

// emitDot draws the last night's hierarchy of each cluster and set of labels.
func emitDot(src Source, o *Options) ([]File, error) {
	all, _ := src.Models(strings.Fields(o.Model)...) // a topology table has none, and any other fault comes back below
	rows, err := src.Topology()
	if err != nil {
		return nil, err
	}
	settings, lastNights := labels.Settings{}, topology.LastNights(rows)
	for setting := range lastNights {
		settings.Add(&setting)
	}
	var trees []dotTree
	for i, setting := range settings.Sorted() {
		scope := schema.ScopeOfMember(&lastNights[setting][0])
		tree, _ := topology.FromRows(lastNights[setting])
		drawn := dotTree{Title: dotTitle(scope, tree, ofBestKind(modelsOfSetting(all, setting)))}
		prefix := "g"
		if len(settings) > 1 {
			prefix = fmt.Sprintf("t%d_g", i)
		}
		for level := len(tree.Levels); level >= 1; level-- {
			drawn.Groups = append(drawn.Groups, dotLevel(tree, level, prefix)...)
		}
		trees = append(trees, drawn)
	}
	return []File{fromTemplate("", "topology.dot.tmpl", map[string]any{"Account": src.Origin(), "Trees": trees})}, nil
}

// dotTitle names a hierarchy, and gives the times of its classes.
func dotTitle(scope table.Key, tree *topology.Tree, all []table.Model) (lines []string) {
	if name := strings.TrimSpace(labels.DescribeSetting(&scope) + " " + scope.Night); name != "" {
		lines = append(lines, name)
	}
	extent := units.Count(len(tree.Hosts), "host") + ", " + units.Count(len(tree.Levels), "level")
	i := slices.IndexFunc(all, func(m table.Model) bool { return m.Class != "" && schema.Scope(&m.Key) == scope })
	if i < 0 {
		return append(lines, extent)
	}
	if all[i].Source == "synth" {
		extent += " (synthetic)"
	}
	lines = append(lines, extent)
	for _, f := range classFits(all, &all[i], tree) {
		if f == nil {
			continue
		}
		lo, hi := f.MinSize.N, f.MaxSize.N
		lines = append(lines, fmt.Sprintf("%s: %s at %s, %s at %s", f.Class,
			units.Seconds(f.Curve.Time(lo)), units.Size(lo), units.Rate(float64(hi)/f.Curve.Time(hi)), units.Size(hi)))
	}
	return lines
}

func dotLevel(tree *topology.Tree, level int, prefix string) []dotGroup {
	id := func(level, group int) string { return fmt.Sprintf("%s%d_%d", prefix, level, group) }
	names, of := tree.Groups(level)
	boxes, members := make([]dotGroup, len(names)), make([][]string, len(names))
	for h, group := range of {
		members[group] = append(members[group], tree.Hosts[h])
	}
	if level < len(tree.Levels) {
		_, above := tree.Groups(level + 1)
		for h, group := range of {
			boxes[group].Parent = id(level+1, above[h])
		}
	}
	for g, name := range names {
		b := &boxes[g]
		b.ID, b.Level, b.Lines = id(level, g), level, []string{fmt.Sprintf("%s: %s, %s", name, topology.Class(level), units.Count(len(members[g]), "host"))}
		for i := 0; level == 1 && i < len(members[g]); i += 8 {
			b.Lines = append(b.Lines, strings.Join(members[g][i:min(i+8, len(members[g]))], "  "))
		}
	}
	return boxes
}
