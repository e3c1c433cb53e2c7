package service

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"nbscout/notebook"
	"nbscout/run"
)

// ErrMixedSources means that the notebooks of one run belong to more than one source.
var ErrMixedSources = errors.New("the notebooks of a run must belong to one source")

// FindSource returns the source that can run notebooks, which must not be empty. It returns ErrMixedSources if they
// belong to several sources, and another error if their source has no server.
func (r Runs) FindSource(notebooks []Info) (Source, error) {
	name := notebooks[0].Source
	if slices.ContainsFunc(notebooks, func(info Info) bool { return info.Source != name }) {
		return Source{}, ErrMixedSources
	}
	return r.service.sources.FindRunnableSource(name)
}

// A RunParameter is a parameter that at least one notebook of a run declares.
type RunParameter struct {
	Name string `json:"name"`
	// Default is from the first declaration. It may be masked, so it must not be passed as an argument.
	Default          string             `json:"default"`
	HasMixedDefaults bool               `json:"mixed_defaults"`
	Notebooks        []notebook.Address `json:"notebooks"` // the notebooks that declare the parameter
}

// ListRunParameters returns the parameters that notebooks declare, merged by name, in order of first declaration.
func (r References) ListRunParameters(ctx context.Context, notebooks []Info) ([]RunParameter, error) {
	var parameters []RunParameter
	for _, info := range notebooks {
		effects, err := r.newReader().ComputeEffects(ctx, info.ID)
		if err != nil {
			return nil, err
		}
		for _, declared := range effects.Params {
			i := slices.IndexFunc(parameters, func(p RunParameter) bool { return p.Name == declared.Name })
			if i < 0 {
				i = len(parameters)
				parameters = append(parameters, RunParameter{Name: declared.Name, Default: declared.Default})
			}
			parameter := &parameters[i]
			parameter.HasMixedDefaults = parameter.HasMixedDefaults || parameter.Default != declared.Default
			parameter.Notebooks = append(parameter.Notebooks, info.Address)
		}
	}
	return parameters, nil
}

// A RunRequest describes a run of indexed notebooks.
type RunRequest struct {
	Notebooks []Info
	Timeout   time.Duration     // the timeout for each notebook
	Args      map[string]string // the arguments passed to every notebook
	// Values overrides Args. Each is passed only to the notebooks that declare its parameter.
	Values []RunParameterValue
}

// A RunParameterValue is the argument for a RunParameter.
type RunParameterValue struct {
	Parameter RunParameter
	Value     string
}

// BuildBatch returns a task for each notebook of request, as the input of Runs.PrepareBatch.
func (request RunRequest) BuildBatch() run.Batch {
	var batch run.Batch
	for _, info := range request.Notebooks {
		args := map[string]string{}
		maps.Copy(args, request.Args)
		for _, value := range request.Values {
			if slices.Contains(value.Parameter.Notebooks, info.Address) {
				args[value.Parameter.Name] = value.Value
			}
		}
		batch.Tasks = append(batch.Tasks, run.Task{Path: info.String(), Args: args, Timeout: request.Timeout})
	}
	return batch
}

// ServerlessCompute is the text that ParseCompute reads as Databricks serverless compute.
const ServerlessCompute = "serverless"

// ParseCompute interprets text for the platform of source. For Synapse it is a Spark pool. For Databricks it is
// ServerlessCompute, the path of a cluster spec ending in .json, or a cluster id. Other platforms ignore it.
func ParseCompute(source Source, text string) (run.Compute, error) {
	switch {
	case source.Kind == SynapseSource:
		return run.Compute{Pool: text}, nil
	case source.Kind != DatabricksSource:
		return run.Compute{}, nil
	case strings.EqualFold(text, ServerlessCompute):
		return run.Compute{Serverless: true}, nil
	case strings.HasSuffix(strings.ToLower(text), ".json"):
		spec, err := run.ReadFile(text)
		return run.Compute{ClusterSpec: spec}, err
	}
	return run.Compute{Cluster: text}, nil
}
