package secrets

import (
	"slices"
	"strings"

	"nbscout/analysis/ascii"
)

// The kinds of secret that more than one rule finds.
const (
	kindPassword     = "password"
	kindKey          = "api-key"
	kindAWSSecret    = "aws-secret-key"
	kindClientSecret = "azure-client-secret"
)

// listAnchors returns the anchors of all rules. A rule may have several anchors, and rules may share an anchor.
func listAnchors() []anchor {
	const letters, digits = "abcdefghijklmnopqrstuvwxyz", "0123456789"
	anchors := []anchor{
		{"dapi", newPrefixRule("databricks-token", "dapi", isHex, 32, 32)},
		{"dose", newPrefixRule("databricks-oauth-secret", "dose", isHex, 32, 32)},
		{"AKIA", newPrefixRule("aws-access-key", "AKIA", isUpperOrDigit, 16, 16)},
		{"ASIA", newPrefixRule("aws-access-key", "ASIA", isUpperOrDigit, 16, 16)},
		{"hub_", newPrefixRule("github-token", "github_pat_", ascii.IsWord, 70, maxLookahead).shiftAnchor(3)},
		{"glpa", newPrefixRule("gitlab-token", "glpat-", isBase64URL, 20, maxLookahead)},
		{"AIza", newPrefixRule("google-api-key", "AIza", isBase64URL, 35, 35)},
		{"Basi", findBasicHeader},
		{"sig=", findSASSignature},
		{"TE K", findPrivateKey},
		{"pass", findNamedSecret},
		{"_pw_", findNamedSecret},
		{"pw =", findNamedSecret},
		{`pw="`, findNamedSecret},
		{"pw='", findNamedSecret},
		{"auth", findBasicAuthPassword},
		{"arer", findBearerToken},
		{"ED B", findIdentifiedByPassword},
		{"hin:", findOraclePassword},
		{"secr", findNamedSecret},
		{"cred", findNamedSecret},
		{"toke", findNamedSecret},
		{"pass", findPositionalPassword},
		{"cred", findPositionalPassword},
		{"onne", findPositionalPassword},
		{"ogin", findPositionalPassword},
		{"FTP(", findPositionalPassword},
		{"FTP_", findPositionalPassword},
	}
	for _, prefix := range [...]string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_"} {
		anchors = append(anchors, anchor{prefix, newPrefixRule("github-token", prefix, ascii.IsAlnum, 36, maxLookahead)})
	}
	for _, prefix := range [...]string{"xoxb-", "xoxp-"} {
		anchors = append(anchors, anchor{prefix[:4], newPrefixRule("slack-token", prefix, isKeyByte, 30, maxLookahead)})
	}
	return slices.Concat(anchors, listCommandAnchors(),
		expandAnchor("pwd?", letters+digits+`= "':_-.\`, findNamedSecret),
		expandAnchor("?key", "_-.einrst", findNamedSecret),
		expandAnchor("eyJ?", letters+digits, findJWT),
		expandAnchor("sk-?", letters+digits, findModelKey),
		expandAnchor("hf_?", letters+digits, findHuggingFaceToken))
}

func isHex(c byte) bool          { return ascii.IsDigit(c) || c-'a' < 6 }
func isUpperOrDigit(c byte) bool { return ascii.IsDigit(c) || c-'A' < 26 }
func isBase64(c byte) bool       { return ascii.IsAlnum(c) || c == '+' || c == '/' }
func isKeyByte(c byte) bool      { return ascii.IsAlnum(c) || c == '_' || c == '-' || c == '.' || c == '~' }

// isUnquoted reports whether c can be part of a value without quotes in a command or a connection string.
func isUnquoted(c byte) bool {
	return c > ' ' && !ascii.IsQuote(c) && strings.IndexByte(";&`\\", c) < 0
}

// isTokenByte reports whether c can be part of a token in base64, in base64url or percent-encoded.
func isTokenByte(c byte) bool { return isKeyByte(c) || isBase64(c) || c == '=' || c == '%' }

// maxLookahead is the maximum number of bytes that a rule scans for a value.
// FindSecrets extends a finding that reaches this limit.
const maxLookahead = 2048

// sliceLookahead returns at most maxLookahead bytes of text from offset at. The bound keeps the scan linear.
func sliceLookahead(text string, at int) string {
	return text[min(at, len(text)):min(at+maxLookahead, len(text))]
}

// sliceLookbehind returns at most 128 bytes of text before offset at.
func sliceLookbehind(text string, at int) string { return text[max(at-128, 0):at] }

// newPrefixRule returns a rule for a key that consists of prefix and minLength to maxLength bytes that satisfy isValid.
func newPrefixRule(kind, prefix string, isValid func(byte) bool, minLength, maxLength int) secretRule {
	return func(text string, at int) Finding {
		if at < 0 || !strings.HasPrefix(text[at:], prefix) ||
			ascii.IsAlnum(ascii.PeekByte(text, at-1)) && ascii.PeekByte(text, at-2) != '\\' {
			return Finding{}
		}
		n := ascii.CountPrefix(sliceLookahead(text, at+len(prefix)), isValid)
		end := at + len(prefix) + n
		if n < minLength || n > maxLength || n < maxLookahead && ascii.IsAlnum(ascii.PeekByte(text, end)) {
			return Finding{}
		}
		// Include the -N suffix of an Azure Databricks token.
		if ascii.PeekByte(text, end) == '-' && ascii.IsDigit(ascii.PeekByte(text, end+1)) {
			end += 2
		}
		return Finding{kind, at, end}
	}
}

// shiftAnchor adapts a rule whose anchor starts offset bytes after the start of the key.
func (rule secretRule) shiftAnchor(offset int) secretRule {
	return func(text string, at int) Finding { return rule(text, at-offset) }
}

// findAzureStorageKey finds 64 bytes in base64, which are 86 characters and "==".
func findAzureStorageKey(text string, at int) Finding {
	const length = 86
	before := sliceLookbehind(text, at)
	if ascii.CountSuffix(before, isBase64) != length {
		return Finding{}
	}
	before = before[:len(before)-length]
	wrapped := strings.HasSuffix(before, "\n") && ascii.CountSuffix(before[:len(before)-1], isBase64) > 32
	if wrapped || strings.HasSuffix(before, "sha512-") || strings.HasSuffix(before, "base64,") {
		return Finding{}
	}
	return Finding{"azure-storage-key", at - length, at + 2}
}

// findAzureClientSecret finds an Entra ID client secret: 3 characters, a digit, "Q~" and more than 30 characters.
func findAzureClientSecret(text string, at int) Finding {
	if ascii.PeekByte(text, at-1) != 'Q' || !ascii.IsDigit(ascii.PeekByte(text, at-2)) ||
		ascii.CountSuffix(sliceLookbehind(text, at), isKeyByte) != 5 {
		return Finding{}
	}
	n := ascii.CountPrefix(sliceLookahead(text, at+1), isKeyByte)
	if 31 <= n && n <= 35 {
		return Finding{kindClientSecret, at - 5, at + 1 + n}
	}
	return Finding{}
}

func findSASSignature(text string, at int) Finding {
	at += len("sig=")
	n := ascii.CountPrefix(sliceLookahead(text, at), func(c byte) bool { return isBase64(c) || c == '%' || c == '=' })
	if n < 40 || ascii.IsWord(ascii.PeekByte(text, at-5)) {
		return Finding{}
	}
	return Finding{"azure-sas-token", at, at + n}
}

// findPrivateKey finds the body of a PEM block, including one that is split across quoted lines or truncated.
func findPrivateKey(text string, at int) Finding {
	const header = "TE KEY-----"
	before := sliceLookbehind(text, at)
	begin := strings.LastIndex(before, "-----")
	if !strings.HasPrefix(text[at:], header) || begin < 0 || !strings.HasPrefix(before[begin:], "-----BEGIN ") {
		return Finding{}
	}
	at += len(header)
	body, after, _ := strings.Cut(text[at:], "-----")
	closed := strings.HasPrefix(after, "END")
	if !closed { // without an END marker, body may include unrelated base64 text
		body = body[:min(len(body), 16<<10)]
	}
	s := Finding{Kind: "private-key"}
	for i := 0; i < len(body); i++ {
		n := ascii.CountPrefix(body[i:], func(c byte) bool { return isBase64(c) || c == '=' })
		escape := 0 // the number of bytes to skip: 1 for the n of a \n escape sequence
		if n > 0 && ascii.PeekByte(body, i-1) == '\\' {
			escape = 1
		}
		if s.End == 0 && n >= 40 {
			s.Start = at + i + escape
		}
		if n >= 40 || s.End > 0 && n > escape && (closed || at+i-s.End <= 2) {
			s.End = at + i + n
		}
		i += n
	}
	return s
}

func findBearerToken(text string, at int) Finding {
	at += len("arer ")
	if !ascii.HasPrefixFold(text[max(at-len("Bearer "), 0):], "Bearer ") {
		return Finding{}
	}
	value := sliceLookahead(text, at)
	if isUnquotedKey(value[:ascii.CountPrefix(value, isKeyByte)]) {
		return Finding{kindKey, at, at + ascii.CountPrefix(value,
			func(c byte) bool { return isKeyByte(c) || isBase64(c) || c == '=' })}
	}
	return Finding{}
}

// findIdentifiedByPassword finds the password in SQL's CREATE USER … IDENTIFIED BY '…'.
func findIdentifiedByPassword(text string, at int) Finding {
	const phrase = "IDENTIFIED BY '"
	at -= len("IDENTIFI")
	if at < 0 || !ascii.HasPrefixFold(text[at:], phrase) ||
		!strings.Contains(strings.ToLower(sliceLookbehind(text, at)), "user ") {
		return Finding{}
	}
	at += len(phrase)
	return checkPassword(text, at, at+measureDelimitedText(text[at-1:], '\'')-2)
}

// findOraclePassword finds the password in jdbc:oracle:thin:user/password@host.
func findOraclePassword(text string, at int) Finding {
	if !strings.HasSuffix(text[:at], "oracle:t") {
		return Finding{}
	}
	rest := sliceLookahead(text, at)
	length := ascii.CountPrefix(rest, func(c byte) bool { return c > ' ' && !ascii.IsQuote(c) })
	login, _, ok := strings.Cut(rest[:length], "@")
	slash := strings.IndexByte(login, '/')
	if ok && slash >= 0 {
		return checkPassword(text, at+slash+1, at+len(login))
	}
	return Finding{}
}

// checkPassword returns text[from:to] as a Finding, unless it is shorter than 4 bytes, a
// label such as "my_password", or a sentence.
func checkPassword(text string, from, to int) Finding {
	if to-from < 4 || isPasswordLabel(text[from:to]) ||
		strings.ContainsAny(text[from:to], " \t") && isSentence(text[from:to]) {
		return Finding{}
	}
	return Finding{kindPassword, from, to}
}

// findURLPassword finds the password in scheme://user:password@host, anchored at the @.
func findURLPassword(text string, at int) Finding {
	n := ascii.CountSuffix(text[:at], func(c byte) bool { return c > ' ' && !ascii.IsQuote(c) && c != '@' })
	before := text[at-n : at]
	scheme, user, ok := strings.Cut(before, "://")
	name, value, _ := strings.Cut(user, ":")
	if !ok || len(value) < 4 || strings.ContainsAny(name, "/;?") || isPasswordLabel(value) {
		return Finding{}
	}
	if strings.HasPrefix(scheme[max(len(scheme)-3, 0):], "s3") && isProbablyRandom(value) {
		return Finding{kindAWSSecret, at - len(value), at}
	}
	if strings.ContainsAny(value, "/;?") { // value is a port followed by a path or parameters, not a password
		return Finding{}
	}
	return Finding{kindPassword, at - len(value), at}
}
