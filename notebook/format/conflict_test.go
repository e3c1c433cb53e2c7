package format

import (
	"errors"
	"strings"
	"testing"
)

func TestConflictMarkerOnFirstLineOfJSONIsReported(t *testing.T) {
	const text = "<<<<<<< HEAD\n{\"paragraphs\": []}\n=======\n{\"paragraphs\": [{}]}\n>>>>>>> topic\n"
	for _, name := range []string{"/load.json", "/load.zpln", "/load.ipynb"} {
		if _, err := Read(name, strings.NewReader(text), int64(len(text))); !errors.Is(err, errConflict) {
			t.Errorf("Read(%s) error = %v, expected %v", name, err, errConflict)
		}
	}
}
