package notebook

import "testing"

func TestCutEquivalentPrefix(t *testing.T) {
	for _, tc := range []struct {
		s, prefix, expected string
		found               bool
	}{
		{"/a/b", "/a/", "b", true},
		{"/Jose\u0301/e\u0301te\u0301", "/José/", "e\u0301te\u0301", true},
		{"/José/été", "/Jose\u0301/", "été", true},
		{"e\u0301", "", "e\u0301", true},
		{"e\u0301\u0316x", "é", "\u0316x", true},
		{"Jose\u0301", "Jose", "Jose\u0301", false},
	} {
		if actual, found := CutEquivalentPrefix(tc.s, tc.prefix); actual != tc.expected || found != tc.found {
			t.Errorf("CutEquivalentPrefix(%+q, %+q) = %+q, %v; want %+q, %v",
				tc.s, tc.prefix, actual, found, tc.expected, tc.found)
		}
	}
}
