package ingest

import (
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// What a matrix lacks must not pass for healthy: a dead host may leave nothing but an empty row and column.

// maxMissingPairs bounds the pairs that one file lists as missing.
const maxMissingPairs = 100_000

// pairSet holds which cells of a matrix gave a row, by the columns of their hosts.
type pairSet struct {
	hosts int
	has   []bool
}

func newPairSet(hosts int) pairSet { return pairSet{hosts, make([]bool, hosts*hosts)} }

func (s pairSet) add(cell matrixCell) {
	if cell.from >= 0 {
		s.has[cell.from*s.hosts+cell.to] = true
	}
}

// reportMissingRows names a matrix that lacks rows. A triangle needs none for its first or last host.
func (m *matrix) reportMissingRows(r *reader, isFull bool) {
	hosts := 0
	for _, isSummary := range m.isSummary {
		if !isSummary {
			hosts++
		}
	}
	if len(m.rows) < hosts-1 || isFull && len(m.rows) < hosts {
		r.skipAt(m.line, "the matrix has %s for its %d hosts; they are kept", units.Count(len(m.rows), "row"), hosts)
	}
}

// reportEmptyCells lists the pairs that have no figure as missing. In a full matrix it also warns of those that have
// one direction's only.
func (m *matrix) reportEmptyCells(r *reader, key table.Key, measured pairSet, isFull bool) {
	var empty int
	var example string
	for i, a := range m.hosts {
		for j, b := range m.hosts[:i] {
			there, back := measured.has[j*measured.hosts+i], measured.has[i*measured.hosts+j]
			if m.isSummary[i] || m.isSummary[j] || there && back || !isFull && (there || back) {
				continue
			}
			empty++
			if example == "" {
				example = b + "-" + a
			}
			if !there && !back && len(r.result.Missing) < maxMissingPairs {
				key.SrcHost, key.DstHost = b, a
				r.result.Missing = append(r.result.Missing, key)
			}
		}
	}
	if empty > 0 {
		r.warn("%s:%d: the matrix lacks a figure for %s, such as %s", r.name, m.line, units.Count(empty, "pair"), example)
	}
}
