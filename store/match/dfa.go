package match

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A dfa tests whether a program matches, with one table lookup per byte. Package regexp, which simulates the program at
// every byte, is used only to find the spans in displayed texts. States are built lazily. A dfa is not safe for
// concurrent use.
type dfa struct {
	prog     *syntax.Prog
	states   []dfaState
	rows     map[string]int32
	ascii    []int32            // 256 entries per state: the next state's row, unbuilt or matched
	nonASCII map[[2]int32]int32 // by row and rune, for non-ASCII runes and endOfText
	starts   [4]int32
	seen     []bool
}

// A dfaState is the set of instructions pending on the next rune, and the previous rune's kind, for ^ and \b.
type dfaState struct {
	pending      []uint32
	previousKind int
}

const (
	unbuilt int32 = 0
	matched int32 = -1

	// The cache is reset at these limits, which bound its size to a few megabytes.
	maxStates   = 2048
	maxNonASCII = 1 << 16

	endOfText rune = -1
)

// representativeRunes has one rune of each kind that empty-width assertions distinguish.
var representativeRunes = [4]rune{endOfText, '\n', 'a', ' '}

func classifyRune(r rune) int {
	switch {
	case r == endOfText:
		return 0
	case r == '\n':
		return 1
	case syntax.IsWordChar(r):
		return 2
	}
	return 3
}

func newDFA(prog *syntax.Prog) *dfa {
	d := &dfa{prog: prog, seen: make([]bool, len(prog.Inst))}
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.states = make([]dfaState, 1) // row 0 is reserved for unbuilt
	d.ascii = make([]int32, 256, 16*256)
	d.rows = map[string]int32{}
	d.nonASCII = map[[2]int32]int32{}
	for kind := range d.starts {
		d.starts[kind] = d.internState(dfaState{previousKind: kind})
	}
}

// matchRange reports whether text[lo:hi] contains a match. Assertions also examine the adjacent text.
func (d *dfa) matchRange(text string, lo, hi int) bool {
	before, after := endOfText, endOfText
	if lo > 0 {
		before = rune(text[lo-1])
	}
	if hi < len(text) {
		after, _ = utf8.DecodeRuneInString(text[hi:])
	}
	row, table := d.starts[classifyRune(before)], d.ascii
	text = text[lo:hi]
	for i := 0; i < len(text); i++ {
		next := table[int(row)+int(text[i])]
		if next > unbuilt {
			row = next
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		row = d.findTransition(row, r)
		if row == matched {
			return true
		}
		table = d.ascii
		i += size - 1
	}
	return d.findTransition(row, after) == matched
}

func (d *dfa) findTransition(row int32, r rune) int32 {
	isASCII := 0 <= r && r < utf8.RuneSelf
	var next int32
	if isASCII {
		next = d.ascii[row+r]
	} else {
		next = d.nonASCII[[2]int32{row, r}]
	}
	if next != unbuilt {
		return next
	}
	from := d.states[row/256]
	if len(d.states) >= maxStates || len(d.nonASCII) >= maxNonASCII {
		d.reset()
		row = d.internState(from)
	}
	next = matched
	if to, found := d.computeNextState(from, r); !found {
		next = d.internState(to)
	}
	if isASCII {
		d.ascii[row+r] = next
	} else {
		d.nonASCII[[2]int32{row, r}] = next
	}
	return next
}

// computeNextState returns the state after r, or reports that a match ends before r.
func (d *dfa) computeNextState(from dfaState, r rune) (to dfaState, found bool) {
	satisfiedOps := syntax.EmptyOpContext(representativeRunes[from.previousKind], r)
	clear(d.seen)
	stack := append(slices.Clone(from.pending), uint32(d.prog.Start))
	for len(stack) > 0 {
		pc := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if d.seen[pc] {
			continue
		}
		d.seen[pc] = true
		inst := &d.prog.Inst[pc]
		switch inst.Op {
		case syntax.InstMatch:
			return to, true
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^satisfiedOps == 0 {
				stack = append(stack, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				to.pending = append(to.pending, inst.Out)
			}
		}
	}
	slices.Sort(to.pending)
	return dfaState{pending: slices.Compact(to.pending), previousKind: classifyRune(r)}, false
}

// internState returns the table offset of the transitions of state, adding state if it is new.
func (d *dfa) internState(state dfaState) int32 {
	key := []byte{byte(state.previousKind)}
	for _, pc := range state.pending {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	row, ok := d.rows[string(key)]
	if !ok {
		row = int32(len(d.ascii))
		d.rows[string(key)] = row
		d.states = append(d.states, state)
		d.ascii = append(d.ascii, make([]int32, 256)...)
	}
	return row
}
