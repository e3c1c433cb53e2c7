package run

import (
	"context"
	"errors"
	"fmt"
	"path"
)

// A Batch is the ordered tasks of one run.
type Batch struct {
	Name   string // the run name in the log; if empty, it is derived from Tasks
	Source string
	Tasks  []Task
}

// CheckTasks verifies each task with runner, and returns the errors of up to ten that cannot run.
func (b *Batch) CheckTasks(ctx context.Context, runner Runner) error {
	const maxErrors = 10
	var errs []error
	for i := range b.Tasks {
		if err := runner.Check(ctx, &b.Tasks[i]); err != nil {
			errs = append(errs, fmt.Errorf("check %s: %w", FormatTaskName(b.Source, b.Tasks[i].Path), err))
		}
		if len(errs) == maxErrors || ctx.Err() != nil {
			break
		}
	}
	if errs != nil {
		return fmt.Errorf("no run was started:\n%w", errors.Join(errs...))
	}
	return ctx.Err()
}

// FormatTaskName returns the display name of a task: the address of a notebook, or taskPath for a job or spec.
func FormatTaskName(source, taskPath string) string {
	if path.IsAbs(taskPath) {
		return source + ":" + taskPath
	}
	return taskPath
}
