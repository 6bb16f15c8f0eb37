package emit

import (
	"fmt"
	"slices"
	"strings"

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

// emitDot draws the last night's hierarchy.
func emitDot(src Source, o *Options) ([]File, error) {
	all, _ := modelsOfOneKind(src, o) // a topology table alone has none, and any other fault comes back below
	rows, err := src.Topology()
	if err != nil {
		return nil, err
	}
	last := rows[len(rows)-1]
	tree, _ := topology.FromRows(slices.DeleteFunc(rows, func(r table.Membership) bool { return r.Cluster != last.Cluster || r.Night != last.Night }))

	title := []string{strings.TrimSpace(fmt.Sprintf("%s %s", last.Cluster, last.Night)), units.Count(len(tree.Hosts), "host") + ", " + units.Count(len(tree.Levels), "level")}
	if i := slices.IndexFunc(all, func(m table.Model) bool { return m.Class != "" && m.Cluster == last.Cluster && m.Night == last.Night }); i >= 0 {
		if all[i].Source == "synth" {
			title[1] += " (synthetic)"
		}
		for _, f := range classFits(all, &all[i], tree) {
			if f != nil {
				lo, hi := f.MinSize.N, f.MaxSize.N
				title = append(title, fmt.Sprintf("%s: %s at %s, %s at %s",
					f.Class, units.Seconds(f.Curve.Time(lo)), units.Size(lo), units.Rate(float64(hi)/f.Curve.Time(hi)), units.Size(hi)))
			}
		}
	}
	var boxes []dotGroup
	for level := len(tree.Levels); level >= 1; level-- {
		boxes = append(boxes, dotLevel(tree, level)...)
	}
	return []File{fromTemplate("", "topology.dot.tmpl", map[string]any{
		"Account": src.Origin(), "Title": slices.DeleteFunc(title, func(s string) bool { return s == "" }), "Groups": boxes,
	})}, nil
}

func dotLevel(tree *topology.Tree, level int) []dotGroup {
	id := func(level, group int) string { return fmt.Sprintf("g%d_%d", level, group) }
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
