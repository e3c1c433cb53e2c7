package simhash

import "iter"

// A unionFind is a disjoint-set forest. Each element is the index of its parent.
type unionFind []int32

func newUnionFind(n int) unionFind {
	f := make(unionFind, n)
	for i := range f {
		f[i] = int32(i)
	}
	return f
}

func (f unionFind) findRoot(x int32) int32 {
	for f[x] != x {
		f[x] = f[f[x]]
		x = f[x]
	}
	return x
}

func (f unionFind) mergeSets(x, y int32) {
	x, y = f.findRoot(x), f.findRoot(y)
	f[max(x, y)] = min(x, y)
}

// listSets returns the members, in ascending order, of each set whose root satisfies include.
func (f unionFind) listSets(include func(root int32) bool) [][]int32 {
	var sets [][]int32
	setIndexes := make([]int32, len(f))
	for x := range int32(len(f)) {
		root := f.findRoot(x)
		switch {
		case !include(root):
		case root == x: // a root is the minimum of its set, so it is visited first
			setIndexes[x] = int32(len(sets))
			sets = append(sets, []int32{x})
		default:
			sets[setIndexes[root]] = append(sets[setIndexes[root]], x)
		}
	}
	return sets
}

// linkedLists stores many linked lists of unionFind elements. A list is identified by the 1-based index of its first
// node; 0 is the empty list.
type linkedLists []listNode

type listNode struct {
	member int32
	next   int32
	skip   int32 // the skip pointer; every node before its target is in the same set as member
}

func (c *linkedLists) reset() { *c = (*c)[:0] }

func (c *linkedLists) getFirstMember(list int32) int32 { return (*c)[list-1].member }

func (c *linkedLists) push(list, member int32) int32 {
	*c = append(*c, listNode{member: member, next: list, skip: list})
	return int32(len(*c))
}

// iterateUnconnectedMembers yields each member of list that is not connected to x at the time it is reached. It caches
// skipped runs in the skip pointers, so a list whose members are all connected takes one step.
func (c *linkedLists) iterateUnconnectedMembers(list, x int32, sets unionFind) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		links := *c
		for list != 0 {
			l, root := &links[list-1], sets.findRoot(x)
			if sets.findRoot(l.member) != root {
				if !yield(l.member) {
					return
				}
				if sets.findRoot(l.member) != sets.findRoot(x) {
					list = l.next
				}
				continue
			}
			for l.skip != 0 && sets.findRoot(links[l.skip-1].member) == root {
				l.skip = links[l.skip-1].skip
			}
			list = l.skip
		}
	}
}
