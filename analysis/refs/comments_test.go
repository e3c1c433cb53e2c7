package refs

import (
	"strings"
	"testing"
)

func TestFindCommentsReturnsByteRanges(t *testing.T) {
	for _, tc := range [][2]string{
		{"python", "x = '#' «# one»\n«\"\"\"doc # \"\"\"»\ny = \"\"\"a\n# b\"\"\" «#two»"},
		{"python", "f(\n'''not a docstring'''\n) // 2"},
		{"scala", "%scala\nval u = \"http://x\" «// one»\n«/* a /* b */ c */» '\"' «// two»"},
		{"scala", "s\"${m(\"//\")}\" «/* /mnt/*.csv */» x"},
		{"sql", "%sql «-- it's»\nselect '--', `a--b` «/* x */» from t"},
		{"r", "x <- 'a\n#b' %in% y «# one»"},
		{"shell", "%sh\necho $# '# no' a#b «# yes»"},
		{"run", "«// note»\n%run ./a"},
		{"markdown", "«# Title»"},
		{"cobol", "# nothing"},
	} {
		text := strings.NewReplacer("«", "", "»", "").Replace(tc[1])
		got, offset := "", 0
		for _, r := range FindComments(tc[0], text) {
			got += text[offset:r[0]] + "«" + text[r[0]:r[1]] + "»"
			offset = r[1]
		}
		got += text[offset:]
		if got != tc[1] {
			t.Errorf("text with FindComments(%q) ranges marked = %q, expected %q", tc[0], got, tc[1])
		}
	}
}
