package format

import (
	"cmp"
	"strings"

	"github.com/go-faster/jx"

	"nbscout/notebook"
)

// An activity is a step of a pipeline. Loops and conditions contain nested activities.
type activity struct {
	notebook.Step
	nestedSteps []notebook.Step
}

// appendSteps reads a list of activities, keeping those that start a notebook or a pipeline.
func appendSteps(steps []notebook.Step, d *decoder) []notebook.Step {
	for range d.iterateElements {
		var a activity
		for key := range d.iterateFields {
			switch string(key) {
			case "name":
				a.Name = d.readString()
			case "type":
				a.Kind = lookupStepKind(d.readString())
			case "state":
				a.Disabled = strings.EqualFold(d.readString(), "Inactive")
			case "typeProperties":
				a.readProperties(d)
			}
		}
		if a.Kind != "" && a.Target != "" {
			steps = append(steps, a.Step)
		}
		for _, step := range a.nestedSteps {
			step.Disabled = step.Disabled || a.Disabled
			steps = append(steps, step)
		}
		if len(steps) > MaxSteps {
			d.err = newCountLimitError("activities that start a notebook or a pipeline", MaxSteps)
		}
	}
	return steps
}

func lookupStepKind(activityType string) notebook.StepKind {
	switch activityType {
	case "SynapseNotebook":
		return notebook.NotebookByName
	case "TridentNotebook":
		return notebook.NotebookByID
	case "DatabricksNotebook":
		return notebook.NotebookByPath
	case "ExecutePipeline":
		return notebook.PipelineByName
	case "InvokePipeline":
		return notebook.PipelineByID
	}
	return ""
}

func (a *activity) readProperties(d *decoder) {
	for key := range d.iterateFields {
		switch string(key) {
		case "activities", "ifTrueActivities", "ifFalseActivities", "defaultActivities":
			a.nestedSteps = appendSteps(a.nestedSteps, d)
		case "cases":
			for range d.iterateElements {
				a.readProperties(d)
			}
		case "notebook", "pipeline":
			a.Target = d.readKey("referenceName", func() string { return readValue(d) })
		case "notebookId", "notebookPath", "pipelineId":
			a.Target = readValue(d)
		case "parameters", "baseParameters":
			for name := range d.iterateFields {
				words := ExtractArgumentWords(string(name), readValue(d))
				a.Args = append(a.Args, words...)
				d.argumentCount += len(words)
				if d.argumentCount > MaxArguments {
					d.err = newCountLimitError("words in the arguments of activities", MaxArguments)
				}
			}
		}
	}
	a.Dynamic = isExpression(a.Target)
}

// readValue reads a string that may be wrapped, once or more, as {"value": …, "type": …}.
// It returns "" for a SecureString.
func readValue(d *decoder) string {
	if d.peekType() != jx.Object {
		return d.readString()
	}
	var value, kind string
	for key := range d.iterateFields {
		switch string(key) {
		case "value":
			value = cmp.Or(readValue(d), value)
		case "type":
			kind = d.readString()
		}
	}
	if kind == "SecureString" {
		return ""
	}
	return value
}

func isExpression(s string) bool { return strings.HasPrefix(s, "@") || strings.Contains(s, "@{") }
