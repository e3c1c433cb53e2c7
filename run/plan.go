package run

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxFile is the maximum size in bytes of a plan, spec or address list file.
	MaxFile = 8 << 20
	// MaxTasks is the maximum task count of a run. Every task is checked with the platform before the first starts.
	MaxTasks = 2000
	// maxTimeout is ten years, which overflows neither a time.Duration nor the server's 32-bit seconds field.
	maxTimeout = 10 * 365 * 24 * time.Hour
)

// ReadText reads a plan, spec or address list as UTF-8 or UTF-16, and removes any byte-order mark.
func ReadText(file *os.File) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), MaxFile+1))
	if len(text) > MaxFile {
		return nil, fmt.Errorf("file %s exceeds the limit of %d MiB", file.Name(), MaxFile>>20)
	}
	return text, err
}

// ReadFile opens the file name and calls ReadText.
func ReadFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadText(file)
}

// ParsePlan parses a JSON array of {path, args, timeout_seconds}. timeout is the default for steps without
// timeout_seconds. Task.Path is not resolved, so it may be an address or a URL.
func ParsePlan(text []byte, timeout time.Duration) ([]Task, error) {
	var steps []struct {
		Path    string                     `json:"path"`
		Args    map[string]json.RawMessage `json:"args"`
		Timeout json.Number                `json:"timeout_seconds"`
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields() // a misspelt "args" would run the notebook with its default values
	err := decoder.Decode(&steps)
	_, end := decoder.Token()
	if err == nil && !errors.Is(end, io.EOF) {
		err = fmt.Errorf("unexpected data after the JSON array, at byte %d", decoder.InputOffset())
	}
	if typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("unexpected JSON %s at byte %d", typeErr.Value, typeErr.Offset)
	}
	if err != nil {
		return nil, fmt.Errorf(`parse plan: expected a JSON array of {"path", "args", "timeout_seconds"}: %w`, err)
	}
	tasks := make([]Task, len(steps))
	for i, step := range steps {
		if step.Path == "" {
			return nil, fmt.Errorf(`plan step %d: missing "path" field`, i+1)
		}
		tasks[i] = Task{Path: step.Path, Timeout: timeout, Args: map[string]string{}, Typed: map[string]json.RawMessage{}}
		if step.Timeout != "" {
			if tasks[i].Timeout, err = ParseSeconds(step.Timeout.String()); err != nil {
				return nil, fmt.Errorf("plan step %d: parse timeout_seconds: %w", i+1, err)
			}
		}
		for name, raw := range step.Args {
			var value string
			if json.Unmarshal(raw, &value) != nil {
				value = string(raw) // a non-string value is sent as JSON text to platforms that accept only strings
				if raw[0] != '[' && raw[0] != '{' {
					tasks[i].Typed[name] = raw
				}
			}
			tasks[i].Args[name] = value
		}
	}
	return tasks, nil
}

// ParseSeconds reads a number of seconds, or a duration such as "45m".
func ParseSeconds(text string) (time.Duration, error) {
	withUnit := text
	if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		withUnit = strconv.FormatFloat(seconds, 'f', -1, 64) + "s"
	}
	d, err := time.ParseDuration(withUnit)
	if err != nil || d < 0 || d > maxTimeout {
		return 0, fmt.Errorf("invalid duration %q: expected a number of seconds, or a duration such as 45m", text)
	}
	return d, nil
}

// ParseArgs parses NAME=VALUE pairs. Its error includes no value, since a value may be a secret.
func ParseArgs(pairs []string) (map[string]string, error) {
	args := make(map[string]string, len(pairs))
	for i, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("argument %d is not of the form NAME=VALUE", i+1)
		}
		args[name] = value
	}
	return args, nil
}
