package secrets

import (
	"encoding/base64"
	"strings"

	"nbscout/analysis/ascii"
)

// This file finds variable-length API tokens by their format.

func isBase64URL(c byte) bool { return ascii.IsAlnum(c) || c == '-' || c == '_' }

// startsToken reports whether text[at] follows a delimiter, or an escape such as \n or %3D.
func startsToken(text string, at int) bool {
	return !isBase64URL(ascii.PeekByte(text, at-1)) || ascii.PeekByte(text, at-2) == '\\' ||
		ascii.PeekByte(text, at-3) == '%'
}

// findJWT finds a signed JSON Web Token: a header and a payload, both JSON objects in base64, and a signature.
func findJWT(text string, at int) Finding {
	const minSignatureBytes = 20
	if !strings.HasPrefix(text[at:], "eyJ") || !startsToken(text, at) {
		return Finding{}
	}
	end := at + ascii.CountPrefix(text[at:], isBase64URL)
	if !strings.HasPrefix(text[end:], ".eyJ") {
		return Finding{}
	}
	end += 1 + ascii.CountPrefix(text[end+1:], isBase64URL)
	if ascii.PeekByte(text, end) != '.' {
		return Finding{}
	}
	n := ascii.CountPrefix(text[end+1:], isBase64URL)
	if n < minSignatureBytes {
		return Finding{}
	}
	return Finding{kindKey, at, end + 1 + n}
}

// findModelKey finds the keys of OpenAI (sk-…, sk-proj-…) and Anthropic (sk-ant-…).
func findModelKey(text string, at int) Finding {
	const minKeyBytes = 32
	if !strings.HasPrefix(text[at:], "sk-") || !startsToken(text, at) {
		return Finding{}
	}
	key := text[at : at+ascii.CountPrefix(text[at:], isBase64URL)]
	// A UUID, as in the element IDs of scikit-learn's HTML output, contains no upper-case letters.
	if len(key) < len("sk-")+minKeyBytes || !isProbablyRandom(key) ||
		key == strings.ToLower(key) && strings.Count(key, "-") > 1 {
		return Finding{}
	}
	if strings.HasPrefix(key, "sk-ant-") {
		return Finding{"anthropic-key", at, at + len(key)}
	}
	return Finding{"openai-key", at, at + len(key)}
}

// findHuggingFaceToken finds hf_ followed by 34 or more letters and digits, unless they form a camel-case identifier.
func findHuggingFaceToken(text string, at int) Finding {
	f := newPrefixRule("huggingface-token", "hf_", ascii.IsAlnum, 34, maxLookahead)(text, at)
	capitalCount := 0
	for i := f.Start; i < f.End; i++ {
		if isUpper(text[i]) {
			capitalCount++
		}
	}
	if capitalCount*5 < f.End-f.Start && !isProbablyRandom(text[f.Start:f.End]) {
		return Finding{}
	}
	return f
}

// findBasicHeader finds the base64 of user:password in "Authorization: Basic …".
func findBasicHeader(text string, at int) Finding {
	if !strings.HasPrefix(text[at:], "Basic ") {
		return Finding{}
	}
	at += len("Basic ")
	n := ascii.CountPrefix(text[at:], func(c byte) bool { return isBase64(c) || c == '=' })
	decoded, err := base64.StdEncoding.DecodeString(text[at : at+n])
	_, value, _ := strings.Cut(string(decoded), ":")
	isPrintable := ascii.CountPrefix(string(decoded), func(c byte) bool { return c >= ' ' && c < 0x7f }) == len(decoded)
	if err != nil || !isPrintable || checkPassword(value, 0, len(value)).End == 0 || isPlaceholder(value) {
		return Finding{}
	}
	return Finding{kindPassword, at, at + n}
}
