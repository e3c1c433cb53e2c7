package column

import (
	"slices"
	"sort"
)

// An Interner assigns consecutive IDs to distinct values.
type Interner[T comparable] struct {
	IDs    map[T]uint32
	Values []T
}

// Intern returns the ID of value, and assigns the next ID if value is new.
func (in *Interner[T]) Intern(value T) uint32 {
	id, ok := in.IDs[value]
	if !ok {
		if in.IDs == nil {
			in.IDs = map[T]uint32{}
		}
		id = uint32(len(in.Values))
		in.IDs[value] = id
		in.Values = append(in.Values, value)
	}
	return id
}

// AppendUint32s appends values to dst in little-endian order.
func AppendUint32s(dst []byte, values ...uint32) []byte {
	dst = slices.Grow(dst, 4*len(values))
	for _, value := range values {
		dst = le.AppendUint32(dst, value)
	}
	return dst
}

// FindEqualRange returns the elements of order, a sorted uint32 column, for which compare returns 0.
func FindEqualRange(order *Column, compare func(element int) int) (elements []int) {
	count := order.Len() / 4
	index := sort.Search(count, func(i int) bool { return compare(order.Uint32(i)) >= 0 })
	for ; index < count && compare(order.Uint32(index)) == 0; index++ {
		elements = append(elements, order.Uint32(index))
	}
	return elements
}
