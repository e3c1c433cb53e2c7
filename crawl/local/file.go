package local

import (
	"context"
	"fmt"
	"path/filepath"

	"nbscout/notebook"
	"nbscout/notebook/format"
)

// ReadFile reads the notebooks of a file outside any source. Their paths start with the file's absolute path.
func ReadFile(file string, encoding format.Encoding) ([]*notebook.Notebook, error) {
	location, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	result, err := encoding.ReadFile(location, location)
	switch {
	case err != nil:
		return nil, fmt.Errorf("read %s: %w", file, err)
	case result.Stream != nil:
		return nil, fmt.Errorf("%s is a notebook index, not a notebook; add it as a source with 'nbscout add'", file)
	case len(result.Notebooks) == 0 && len(result.Problems) > 0:
		return nil, fmt.Errorf("%s: %s", result.Problems[0].Path, result.Problems[0].Reason)
	case result.CodeFile:
		return nil, fmt.Errorf("%s is a plain code file, not a notebook: it contains no Databricks or Fabric header, "+
			"and no %%%% cell markers", file)
	case len(result.Jobs) > 0 && len(result.Notebooks) == 0:
		return nil, fmt.Errorf("%s is a pipeline, not a notebook; "+
			"index it with 'nbscout add', then list its calls with 'nbscout deps'", file)
	case len(result.Notebooks) == 0:
		return nil, fmt.Errorf("%s is not a notebook in a supported format", file)
	}
	New(location).setModifiedTimes(context.Background(), location, result.Notebooks)
	return result.Notebooks, nil
}
