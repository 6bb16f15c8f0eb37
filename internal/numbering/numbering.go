// Package numbering gives values small numbers, so that large tables need not repeat them.
package numbering

// Of numbers values from 0, as they first come. The zero value is empty.
type Of[T comparable] struct {
	Values  []T // by number
	numbers map[T]int32
}

// Number returns a value's number.
func (n *Of[T]) Number(value T) int32 {
	number, isKnown := n.numbers[value]
	if !isKnown {
		if n.numbers == nil {
			n.numbers = map[T]int32{}
		}
		number = int32(len(n.Values))
		n.numbers[value], n.Values = number, append(n.Values, value)
	}
	return number
}
