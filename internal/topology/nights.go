package topology

import (
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// LastNights returns, by schema.Setting, the rows of the last night of each cluster and set of labels.
func LastNights(rows []table.Membership) map[table.Key][]table.Membership {
	last := map[table.Key][]table.Membership{}
	for _, row := range rows {
		scope := schema.ScopeOfMember(&row)
		setting := schema.Setting(&scope)
		switch own := last[setting]; {
		case own == nil || row.Night > own[0].Night:
			last[setting] = []table.Membership{row}
		case row.Night == own[0].Night:
			last[setting] = append(own, row)
		}
	}
	return last
}
