package format

import (
	"cmp"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/go-faster/jx"

	"nbscout/notebook"
)

// ReadSynapseNotebook reads an item of the Synapse API, which has a name and properties. Path is its folder and name.
func ReadSynapseNotebook(r io.Reader) (*notebook.Notebook, error) {
	result, err := readObject(r, readArtifact)
	var nb *notebook.Notebook
	if len(result.Notebooks) > 0 {
		nb = result.Notebooks[0]
	}
	return finishServerNotebook(nb, err, `invalid Synapse notebook: the "cells" array is missing`)
}

// ReadPipeline reads a pipeline item of the Synapse API.
func ReadPipeline(r io.Reader) (notebook.Job, error) {
	result, err := readObject(r, readArtifact)
	if err != nil {
		return notebook.Job{}, err
	}
	if len(result.Jobs) == 0 {
		return notebook.Job{}, errors.New(`invalid pipeline: the "activities" array is missing`)
	}
	return result.Jobs[0], nil
}

// readArtifact reads a notebook or a pipeline: Synapse, Data Factory and Fabric wrap both in "properties".
func readArtifact(in *input, d *decoder) Result {
	j := jupyterReader{decoder: d, nb: in.newNotebook(notebook.Synapse, "synapse")}
	var steps []notebook.Step
	var isPipeline bool
	for key := range d.iterateFields {
		switch string(key) {
		case "name":
			j.nb.Name = cmp.Or(extractTemplateName(d.readString()), j.nb.Name)
		case "properties":
			for key := range d.iterateFields {
				switch string(key) {
				case "activities":
					isPipeline = d.peekType() == jx.Array
					steps = appendSteps(steps, d)
				case "folder":
					j.nb.Folder = strings.Trim(d.readKey("name", d.readString), "/")
				default:
					j.readField(key)
				}
			}
		}
	}
	switch {
	case j.hasCells:
		j.kernelLang, j.kernelName = "", "" // the kernel is PySpark for every language
		return newSingleResult(j.finishNotebook())
	case isPipeline:
		job := notebook.Job{Platform: notebook.Synapse, Name: j.nb.Name, Path: in.path, Steps: steps}
		if item, ok := in.readFabricItem(".DataPipeline"); ok {
			job.Platform, job.Name, job.ID = notebook.Fabric, item.name, item.id
		}
		return Result{Jobs: []notebook.Job{job}}
	}
	return Result{}
}

// readTemplate reads the deployment template on a workspace's publish branch, which contains all its artifacts.
func readTemplate(in *input, d *decoder) Result {
	var result Result
	usedPaths, retainedBytes := pathSet{}, 0
	for key := range d.iterateFields {
		if string(key) != "resources" {
			continue
		}
		for range d.iterateElements {
			resource := readArtifact(in, d)
			for _, nb := range resource.Notebooks {
				nb.Path = usedPaths.reserveUniquePath(in.path+path.Join("/", nb.Folder, nb.Name), "")
				retainedBytes += estimateRetainedBytes(nb)
			}
			result.Notebooks = append(result.Notebooks, resource.Notebooks...)
			result.Jobs = append(result.Jobs, resource.Jobs...)
			if retainedBytes > MaxArchiveTextBytes {
				d.err = newSizeLimitError("the cell text in the template", MaxArchiveTextBytes)
			} else if len(result.Notebooks)+len(result.Jobs) > MaxArchiveEntries {
				d.err = newCountLimitError("notebooks and pipelines in the template", MaxArchiveEntries)
			}
		}
	}
	return result
}

// extractTemplateName returns the resource name in "[concat(parameters('workspaceName'), '/name')]", or else name.
func extractTemplateName(name string) string {
	if _, rest, ok := strings.Cut(name, "'/"); ok && strings.HasPrefix(name, "[concat(") {
		return strings.ReplaceAll(strings.TrimSuffix(rest, "')]"), "''", "'")
	}
	return name
}
