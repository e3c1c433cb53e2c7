package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"nbscout/service/demo"
)

// An example is a "$ " line in a console block, with the lines of output below it.
type example struct {
	line    int
	command string
	output  []string
}

func readExamples(t *testing.T, page string) []*example {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	var examples []*example
	inConsole := false
	for i, line := range strings.Split(string(text), "\n") {
		command, isCommand := strings.CutPrefix(line, "$ ")
		switch {
		case strings.HasPrefix(line, "```"):
			inConsole = line == "```console"
		case inConsole && isCommand:
			examples = append(examples, &example{line: i + 1, command: command})
		case inConsole && len(examples) > 0:
			last := examples[len(examples)-1]
			last.output = append(last.output, line)
		}
	}
	return examples
}

// TestDocs runs the examples of each page in order, in an empty directory, against a new demo home. Each must exit with
// status 0, or N if it ends in "# exits N", and print the expected lines, in which "…" matches any text.
func TestDocs(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	top, _ := filepath.Glob("../../README.md")
	for _, page := range append(pages, top...) {
		examples := readExamples(t, page)
		if len(examples) == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			user := t.TempDir()
			h, err := demo.InstallDemo(t.Context(), t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			for _, e := range examples {
				cmd := exec.Command("sh", "-c", e.command)
				cmd.Dir, cmd.Env = user, []string{
					"PATH=" + os.Getenv("PATH"), "HOME=" + user, "NBSCOUT_HOME=" + h.Directory(), "TZ=UTC", "GORACE=atexit_sleep_ms=0",
				}
				e.checkOutput(t, cmd)
			}
		})
	}
}

func (e *example) checkOutput(t *testing.T, cmd *exec.Cmd) {
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	_, status, _ := strings.Cut(e.command, "# exits ")
	if want, _ := strconv.Atoi(status); cmd.ProcessState.ExitCode() != want {
		t.Errorf("line %d: %s\nexit status = %d, want %d; output:\n%s",
			e.line, e.command, cmd.ProcessState.ExitCode(), want, output)
		return
	}
	for _, line := range e.output {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(normalizeOutput(line))), "…", ".*")
		if !regexp.MustCompile(pattern).MatchString(normalizeOutput(string(output))) {
			t.Errorf("line %d: %s\noutput does not contain the expected line %q:\n%s", e.line, e.command, line, output)
			return
		}
	}
}

var (
	times   = regexp.MustCompile(`\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-][\d:]+))?|\d+[mhd] ago|just now|\([\d.]+m?s\)`)
	spacing = regexp.MustCompile(`[ \t─]+`)
)

// normalizeOutput replaces times and collapses white space, which differ between runs.
func normalizeOutput(text string) string {
	return spacing.ReplaceAllString(times.ReplaceAllString(text, "TIME"), " ")
}
