package secrets

import (
	"slices"
	"strings"

	"nbscout/analysis/ascii"
)

// This file finds secrets that have no recognizable format by the name of their variable, key or option.

// findNamedSecret finds a literal assigned to a name that denotes a secret, in any of these syntaxes:
//
//	password = "…"   "password": "…"   .option("password", "…")   "password" -> "…"   PASSWORD '…'   ;password=…;
func findNamedSecret(text string, at int) Finding {
	isName := func(c byte) bool { return ascii.IsAlnum(c) || c == '_' || c == '.' || c == '-' }
	start := at - ascii.CountSuffix(sliceLookbehind(text, at), isName)
	end := at + ascii.CountPrefix(text[at:min(at+128, len(text))], isName)
	if strings.HasPrefix(text[end:], "={") && classifyName(text[start:end]) == kindPassword &&
		acceptsUnquotedValue(text, start, end, end) {
		return findBracedPassword(text, end+1)
	}
	from, to, quoted := findPairedValue(text, start, end)
	if to == 0 && strings.HasSuffix(text[start:end], "client.secret.") { // the account name is interpolated
		from, to = findKeyOnLine(text, end)
	}
	if to == 0 {
		from, to = findYAMLValue(text, start, end)
	}
	if to-from < 4 {
		return Finding{}
	}
	value := text[from:to]
	kind := classifyName(text[start:end])
	if kind == "" && mayNamePassword(text[start:end]) && quoted && strings.ContainsAny(value, "0123456789") &&
		len(value) >= 8 && !strings.Contains(value, "_") {
		kind = kindPassword
	}
	if kind == "" {
		kind = classifySuffixedName(text[start:end])
		if kind == kindPassword && !resemblesPassword(value) {
			return Finding{}
		}
	}
	// findSASSignature reports the signature of a SAS separately.
	if kind == kindKey && isSQLCredential(text, start, end) && !strings.Contains(value, "sig=") {
		kind = kindPassword
	}
	switch {
	case kind == "" || value[0] == '/' && !isProbablyRandom(value) || strings.Contains(value, "://"):
		return Finding{}
	case kind == kindPassword:
		if !quoted && strings.ContainsAny(value, "([") {
			return Finding{}
		}
		return checkPassword(text, from, to)
	case strings.ContainsAny(value, " \t") || !isProbablyRandom(value):
		return Finding{}
	}
	return Finding{kind, from, to}
}

// findPairedValue finds the literal that is paired with the name at text[start:end].
func findPairedValue(text string, start, end int) (from, to int, quoted bool) {
	i, opener := end, ascii.PeekByte(text, start-1)
	next := ascii.PeekByte(text, i)
	if next == '=' || next == ' ' && strings.HasPrefix(text[start:], "--") {
		n := ascii.CountPrefix(sliceLookahead(text, i+1), isUnquoted)
		if n > 1 && text[i+1] != '-' && acceptsUnquotedValue(text, start, end, i+1+n) {
			return i + 1, i + 1 + n, false
		}
	}
	// The quote is escaped, as in JSON inside a string literal.
	if ascii.PeekByte(text, i) == '\\' && ascii.PeekByte(text, start-2) == '\\' {
		i++
	}
	// R quotes a non-syntactic name, such as an HTTP header name, with backticks.
	quotedName := (ascii.IsQuote(opener) || opener == '`' && strings.HasPrefix(text[i:], "` = ")) &&
		ascii.PeekByte(text, i) == opener
	if quotedName {
		i++
	}
	if quotedName && isEnvironmentCall(strings.TrimRight(sliceLookbehind(text, start-1), " \r\n")) {
		from, to = findEnvironmentDefault(text, start-1)
		if to > 0 {
			return from, to, true
		}
	}
	rest := sliceLookahead(text, i)
	isGap := func(c byte) bool { return ascii.IsSpace(c) || strings.IndexByte("=:,<->]\\", c) >= 0 }
	gap := rest[:ascii.CountPrefix(rest, isGap)]
	typed := strings.TrimPrefix(strings.TrimPrefix(rest[len(gap):], "String"), "str")
	if ascii.HasPrefixFold(rest, " DEFAULT ") &&
		strings.HasSuffix(strings.ToUpper(sliceLookbehind(text, start)), "WIDGET TEXT ") {
		i, gap = i+len(" DEFAULT"), "="
	} else if strings.HasPrefix(typed, " = ") && gap == ": " {
		i, gap = i+len(rest)-len(typed), " = "
	}
	i += len(gap)
	switch strings.Trim(gap, " \t\r\n]\\") {
	case "=", ":", "<-", "->", "=>":
		from, to = findWrappedLiteral(text, i)
		if to > 0 {
			return from, to, true
		}
	case ",":
		call := strings.TrimRight(sliceLookbehind(text, max(start-1, 0)), " \n")
		if !quotedName || !strings.HasSuffix(call, "(") || isLookupCall(call) {
			return 0, 0, false
		}
	case "":
		if gap != " " || ascii.IsQuote(opener) && !quotedName ||
			ascii.IsLetter(ascii.PeekByte(text, start-2)) && text[start] >= 'a' {
			return 0, 0, false // the text is prose, as in: enter the password "here"
		}
	default:
		return 0, 0, false
	}
	i = skipStringPrefix(text, i)
	q := ascii.PeekByte(text, i)
	switch {
	case !ascii.IsQuote(q):
		rest = sliceLookahead(text, i)
		n := ascii.CountPrefix(rest, func(c byte) bool { return isBase64(c) || c == '=' || c == '-' })
		if isUnquotedKey(rest[:n]) && strings.IndexByte("._([", ascii.PeekByte(rest, n)) < 0 {
			return i, i + n, false
		}
	case strings.HasSuffix(gap, `\`):
		return i + 1, i + measureDelimitedText(text[i:], q) - 2, true
	case quotedName || opensNestedSQLLiteral(text, i) || !isInsideString(text, start, q):
		from, to, _ = scanLiteral(text, i)
		return from, to, true
	}
	return 0, 0, false
}

// acceptsUnquotedValue reports whether the unquoted text between the name at text[start:end] and the offset after is a
// literal rather than a variable: it is in a connection string, a flag, a setting or an environment variable.
func acceptsUnquotedValue(text string, start, end, after int) bool {
	name, opener, before := text[start:end], ascii.PeekByte(text, start-1), sliceLookbehind(text, start)
	if opener == ';' || opener == '&' || opener == '?' || ascii.IsQuote(opener) || name[0] == '-' ||
		name == "PGPASSWORD" {
		return true
	}
	line := strings.TrimRight(before[strings.LastIndexByte(before, '\n')+1:], " ")
	if opener != ' ' || strings.HasSuffix(line, ",") { // the pair is a keyword argument
		return false
	}
	inString := isInsideString(text, start, '"') || isInsideString(text, start, '\'')
	return strings.HasSuffix(line, "export") || line == "%env" ||
		strings.EqualFold(line, "set") && strings.Contains(name, ".") ||
		strings.HasSuffix(line, ";") && (inString || ascii.PeekByte(text, after) == ';') ||
		inString && strings.Contains(line, "user=")
}

// isUnquotedKey reports whether value is a key rather than an identifier, which rarely has three or more digit runs.
func isUnquotedKey(value string) bool {
	runs := 0
	for i := range len(value) {
		if ascii.IsDigit(value[i]) && !ascii.IsDigit(ascii.PeekByte(value, i-1)) {
			runs++
		}
	}
	return runs >= 3 && isProbablyRandom(value)
}

// findKeyOnLine finds the first quoted key between at and the end of the line. A trailing comma continues the line.
func findKeyOnLine(text string, at int) (from, to int) {
	rest := text[at:min(at+maxArgumentBytes, len(text))]
	for i := 0; i < len(rest) && (rest[i] != '\n' || ascii.PeekByte(rest, i-1) == ','); i++ {
		if !ascii.IsQuote(rest[i]) {
			continue
		}
		n := measureDelimitedText(rest[i:], rest[i])
		if n > 2 && !strings.Contains(rest[i:i+n], ".net") &&
			!strings.Contains(rest[:i], "secrets") && isUnquotedKey(rest[i+1:i+n-1]) {
			return at + i + 1, at + i + n - 1
		}
	}
	return 0, 0
}

// isInsideString reports whether text[at] is inside a string delimited by quote. If so, the next quote is a closing
// delimiter, as in "password=" + p + ";".
func isInsideString(text string, at int, quote byte) bool {
	line := text[max(at-maxLookahead, 0):at]
	line = line[strings.LastIndexByte(line, '\n')+1:]
	return strings.Count(line, string(quote))%2 == 1
}

// isLookupCall reports whether call ends with the name and opening parenthesis of a function whose arguments are secret
// names, not secret values.
func isLookupCall(call string) bool {
	return strings.HasSuffix(call, "secrets.get(") || strings.Contains(call[max(len(call)-20, 0):], "getSecret") ||
		strings.HasSuffix(call, "select(") || strings.HasSuffix(call, "Renamed(") ||
		!ascii.IsWord(ascii.PeekByte(call, len(call)-2))
}

// stageSuffixes are name suffixes, such as deployment stages, that do not affect classification.
var stageSuffixes = [...]string{"prod", "dev", "test", "qa", "uat", "value"}

// trimEnvironmentSuffix returns name without a suffix such as _dev.
func trimEnvironmentSuffix(name string) string {
	i := strings.LastIndexByte(name, '_')
	if i >= 0 && slices.Contains(stageSuffixes[:], strings.ToLower(name[i+1:])) {
		return name[:i]
	}
	return name
}

// classifyName returns the kind of secret that the variable or setting name denotes, or "" if it denotes no secret.
func classifyName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '.' {
			return -1
		}
		return r
	}, strings.ToLower(name))
	for _, stage := range stageSuffixes {
		name = strings.TrimSuffix(name, stage)
	}
	hasAnySuffix := func(suffixes ...string) bool {
		for _, s := range suffixes {
			if strings.HasSuffix(strings.TrimRight(name, "0123456789"), s) {
				return true
			}
		}
		return false
	}
	switch {
	case hasAnySuffix("password", "passwd", "pwd", "passphrase", "dbpass", "jdbcpass", "sqlpass"):
		return kindPassword
	case hasAnySuffix("clientsecret", "oauth2credential", "spsecret", "appsecret", "principalsecret") ||
		strings.Contains(name, "oauth2clientsecret"):
		return kindClientSecret
	case hasAnySuffix("secretaccesskey", "s3asecretkey", "awssecretkey", "awssecret"):
		return kindAWSSecret
	case hasAnySuffix("secret", "secretkey", "accesskey", "apikey", "accountkey", "storagekey", "masterkey",
		"subscriptionkey",
		"functionskey", "openaikey", "token"):
		return kindKey
	}
	return ""
}

// mayNamePassword reports whether name ends in pw or pass, which are ambiguous, as in "first_pass".
func mayNamePassword(name string) bool {
	name = trimEnvironmentSuffix(name)
	last := name[strings.LastIndexAny(name, "_.-")+1:]
	return strings.EqualFold(last, "pw") || strings.EqualFold(last, "pass") || strings.HasSuffix(last, "Pass") ||
		strings.HasSuffix(last, "Pw")
}

// isPasswordLabel reports whether value is a label for a password, such as "my_password" or
// "db-pwd", rather than a password.
func isPasswordLabel(value string) bool {
	lower := strings.ToLower(value)
	if strings.Trim(lower, "abcdefghijklmnopqrstuvwxyz_-.:") != "" {
		return lower[0] == '%' || strings.HasPrefix(lower, "your")
	}
	for _, word := range [...]string{"pass", "pwd", "secret", "your", "todo", "none", "null", "true", "false", "string",
		"here", "dummy"} {
		if strings.Contains(lower, word) {
			return true
		}
	}
	return false
}

// isProbablyRandom reports whether value is a generated key rather than a name such as
// "storage-key-2", by its rate of character class transitions.
func isProbablyRandom(value string) bool {
	classifyByte := func(c byte) int {
		switch {
		case ascii.IsDigit(c):
			return 1
		case c-'A' < 26:
			return 2
		case c-'a' < 26:
			return 4
		}
		return 0
	}
	changes, classes := 0, 0
	for i := 1; i < len(value); i++ {
		a, b := classifyByte(value[i-1]), classifyByte(value[i])
		classes |= b
		if a != 0 && b != 0 && a != b && (a != 2 || b != 4) {
			changes++
		}
	}
	return len(value) >= 16 && changes*6 >= len(value) && (classes&1 != 0 || changes*4 >= len(value))
}
