package secrets

import (
	"slices"
	"strings"
	"unicode"

	"nbscout/analysis/ascii"
)

// This file classifies names with a suffix after the secret keyword, such as db_pwd_eu and API_KEY_MAPS.

// attributeWords are suffixes after a secret keyword that denote an attribute or the
// location of the secret, not its value.
var attributeWords = strings.Fields(`name id ids key scope path file filename dir url uri endpoint arn ref alias vault
	kv var variable env param parameter widget property prop setting config conf option header field col column table
	type format pattern regex regexp re chars characters charset alphabet length len size count min max limit policy
	prompt label hint message msg text title description desc help error template placeholder prefix suffix hash hashed
	digest salt checksum sha md5 mask masked encrypted enabled required expiry expiration expires date time timeout ttl
	version user username owner provider method mode class query sql cmd command flag index idx list address location
	reset change selector input encoding algorithm`)

// classifySuffixedName returns the kind of secret that the leading words of name denote, or "".
func classifySuffixedName(name string) string {
	for end := len(name); end > 0; {
		start := findLastWord(name[:end])
		word := strings.ToLower(strings.Trim(name[start:end], "_-."))
		if slices.Contains(attributeWords, word) || slices.Contains(attributeWords, strings.TrimSuffix(word, "s")) {
			return ""
		}
		kind := classifyName(name[:start])
		if kind != "" {
			return kind
		}
		if name[start] == '.' { // the suffix is an attribute of another object
			return ""
		}
		end = start
	}
	return ""
}

// findLastWord returns the offset of the last separator or camel-case boundary in name, or 0.
func findLastWord(name string) int {
	i := len(name) - 1
	for i > 0 && ascii.IsAlnum(name[i]) && (!isUpper(name[i]) || isUpper(name[i-1])) {
		i--
	}
	return i
}

func isUpper(c byte) bool { return c-'A' < 26 }

// resemblesPassword reports whether value is neither an identifier nor a phrase. It is applied if the variable name is
// ambiguous.
func resemblesPassword(value string) bool {
	if len(value) < 6 || strings.ContainsAny(value, " \t") || !strings.ContainsFunc(value, unicode.IsLetter) {
		return false
	}
	if !strings.ContainsAny(value, "_-./") || value != strings.ToLower(value) && value != strings.ToUpper(value) {
		return true
	}
	return strings.ContainsAny(value, "!#$%&*@^") || isProbablyRandom(value)
}
