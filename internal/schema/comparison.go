package schema

import "github.com/pongfit/pongfit/table"

// Comparisons lists the columns that compare prints.
var Comparisons = Keyed(func(c *table.Comparison) *table.Key { return &c.Key }, []Column[table.Comparison]{
	{"class", func(c *table.Comparison) any { return &c.Class }},
	{"base", func(c *table.Comparison) any { return &c.Base }},
	{"other", func(c *table.Comparison) any { return &c.Other }},
	{"base_s", func(c *table.Comparison) any { return &c.BaseTime }},
	{"other_s", func(c *table.Comparison) any { return &c.OtherTime }},
	{"ratio", func(c *table.Comparison) any { return &c.Ratio }},
	{"ci_lo", func(c *table.Comparison) any { return &c.CILo }},
	{"ci_hi", func(c *table.Comparison) any { return &c.CIHi }},
	{"verdict", func(c *table.Comparison) any { return &c.Verdict }},
	{"base_launches", func(c *table.Comparison) any { return &c.BaseLaunches }},
	{"other_launches", func(c *table.Comparison) any { return &c.OtherLaunches }},
	{"launches_needed", func(c *table.Comparison) any { return &c.LaunchesNeeded }},
})
