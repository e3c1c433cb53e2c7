package render

import "testing"

func TestCallRendererRecoversPanic(t *testing.T) {
	output := callRenderer(func(string) (string, error) { panic("injected renderer panic") }, "# Title")
	lines := parseGlamourOutput(output)
	if len(lines) != 0 {
		t.Errorf("parseGlamourOutput after a renderer panic = %v, want no lines", lines)
	}
}

func TestRenderWithGlamourPropagatesParserPanic(t *testing.T) {
	original := parseGlamourOutput
	parseGlamourOutput = func(string) []Line { panic("injected parseGlamourOutput panic") }
	defer func() {
		parseGlamourOutput = original
		if recover() == nil {
			t.Error("renderWithGlamour recovered a panic in parseGlamourOutput, want it propagated")
		}
	}()
	renderWithGlamour("# Title", 0)
}
