package notebook

// A Job is an external orchestrator of notebooks: a Databricks job, or a Synapse, Data Factory or Fabric pipeline.
type Job struct {
	Platform string `json:"platform"`
	ID       string `json:"id,omitempty"`
	Name     string `json:"name"`
	URL      string `json:"url,omitempty"`
	Path     string `json:"path,omitempty"` // the path of the job's definition file, if the source is local
	Steps    []Step `json:"steps,omitempty"`
}

// A Step is one task or activity of a job that starts a notebook or another pipeline.
type Step struct {
	Name     string   `json:"name,omitempty"`
	Kind     StepKind `json:"kind"`
	Target   string   `json:"target"`
	Dynamic  bool     `json:"dynamic,omitempty"` // Target is an expression
	Disabled bool     `json:"disabled,omitempty"`
	// Args contains the words of the step's literal arguments that could be the name of a child notebook.
	Args []string `json:"args,omitempty"`
}

// A StepKind specifies how Step.Target identifies the notebook or pipeline to start.
type StepKind string

// The kinds of step.
const (
	NotebookByPath    StepKind = "notebook-path"     // an absolute workspace path
	NotebookByGitPath StepKind = "notebook-git-path" // a path within the job's Git repository
	NotebookByName    StepKind = "notebook-name"
	NotebookByID      StepKind = "notebook-id"
	PipelineByName    StepKind = "pipeline-name"
	PipelineByID      StepKind = "pipeline-id"
)
