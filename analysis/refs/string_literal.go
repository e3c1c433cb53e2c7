package refs

import (
	"strings"

	"nbscout/analysis/ascii"
)

// parseStringLiteral parses a string token: its prefix, quotes, escapes and interpolation.
func parseStringLiteral(d dialect, token string) expr {
	prefix := token[:ascii.CountPrefix(token, ascii.IsWord)]
	if d == rlang && prefix != "" {
		body, n := scanRawString(token[len(prefix):])
		if n > 0 {
			return newLiteral(body)
		}
	}
	quote := findOpeningQuote(d, token[len(prefix):])
	body := strings.TrimSuffix(token[len(prefix)+len(quote):], quote)
	raw := strings.ContainsAny(prefix, "rR")
	if d == scala {
		raw = prefix == "raw" || len(quote) == 3 && prefix == ""
	}
	if !raw && strings.IndexByte(body, '\\') >= 0 {
		body = unescapeString(body)
	}
	switch {
	case d == scala && prefix != "":
		return interpolateTemplate(body, scanDollarField, func(code string) expr { return parseEmbeddedCode(d, code) })
	case strings.ContainsAny(prefix, "fF"):
		return interpolateTemplate(body, scanBraceField, func(code string) expr { return parseEmbeddedCode(d, code) })
	}
	return newLiteral(body)
}

// unescapeString decodes the escape sequences in s that affect SQL and paths, and preserves the others.
func unescapeString(s string) string {
	b := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '\\' {
			after := ascii.PeekByte(s, i+1)
			switch after {
			case 'n', 'r', 't':
				c, i = '\n', i+1
			case '\\', '"', '\'':
				c, i = after, i+1
			case '\n':
				i++
				continue
			}
		}
		b = append(b, c)
	}
	return string(b)
}

// A fieldScanner returns the content and length of the template field at the start of s.
// n is 0 if there is no field, and -1 if the first byte is escaped by doubling.
type fieldScanner func(s string) (content string, n int)

// scanBraceField is the fieldScanner for {name}.
func scanBraceField(s string) (string, int) {
	switch {
	case (s[0] == '{' || s[0] == '}') && ascii.PeekByte(s, 1) == s[0]:
		return "", -1
	case s[0] == '{':
		n := measureBraces(s)
		if n > 0 {
			return s[1 : n-1], n
		}
	}
	return "", 0
}

// scanDollarField is the fieldScanner for $name and ${name}.
func scanDollarField(s string) (string, int) {
	after := ascii.PeekByte(s, 1)
	switch {
	case s[0] != '$':
	case after == '$':
		return "", -1
	case after == '{':
		n := measureBraces(s[1:])
		if n > 0 {
			return s[2:n], n + 1
		}
	case ascii.IsLetter(after) || after == '_':
		n := 1 + ascii.CountPrefix(s[1:], ascii.IsWord)
		return s[1:n], n
	}
	return "", 0
}

// scanPercentField is the fieldScanner for %s and %(name)s.
func scanPercentField(s string) (string, int) {
	if s[0] != '%' {
		return "", 0
	}
	if ascii.PeekByte(s, 1) == '%' {
		return "", -1
	}
	name, n := "", 1
	if ascii.PeekByte(s, 1) == '(' {
		name = s[2 : 2+ascii.CountPrefix(s[2:], ascii.IsWord)]
		n = min(len(name)+3, len(s))
	}
	n += ascii.CountPrefix(s[n:], func(c byte) bool { return ascii.IsDigit(c) || c == '.' })
	if strings.IndexByte("sdifr", ascii.PeekByte(s, n)) < 0 {
		return "", 0
	}
	return name, n + 1
}

// interpolateTemplate returns the concatenation of the literal parts of s and the result of fill for each field.
func interpolateTemplate(s string, field fieldScanner, fill func(content string) expr) expr {
	var parts []expr
	offset := 0
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c != '{' && c != '}' && c != '$' && c != '%' {
			continue
		}
		content, n := field(s[i:])
		if n == 0 {
			continue
		}
		if parts == nil {
			parts = make([]expr, 0, 3)
		}
		if i > offset {
			parts = append(parts, newLiteral(s[offset:i]))
		}
		if n < 0 {
			i++
			offset = i
			continue
		}
		parts = append(parts, fill(content))
		offset = i + n
		i = offset - 1
	}
	if offset == 0 {
		return newLiteral(s)
	}
	if offset < len(s) {
		parts = append(parts, newLiteral(s[offset:]))
	}
	return expr{form: concat, args: parts}
}

// parseEmbeddedCode parses code, the expression inside a template field.
func parseEmbeddedCode(d dialect, code string) expr {
	n := ascii.CountPrefix(code, ascii.IsDotted)
	if n == len(code) || code[n] == ':' || code[n] == '!' {
		return expr{form: variable, text: code[:n]}
	}
	p := newParser(d, code)
	defer p.release()
	return p.parseExpr()
}

// parseSQLTemplate parses a name or string in SQL, where $x and ${x} are widgets or settings.
func parseSQLTemplate(s string) expr {
	if strings.Contains(s, "{") && !strings.Contains(s, "${") {
		// Each {name} is a field of a later format call or a keyword argument of spark.sql. Braces that contain a comma
		// are a glob.
		s = strings.NewReplacer("{{", "{", "}}", "}").Replace(s)
		return interpolateTemplate(s, scanBraceField, func(name string) expr {
			if strings.Contains(name, ",") {
				return newLiteral("{" + name + "}")
			}
			return expr{text: name}
		})
	}
	return interpolateTemplate(s, scanDollarField, func(name string) expr {
		for _, namespace := range [...]string{"hiveconf:", "hivevar:", "sparkconf:"} {
			name = strings.TrimPrefix(name, namespace)
		}
		if name, defaultValue, ok := strings.Cut(name, "="); ok { // Zeppelin's form syntax is ${name=default,a|b}
			defaultValue, _, _ = strings.Cut(defaultValue, ",")
			return newExpr(setting, "", newLiteral(name), newLiteral(defaultValue))
		}
		return newExpr(setting, "", newLiteral(name))
	})
}
