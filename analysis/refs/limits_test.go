package refs

import (
	"fmt"
	"strings"
	"testing"

	"nbscout/notebook"
)

func newPythonScript(text string) *Script {
	return NewScript(&notebook.Notebook{Cells: []notebook.Cell{{Lang: notebook.Python, Text: text}}})
}

// buildHelperChain returns a call through depth helper functions, the last of which has body.
func buildHelperChain(depth int, body string) string {
	text := "def f1(t):\n  " + body + "\n"
	for i := 2; i <= depth; i++ {
		text += fmt.Sprintf("def f%d(t):\n  f%d(t)\n", i, i-1)
	}
	return text + fmt.Sprintf("f%d('orders')", depth)
}

func TestResolveReportsItsLimit(t *testing.T) {
	buildList := func(length int) string { return "[" + strings.Repeat("'t', ", length) + "]" }
	nestedLoops := "l = " + buildList(maxItems) + "\nfor a in l:\n for b in l:\n  for c in l:\n   "
	for name, test := range map[string]struct {
		text     string
		expected Limit
	}{
		"helpers at the limit":     {buildHelperChain(maxHelperDepth, "spark.table(t)"), NoLimit},
		"helpers past the limit":   {buildHelperChain(maxHelperDepth+1, "spark.table(t)"), HelperDepthLimit},
		"deep helpers, no access":  {buildHelperChain(maxHelperDepth+3, "print(t)"), NoLimit},
		"loop at the limit":        {"for t in " + buildList(maxItems) + ":\n  spark.table(t)", NoLimit},
		"loop past the limit":      {"l = " + buildList(maxItems+1) + "\nfor t in l:\n  spark.table(t)", ListLimit},
		"long list without a loop": {"l = " + buildList(maxItems+1) + "\nspark.table('t')", NoLimit},
		"long name":                {"spark.read.csv('/mnt/" + strings.Repeat("a", maxNameBytes) + "')", NameLimit},
		"mentions":                 {nestedLoops + "spark.table(c)", FindingLimit},
		"steps":                    {nestedLoops + "spark.conf.set(a, b + c)", StepLimit},
	} {
		_, _, actual := newPythonScript(test.text).ResolveReferences()
		if actual != test.expected {
			t.Errorf("case %q: ResolveReferences limit = %q, expected %q", name, actual, test.expected)
		}
	}
}

func TestResolveReportsRunDepth(t *testing.T) {
	for depth, expected := range map[uint32]Limit{maxRunDepth: NoLimit, maxRunDepth + 1: RunDepthLimit} {
		first := newPythonScript("x = 1")
		for number := range depth {
			callee := first
			first = newPythonScript("%run ./next")
			first.Number, first.ResolveCallee = number+1, func(string) *Script { return callee }
		}
		_, _, actual := first.ResolveReferences()
		if actual != expected {
			t.Errorf("ResolveReferences limit at %%run depth %d = %q, expected %q", depth, actual, expected)
		}
	}
}
