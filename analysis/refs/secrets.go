package refs

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"nbscout/analysis/ascii"
	"nbscout/analysis/secrets"
)

// This file finds the secrets that require evaluation, such as a key concatenated into a URL through a variable.

// reportJoinedSecrets passes the secrets in text, the result of a concatenation, to the script's OnSecret.
func (r *resolver) reportJoinedSecrets(text string, fromRoot bool) {
	if r.shouldReportSecrets(fromRoot) {
		r.secrets.reportSecrets(r.cell, text, secrets.FindSecrets(text))
	}
}

// reportSettingSecrets passes the secrets in v, the value of the setting, option or keyword
// argument name, to the script's OnSecret.
func (r *resolver) reportSettingSecrets(name string, v value) {
	if v.isText && r.shouldReportSecrets(v.fromRoot) {
		r.secrets.reportSecrets(r.cell, v.text, secrets.FindInDefault(name, v.text))
	}
}

// shouldReportSecrets reports whether secrets are passed to OnSecret. In a callee, a secret is attributed to the callee
// unless fromRoot is true.
func (r *resolver) shouldReportSecrets(fromRoot bool) bool {
	return len(r.runStack) > 0 && r.secrets.onSecret != nil && (fromRoot || !r.isInCallee())
}

// A secretReporter passes secrets to a Script's OnSecret as they appear in the notebook source.
type secretReporter struct {
	onSecret  func(cell int, kind, value string)
	unescaped map[string]string // maps each result of escapeForURL to its input
}

func (r *secretReporter) reportSecrets(cell int, text string, findings []secrets.Finding) {
	for _, f := range findings {
		isPartial := hasPlaceholder(text[f.Start:min(f.End+1, len(text))]) ||
			strings.IndexByte(text[max(f.Start-1, 0):f.End], placeholderEnd) >= 0
		if !isPartial {
			secret := text[f.Start:f.End]
			r.onSecret(cell, f.Kind, cmp.Or(r.unescaped[secret], secret))
		}
	}
}

// isURLEscapeCall reports whether receiver.name is urllib's quote or quote_plus, or Java's URLEncoder.encode.
func isURLEscapeCall(receiver, name string) bool {
	if name == "encode" {
		return receiver == "URLEncoder"
	}
	return receiver == "" || receiver == "parse" || receiver == "urllib"
}

// escapeForURL percent-encodes v for a query or, if isPath, for a path.
// It records the original text, so that a secret is reported in its unescaped form.
func (r *secretReporter) escapeForURL(v value, isPath bool) value {
	if hasPlaceholder(v.text) {
		return value{}
	}
	escaped := url.QueryEscape(v.text)
	if isPath {
		escaped = strings.ReplaceAll(strings.ReplaceAll(escaped, "+", "%20"), "%2F", "/")
	}
	if r.unescaped == nil {
		r.unescaped = map[string]string{}
	}
	r.unescaped[escaped] = v.text
	return newTextValue(escaped, v.fromRoot)
}

// evaluateSecret interprets an opSecret. Evaluating a concatenation reports the secrets in it.
func (r *resolver) evaluateSecret(s *step) {
	v := r.evaluateExpr(&s.value)
	if s.name != "" {
		r.reportSettingSecrets(s.name, v)
	}
}

// hasSecretSuffix reports whether package secrets may classify name as a secret name. It is a fast prefilter.
func hasSecretSuffix(name string) bool {
	for _, suffix := range [...]string{"password", "passwd", "pwd", "secret", "token", "key"} {
		if len(name) >= len(suffix) && ascii.HasPrefixFold(name[len(name)-len(suffix):], suffix) {
			return true
		}
	}
	return false
}

// mayJoinSecret reports whether e inserts a value into the credential field of a URL, connection string or header.
func mayJoinSecret(e *expr) bool {
	if e.form != concat && e.form != method {
		return false
	}
	return slices.ContainsFunc(e.args, func(a expr) bool { return a.form == literal && hasSecretField(a.text) })
}

// hasSecretField reports whether text, a template or one part of a concatenation, may be adjacent to a secret.
func hasSecretField(text string) bool {
	if strings.HasPrefix(text, "@") || strings.Contains(text, "}@") || strings.Contains(text, "%s@") ||
		strings.Contains(text, "Bearer ") {
		return true
	}
	for {
		name, rest, found := strings.Cut(text, "=")
		if !found {
			return false
		}
		isField := rest == "" || rest[0] == '{' || rest[0] == '%'
		if isField && (hasSecretSuffix(name) || strings.HasSuffix(name, "sig") || strings.ContainsAny(name, "?&")) {
			return true
		}
		text = rest
	}
}
