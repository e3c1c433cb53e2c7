package xref

import (
	"cmp"
	"slices"

	"nbscout/analysis/refs"
	"nbscout/analysis/secrets"
	"nbscout/notebook"
	"nbscout/store"
)

// resolveJobLinks resolves the steps of every job. It runs at query time, since jobs change independently of notebooks.
func (f *referenceFile) resolveJobLinks() (links []Link, _ error) {
	directory := f.rd.newDirectory(f.layers)
	for _, source := range f.rd.view.Snapshot.ListSources() {
		state, err := f.rd.view.Snapshot.ReadState(source.Name)
		if err != nil {
			return nil, err
		}
		jobs := make([]*Job, len(state.Jobs))
		for i, job := range state.Jobs {
			jobs[i] = &Job{Source: source.Name, Job: job}
		}
		slices.SortStableFunc(jobs, func(a, b *Job) int { return cmp.Compare(a.Name, b.Name) })
		byTarget := map[jobTarget]*Job{}
		for _, job := range jobs {
			byTarget[jobTarget{notebook.PipelineByName, notebook.FoldName(job.Name)}] = job
			byTarget[jobTarget{notebook.PipelineByID, notebook.FoldName(job.ID)}] = job
		}
		for _, job := range jobs {
			for _, step := range job.Steps {
				links = append(links, f.resolveStepLinks(directory, byTarget, job, step)...)
			}
		}
	}
	return links, nil
}

// A jobTarget is the case-folded name or ID by which a step refers to another job of its source.
type jobTarget struct {
	kind   notebook.StepKind
	target string
}

// resolveStepLinks returns the link to the target of step, then the links to the notebooks named in step.Args.
func (f *referenceFile) resolveStepLinks(
	directory *refs.Directory, jobs map[jobTarget]*Job, job *Job, step notebook.Step,
) []Link {
	link := Link{From: Node{Job: job}, Kind: PipelineLink, Target: f.maskName(secrets.MaskSecrets(step.Target)),
		Disabled: step.Disabled}
	if job.Platform == notebook.Databricks {
		link.Kind = JobLink
	}
	from := refs.Listing{
		Source: job.Source, Path: cmp.Or(job.Path, "/"), Platform: job.Platform, Checkout: job.Path != "",
	}
	switch step.Kind {
	case notebook.PipelineByName, notebook.PipelineByID:
		link.To.Job = jobs[jobTarget{step.Kind, notebook.FoldName(step.Target)}]
		if step.Dynamic {
			link.Outcome = refs.Variable
		} else if link.To.Job == nil {
			link.Outcome = refs.Missing
		}
	default:
		var to refs.Listing
		to, link.Outcome = directory.ResolveStep(from, step)
		if link.Outcome.IsResolved() {
			link.To, from = f.readNode(store.ID(to.Number)), to
		}
	}
	links := []Link{link}
	for _, argument := range step.Args {
		if child, ok := directory.ResolveArgument(from, argument); ok {
			links = append(links, Link{
				From: link.From, To: f.readNode(store.ID(child.Number)), Kind: ParameterLink,
				Target: f.maskName(argument), Outcome: refs.Guessed, Disabled: step.Disabled,
			})
		}
	}
	return links
}
