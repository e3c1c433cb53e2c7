package refs

import (
	"slices"
	"strings"
)

// A stepBuffer collects the steps that a parser and its callRecognizer emit.
type stepBuffer struct {
	dialect dialect
	steps   []step
}

func (b *stepBuffer) emitStep(s step) {
	s.dialect = b.dialect
	b.steps = append(b.steps, s)
}

// wrapSteps moves the steps from index mark onward into the body of s, and emits s.
func (b *stepBuffer) wrapSteps(mark int, s step) {
	if len(b.steps) == mark && s.op != opDefine {
		return
	}
	if s.block == nil {
		s.block = &block{}
	}
	s.body = slices.Clone(b.steps[mark:])
	for i := range s.body {
		s.hasEffects = s.hasEffects || s.body[i].hasEffect()
		s.returnsValue = s.returnsValue || mayReturnValue(s.body[:i+1])
	}
	b.steps = b.steps[:mark]
	b.emitStep(s)
}

// qualifyMembers emits an assignment to owner.NAME for each variable NAME assigned from step index mark onward. Members
// of an inner class are not qualified again, which would double their count at each nesting level.
func (b *stepBuffer) qualifyMembers(mark int, owner string) {
	for _, s := range b.steps[mark:] {
		if s.op == opAssign && s.value.form != opaque && !strings.Contains(s.name, ".") {
			b.emitStep(step{op: opAssign, name: owner + "." + s.name, value: expr{form: variable, text: s.name}})
		}
	}
}

// emitNamedSecret emits an opSecret for a variable that is passed under a name such as password or api_key.
func (b *stepBuffer) emitNamedSecret(name string, e *expr) {
	if e.form == variable && hasSecretSuffix(name) {
		b.emitStep(step{op: opSecret, name: name, value: *e})
	}
}
