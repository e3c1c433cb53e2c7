package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"nbscout/service"
	"nbscout/store/query"
	"nbscout/tui/render"
)

// filterValueTimeout is the timeout for completing a filter value, which can require rebuilding the reference index.
const filterValueTimeout = 2 * time.Second

// filterCompletions returns the candidates that start with prefix and contain no control characters.
// If one ends in ":" or "/", it is incomplete, so the shell appends no space.
func filterCompletions(candidates []string, prefix string) ([]string, cobra.ShellCompDirective) {
	candidates = slices.DeleteFunc(candidates, func(candidate string) bool {
		return !strings.HasPrefix(candidate, prefix) || render.SanitizeLine(candidate) != candidate
	})
	isIncomplete := func(candidate string) bool {
		return strings.HasSuffix(candidate, ":") || strings.HasSuffix(candidate, "/")
	}
	directive := cobra.ShellCompDirectiveNoFileComp
	if slices.ContainsFunc(candidates, isIncomplete) {
		directive |= cobra.ShellCompDirectiveNoSpace
	}
	return candidates, directive
}

// filterCompletionsOrFiles is filterCompletions, but falls back to file names if no candidate matches.
func filterCompletionsOrFiles(candidates []string, prefix string) ([]string, cobra.ShellCompDirective) {
	candidates, directive := filterCompletions(candidates, prefix)
	if len(candidates) == 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return candidates, directive
}

// completeFirstArg applies complete to a command's first argument, and returns no completions for later ones.
func completeFirstArg(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, prefix)
	}
}

func (a *app) completeSource(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	svc, err := a.openService()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return filterCompletions(svc.CompleteSourceName(args), prefix)
}

// completeAddress completes one path component of a notebook address.
func (a *app) completeAddress(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	snap, err := a.openSnapshot()
	if err != nil {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return filterCompletionsOrFiles(snap.Notebooks().CompleteAddress(prefix), prefix)
}

func completeSpec(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if strings.HasPrefix(prefix, "databricks:") {
		return filterCompletions(service.CompleteDatabricksSpec(), prefix)
	}
	files, _ := filepath.Glob(prefix + "*")
	if len(files) > 0 { // a shell completes either file names or candidates, not both
		return nil, cobra.ShellCompDirectiveDefault
	}
	return filterCompletionsOrFiles([]string{"databricks:", "zeppelin:", "synapse:"}, prefix)
}

// completeQuery completes a filter in the value of -q.
func completeQuery(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return completeFilter(cmd, nil, prefix)
}

// completeFilter completes the name or the value of a filter. terms are the preceding terms of the query.
func completeFilter(cmd *cobra.Command, terms []string, prefix string) ([]string, cobra.ShellCompDirective) {
	name, valuePrefix, hasColon := strings.Cut(prefix, ":")
	if !hasColon {
		var names []string
		for _, filter := range service.CompleteFilterName(name) {
			names = append(names, filter.Name+":")
		}
		return filterCompletions(names, prefix)
	}
	filter, ok := service.FindFilter(name)
	if !ok {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	scope, _ := query.Parse(strings.Join(terms, " "), time.Now()) // Parse returns a usable query with its error
	request := service.FilterCompletionRequest{Filter: filter, Prefix: valuePrefix, Scope: scope, IncludeExact: true}
	candidates, directive := filterCompletions(fetchFilterValues(cmd, request), prefix)
	if query.Field(name) == query.Folder {
		directive |= cobra.ShellCompDirectiveNoSpace // the user may continue with a subfolder
	}
	return candidates, directive
}

// fetchFilterValues returns the completions for request from the index in --home, or nil after an error.
func fetchFilterValues(cmd *cobra.Command, request service.FilterCompletionRequest) []string {
	svc, err := service.Open(cmd.Flag("home").Value.String())
	if err != nil {
		return nil
	}
	snap, err := svc.OpenSnapshot()
	if err != nil {
		return nil
	}
	defer snap.Close()
	ctx, cancel := context.WithTimeout(cmd.Context(), filterValueTimeout)
	defer cancel()
	completions, _ := snap.Search().CompleteFilterValue(ctx, request)
	var texts []string
	for _, completion := range completions {
		texts = append(texts, completion.Text)
	}
	return texts
}

// newCompletionCommand replaces cobra's, which prints the help and succeeds for an unknown shell.
func newCompletionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the completion script for bash, zsh or fish",
		Long: `Print a script that completes commands, flags, sources, addresses and filters.
For bash, it needs the bash-completion package.`,
		Example: `  source <(nbscout completion bash)    # in ~/.bashrc
  source <(nbscout completion zsh)     # in ~/.zshrc, after compinit
  nbscout completion fish > ~/.config/fish/completions/nbscout.fish`,
		Args:      requireArgCount(1, 1),
		ValidArgs: []string{"bash", "zsh", "fish"},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "bash":
				return cmd.Root().GenBashCompletionV2(a.out, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(a.out)
			case "fish":
				return cmd.Root().GenFishCompletion(a.out, true)
			}
			return newUsageError(cmd, fmt.Errorf("unknown shell %q, expected bash, zsh or fish", args[0]))
		},
	}
}
