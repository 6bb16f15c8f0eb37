//go:build ruleguard

// Package gorules holds the rules of plain code, which golangci-lint applies through gocritic.
package gorules

import "github.com/quasilyte/go-ruleguard/dsl"

// Before a condition may stand only what gives it a value to test, as in "if err := f(); err != nil".
func hiddenSideEffect(m dsl.Matcher) {
	m.Match(
		`if $init; $_ { $*_ }`,
		`if $init; $_ { $*_ } else { $*_ }`,
		`if $init; $_ { $*_ } else if $*_ { $*_ }`,
		`if $init; $_ { $*_ } else if $*_ { $*_ } else { $*_ }`,
		`switch $init; { $*_ }`,
		`switch $init; $_ { $*_ }`,
	).
		Where(m["init"].Node.Is("ExprStmt") || m["init"].Node.Is("IncDecStmt") ||
			m["init"].Text.Matches(`^[^:="]*([-+*/|]= |= append\()`)).
		Report(`put $init on a line of its own, before the condition`)
}

// Comparisons for a sort order, which are ints, may be chained.
func eagerOr(m dsl.Matcher) {
	m.Match(`cmp.Or($first, $*_)`).
		Where(m["first"].Type.Is("error")).
		Report(`cmp.Or runs every step, even after one has failed; check each error in turn`)
	m.Match(`cmp.Or($_, $*_, $f($*_), $*_)`).
		Where(!m["$$"].Type.Is("int") && m["f"].Type.Is("func($*_) $_")).
		Report(`cmp.Or calls $f even when it needs no second choice; write an if`)
}

func mapAsCondition(m dsl.Matcher) {
	m.Match(`map[bool]$_{$*_}[$_]`).Report(`write an if in place of a map of true and false`)
}
