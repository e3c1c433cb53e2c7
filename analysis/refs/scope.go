package refs

import (
	"slices"
	"strings"
	"sync"
)

// A frame is the state of one function call, or of a notebook's top level.
type frame struct {
	dialect    dialect
	isFunction bool
	locals     []binding
	returned   []value
}

var framePool = sync.Pool{New: func() any { return new(frame) }}

// newFrame returns an empty frame for a function call in dialect d.
func newFrame(d dialect) *frame {
	f := framePool.Get().(*frame)
	*f = frame{dialect: d, isFunction: true, locals: f.locals[:0], returned: f.returned[:0]}
	return f
}

func (f *frame) release() { framePool.Put(f) }

type binding struct {
	name  string
	value value
}

func (r *resolver) lookupVariable(name string) value {
	for _, v := range slices.Backward(r.frame.locals) {
		if v.name == name {
			return v.value
		}
	}
	if r.state.assigned.mayContain(name) {
		if v, ok := r.state.globals[r.frame.dialect][name]; ok {
			return v
		}
	}
	owner, key, isMember := strings.CutLast(name, ".")
	if isMember && owner != "" && (r.frame.dialect != rlang || r.state.globals[rlang][owner].isKnown()) {
		items := r.lookupVariable(owner).items
		i := slices.IndexFunc(items, func(v value) bool { return v.key == key })
		if i >= 0 {
			v := items[i]
			v.key = ""
			return v
		}
	}
	// R Markdown exposes notebook parameters as params$name.
	if parameter, ok := strings.CutPrefix(name, "params."); ok && r.frame.dialect == rlang {
		return r.state.settings[parameter]
	}
	return value{}
}

// maxLocals bounds the linear search for a local variable. When it is exceeded, the oldest local is evicted.
const maxLocals = 256

func (r *resolver) assignVariable(name string, v value) {
	if v.isText && v.handle == 0 && isPlaceholder(v.text) {
		v = value{} // an unknown value yields a placeholder labelled with name
	}
	v.key = ""
	f := r.frame
	i := slices.IndexFunc(f.locals, func(b binding) bool { return b.name == name })
	if i >= 0 {
		f.locals[i].value = v
		return
	}
	globals := r.state.globals[f.dialect]
	switch {
	case f.isFunction && !strings.Contains(name, "."):
		f.locals = append(f.locals[max(len(f.locals)-maxLocals, 0):], binding{name, v})
	case (v.isKnown() || v.oversized) && !r.state.volatile[f.dialect][name]:
		globals[name] = v
		r.state.assigned.add(name)
	case r.state.assigned.mayContain(name):
		delete(globals, name)
	}
}
