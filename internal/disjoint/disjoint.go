// Package disjoint keeps track of which things have been joined, directly or through others (union-find).
package disjoint

// Sets divides the numbers from 0 into sets. It holds each number's parent.
type Sets []int

// New returns n sets of one number each.
func New(n int) Sets {
	s := make(Sets, n)
	for i := range s {
		s[i] = i
	}
	return s
}

// Root returns the member that stands for i's set.
func (s Sets) Root(i int) int {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

// Join merges b's set into a's, which keeps its root.
func (s Sets) Join(a, b int) { s[s.Root(b)] = s.Root(a) }
