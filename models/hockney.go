package models

import "github.com/pongfit/pongfit/table"

// fitHockney fits time = intercept + slope·size: a piecewise model of one segment.
func fitHockney(m *table.Model, points []point, o Options) {
	fitSegments(m, points, o, 1)
}
