package refs

import (
	"slices"

	"nbscout/notebook"
)

// ListParameters returns the notebook's parameters: the stored widgets, the widgets declared in its code or through
// %run, and the variables of the parameters cell. A default that is not a known string is empty, and secrets are
// masked.
func (s *Script) ListParameters() []notebook.Param {
	r := newResolver()
	defer r.release()
	r.collectsParams = true
	r.secrets.onSecret = s.OnSecret
	r.interpretScript(s, nil)
	return r.params
}

func (r *resolver) recordParameter(name string, defaultValue value) {
	if !r.collectsParams || hasPlaceholder(name) || len(r.params) >= maxItems {
		return
	}
	name = formatName(name)
	if slices.ContainsFunc(r.params, func(p notebook.Param) bool { return p.Name == name }) {
		return
	}
	// The value is masked as an assignment, because a password is detected by its variable name.
	prefix := name + ` = "`
	masked := formatName(prefix + defaultValue.text + `"`)
	end := len(masked) - 1
	r.params = append(r.params, notebook.Param{Name: name, Default: masked[min(len(prefix), end):end]})
}
