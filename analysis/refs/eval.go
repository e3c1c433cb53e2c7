package refs

import (
	"strconv"
	"strings"

	"nbscout/analysis/ascii"
)

// maxValueBytes is the maximum length of an evaluated string. A longer result is unknown.
const maxValueBytes = 256 << 10

// A value is the result of partially evaluating an expr. The zero value is unknown.
type value struct {
	text      string // the string value if isText is true; it may contain placeholders
	isText    bool
	fromRoot  bool    // the value depends on the root notebook, not only on its callees
	oversized bool    // the value is unknown because it replaces a list of more than maxItems items
	handle    Kind    // Table or Path if the value is a DeltaTable that text identifies
	key       string  // the key, if the value is a dictionary entry
	items     []value // the items of a list or dictionary, or the alternatives after a branch
}

func newTextValue(s string, fromRoot bool) value {
	return value{text: s, isText: true, fromRoot: fromRoot}
}

func (v value) isKnown() bool { return v.isText || len(v.items) > 0 }

// evalText evaluates e as a string. An unknown value becomes a placeholder.
func (r *resolver) evalText(e *expr) value {
	v := r.evaluateExpr(e)
	if v.isText && v.handle == 0 {
		return v
	}
	return newTextValue(newPlaceholder(deriveLabel(e)), false)
}

func deriveLabel(e *expr) string {
	if (e.form == setting || e.form == method || e.form == concat) && len(e.args) > 0 {
		return deriveLabel(&e.args[0])
	}
	if ascii.IsDigit(ascii.PeekByte(e.text, 0)) {
		return ""
	}
	return e.text
}

// extractNumber returns the text of e if it is a numeric literal, and otherwise "".
func extractNumber(e *expr) string {
	if e.form == opaque && ascii.IsDigit(ascii.PeekByte(e.text, 0)) {
		return e.text
	}
	return ""
}

func (r *resolver) evaluateExpr(e *expr) value {
	r.budget--
	switch e.form {
	case opaque:
		return value{oversized: e.text == oversizedListLabel}
	case literal:
		return newTextValue(e.text, false)
	case variable:
		return r.lookupVariable(e.text)
	case setting:
		v := r.state.settings[r.evalText(&e.args[0]).text]
		if v.isKnown() || len(e.args) == 1 {
			return v
		}
		return discardBlankValue(r.evaluateExpr(&e.args[1]))
	case concat, pathJoin:
		return r.evalConcat(e)
	case list:
		items := make([]value, len(e.args))
		for i := range e.args {
			items[i] = r.evaluateExpr(&e.args[i])
		}
		return value{items: items}
	case entries:
		dictionary := r.evaluateExpr(&e.args[0])
		items := make([]value, len(dictionary.items))
		for i, v := range dictionary.items {
			key := newTextValue(v.key, false)
			if v.key != "" {
				v.key = ""
				items[i].items = []value{key, v}
			}
		}
		return value{items: items, fromRoot: dictionary.fromRoot}
	case pair:
		v := r.evaluateExpr(&e.args[0])
		v.key = e.text
		return v
	case invoke:
		// In Scala, m("key") may be a Map lookup.
		hasLiteralKey := len(e.args) == 1 && e.args[0].form == literal
		if r.frame.dialect == scala && hasLiteralKey && r.state.assigned.mayContain(e.text) {
			v := r.lookupVariable(e.text + "." + e.args[0].text)
			if v.isKnown() {
				return v
			}
		}
		return r.invokeHelper(e, true)
	case method:
		return r.evalMethod(e)
	case tableHandle, pathHandle:
		v := r.evalText(&e.args[0])
		v.handle = Table
		if e.form == pathHandle {
			v.handle = Path
		}
		return v
	}
	return value{}
}

// discardBlankValue returns the unknown value if v is a blank string, since a blank default must be supplied at run
// time.
func discardBlankValue(v value) value {
	if v.isText && strings.TrimSpace(v.text) == "" {
		return value{}
	}
	return v
}

func (r *resolver) evalConcat(e *expr) value {
	if len(e.args) == 1 {
		return r.evaluateExpr(&e.args[0])
	}
	var scratch [8]string
	parts, fromRoot, size, anyText := scratch[:0], false, 0, false
	previousIsText, joinsTexts := false, false
	for i := range e.args {
		v := r.evaluateExpr(&e.args[i])
		joinsTexts = joinsTexts || previousIsText && v.isText
		previousIsText = v.isText
		if v.isText {
			anyText = true
		} else {
			v.text = extractNumber(&e.args[i])
			if v.text == "" {
				v.text = newPlaceholder(deriveLabel(&e.args[i]))
			}
		}
		if e.form == pathJoin && i > 0 && !strings.HasSuffix(parts[len(parts)-1], "/") {
			parts = append(parts, "/")
		}
		parts = append(parts, v.text)
		fromRoot = fromRoot || v.fromRoot
		size += len(v.text)
	}
	r.budget -= size / 64
	if !anyText || size > maxValueBytes {
		return value{}
	}
	text := strings.Join(parts, "")
	if joinsTexts { // literals separated by placeholders were already scanned individually
		r.reportJoinedSecrets(text, fromRoot)
	}
	return newTextValue(text, fromRoot)
}

func (r *resolver) evalMethod(e *expr) value {
	v := r.evaluateExpr(&e.args[0])
	if !v.isText {
		return value{}
	}
	r.budget -= len(v.text) / 64
	args := arguments(e.args[1:])
	switch e.text {
	case "format", "%":
		syntax := scanBraceField
		if e.text == "%" || r.frame.dialect == scala {
			syntax = scanPercentField
		}
		filled := fillTemplate(v.text, syntax, args)
		result := r.evaluateExpr(&filled)
		result.fromRoot = result.fromRoot || v.fromRoot
		return result
	case "replace":
		if len(args) < 2 || args[0].form != literal || args[0].text == "" {
			return value{}
		}
		replacement := r.evalText(&args[1]).text
		if len(replacement)*strings.Count(v.text, args[0].text) > maxValueBytes {
			return value{}
		}
		v.text = mapLiteralParts(v.text, func(s string) string { return strings.ReplaceAll(s, args[0].text, replacement) })
	case "lower", "toLowerCase":
		v.text = mapLiteralParts(v.text, strings.ToLower)
	case "upper", "toUpperCase":
		v.text = mapLiteralParts(v.text, strings.ToUpper)
	case "quote_plus", "quote", "encode":
		return r.secrets.escapeForURL(v, e.text == "quote")
	case "stripMargin":
		lines := strings.Split(v.text, "\n")
		for i, line := range lines {
			lines[i] = strings.TrimPrefix(strings.TrimLeft(line, " \t"), "|")
		}
		v.text = strings.Join(lines, "\n")
	default: // the method is strip, lstrip or rstrip
		cutset := " \t\n"
		if len(args) > 0 {
			cutset = args.findLiteral(0)
		}
		if e.text != "rstrip" {
			v.text = strings.TrimLeft(v.text, cutset)
		}
		if e.text != "lstrip" {
			v.text = strings.TrimRight(v.text, cutset)
		}
	}
	return v
}

// fillTemplate substitutes args for the fields of template.
func fillTemplate(template string, syntax fieldScanner, args arguments) expr {
	if len(args) == 1 && args[0].form == list {
		args = args[0].args
	}
	next := 0
	return interpolateTemplate(template, syntax, func(field string) expr {
		field = field[:ascii.CountPrefix(field, ascii.IsDotted)]
		n, err := strconv.Atoi(field)
		if field == "" {
			n, next = next, next+1
		} else if err != nil {
			n = -1
		}
		if e, ok := args.findArgument(n, field); ok {
			return e
		}
		return expr{text: field}
	})
}

func mapLiteralParts(s string, transform func(string) string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(s, string(placeholderStart))
		b.WriteString(transform(before))
		if !found {
			return b.String()
		}
		var label string
		label, s, _ = strings.Cut(after, string(placeholderEnd))
		b.WriteString(newPlaceholder(label))
	}
}
