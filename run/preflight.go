package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"nbscout/store"
	"nbscout/store/clones"
)

// A PreflightWarning is a likely mistake in some steps, shown before the run is confirmed.
type PreflightWarning struct {
	Steps   []int // the 0-based indexes of the affected steps
	Message string
}

// String numbers the steps from 1, as the preview does, and formats three or more consecutive ones as a range.
func (f PreflightWarning) String() string {
	var parts []string
	for rest := f.Steps; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n] == rest[0]+n {
			n++
		}
		if n < 3 {
			parts, rest = append(parts, strconv.Itoa(rest[0]+1)), rest[1:]
		} else {
			parts, rest = append(parts, fmt.Sprintf("%d to %d", rest[0]+1, rest[0]+n)), rest[n:]
		}
	}
	last := len(parts) - 1
	return joinNonEmpty(" and ", strings.Join(parts[:last], ", "), parts[last]) + " " + f.Message
}

// findUndeclaredArgWarnings finds the arguments that no receiving step declares. Every platform accepts
// a misspelt name, and runs the notebook with the default value.
func findUndeclaredArgWarnings(steps []Step) []PreflightWarning {
	stepsByArg, isDeclared := map[string][]int{}, map[string]bool{}
	for _, step := range steps {
		for _, name := range step.Args {
			stepsByArg[name] = append(stepsByArg[name], step.Index)
			isDeclared[name] = isDeclared[name] || step.hasUnindexedCode || slices.Contains(step.declaredParameters, name)
		}
	}
	var warnings []PreflightWarning
	for name, steps := range stepsByArg {
		if !isDeclared[name] {
			warnings = append(warnings, PreflightWarning{
				Steps: steps, Message: "may ignore " + name + ": no parameter of that name was found",
			})
		}
	}
	return sortWarnings(warnings)
}

// findCloneWarnings finds the steps that run one notebook, or notebooks of one clone family.
func findCloneWarnings(ctx context.Context, snap *store.Snapshot, indexed [][]store.Info) ([]PreflightWarning, error) {
	centres := map[store.ID]store.ID{}
	repeats, families := map[store.ID][]int{}, map[store.ID][]int{}
	for step, infos := range indexed {
		for _, info := range infos {
			repeats[info.ID] = append(repeats[info.ID], step)
			if len(repeats[info.ID]) > 1 {
				continue
			}
			if _, known := centres[info.ID]; !known {
				family, err := clones.NewReader(snap).FindFamily(ctx, info.ID)
				if err != nil {
					return nil, err
				}
				for _, member := range family.Members {
					centres[member.ID] = family.Centre().ID
				}
			}
			if centre, ok := centres[info.ID]; ok {
				families[centre] = slices.Compact(append(families[centre], step))
			}
		}
	}
	var warnings []PreflightWarning
	for message, groups := range map[string]map[store.ID][]int{"run the same notebook": repeats, "are clones": families} {
		for _, steps := range groups {
			if len(steps) > 1 {
				warnings = append(warnings, PreflightWarning{Steps: steps, Message: message})
			}
		}
	}
	return sortWarnings(warnings), nil
}

// findSharedWriteWarnings finds the steps that write one table or path. A session's catalog and schema are
// unknown, so the writers of "orders" are counted among those of "sales.orders".
func findSharedWriteWarnings(steps []Step) []PreflightWarning {
	writers := map[Write][]int{}
	for _, step := range steps {
		for _, w := range step.Writes {
			w.Via = ""
			writers[w] = append(writers[w], step.Index)
		}
	}
	var warnings []PreflightWarning
	for w, certainSteps := range writers {
		all := slices.Clone(certainSteps)
		for tail := w; w.Kind == tableKind && strings.Contains(tail.Name, "."); {
			_, tail.Name, _ = strings.Cut(tail.Name, ".")
			all = append(all, writers[tail]...)
		}
		slices.Sort(all)
		all = slices.Compact(all)
		if len(all) < 2 {
			continue
		}
		message := "write "
		if w.Dynamic || len(all) > len(certainSteps) {
			message = "may write "
		}
		warnings = append(warnings, PreflightWarning{
			Steps: all, Message: message + "the same " + w.describeKind() + ", " + w.Name,
		})
	}
	return sortWarnings(warnings)
}

func sortWarnings(warnings []PreflightWarning) []PreflightWarning {
	slices.SortFunc(warnings, func(a, b PreflightWarning) int {
		return cmp.Or(slices.Compare(a.Steps, b.Steps), cmp.Compare(a.Message, b.Message))
	})
	return warnings
}

func (w Write) describeKind() string {
	if w.Kind == tableKind {
		return tableKind
	}
	return "path"
}
