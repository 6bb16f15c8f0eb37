package compare

import (
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// Curve is what the rows of a comparison share if they differ only in their size and their sides.
type Curve struct {
	key   table.Key
	class string
}

// CurveOf returns the curve that a row lies on.
func CurveOf(row *table.Comparison) Curve {
	const across = schema.AcrossNights | schema.AcrossRuns | schema.AcrossPairs | schema.AcrossSizes
	return Curve{across.Of(&row.Key), row.Class}
}

// IsSameLine reports whether two rows are of one curve and of the same two sides.
func IsSameLine(a, b *table.Comparison) bool {
	return a.Base == b.Base && a.Other == b.Other && CurveOf(a) == CurveOf(b)
}

// Title names the curve's op and metric, and the conditions that set it apart.
func (c Curve) Title() string { return c.TitleAs(strings.TrimSpace(c.key.Op + " " + c.key.Metric)) }

// TitleAs is Title with other words for the op and the metric.
func (c Curve) TitleAs(timed string) string {
	parts := []string{timed}
	names := []string{"variant", "cluster", "source", "nprocs", "ppn", "concurrency", "problem_size", "msgs"}
	for _, name := range names {
		value := labels.Value(&c.key, name)
		isUsual := name == "source" && value == "native" || name == "msgs" && value == "1"
		if value != "" && !isUsual {
			parts = append(parts, name+"="+value)
		}
	}
	parts = append(parts, labels.Terms(c.key.Labels)...)
	if c.class != "" {
		parts = append(parts, "within a node")
	}
	return strings.Join(parts, ", ")
}
