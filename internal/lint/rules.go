//go:build ruleguard

// Package gorules holds the rules of plain code that golangci-lint applies through gocritic.
package gorules

import "github.com/quasilyte/go-ruleguard/dsl"

func hiddenSideEffect(m dsl.Matcher) {
	m.Match(
		`if $init; $_ { $*_ }`,
		`if $init; $_ { $*_ } else { $*_ }`,
		`if $init; $_ { $*_ } else if $*_ { $*_ }`,
		`switch $init; { $*_ }`,
		`switch $init; $_ { $*_ }`,
	).
		Where(m["init"].Node.Is("ExprStmt") || m["init"].Node.Is("IncDecStmt")).
		At(m["init"]).
		Report(`put $init on a line of its own, before the condition`)
}

func eagerOr(m dsl.Matcher) {
	m.Match(`cmp.Or($*_)`).
		Where(m["$$"].Type.Is("error")).
		Report(`cmp.Or runs every step, even after one has failed; check each error in turn, or use errors.Join`)
}

func mapAsCondition(m dsl.Matcher) {
	m.Match(`map[bool]$_{$*_}[$_]`).Report(`write an if`)
}
