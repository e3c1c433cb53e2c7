package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"nbscout/service"
	"nbscout/service/sources"
	"nbscout/tui/render"
)

func newAddCommand(a *app) *cobra.Command {
	var req sources.AddRequest
	var sharedFlags syncFlags
	var permissions, yes bool
	cmd := &cobra.Command{
		Use:   "add SOURCE",
		Short: "Register a source of notebooks and sync it",
		Long: `Register a source of notebooks and sync it. SOURCE is one of:

  FILE or FOLDER       notebooks, archives, a Git checkout, a Parquet index
  databricks:PROFILE   a profile in ~/.databrickscfg
  zeppelin:URL         a Zeppelin server
  synapse:WORKSPACE    an Azure Synapse workspace, by name or URL

To change a source, add it again with the settings that should differ; the
others are kept. If notebooks would be erased, you are shown which, and asked.`,
		Example: `  nbscout add ~/src/pipelines
  nbscout add databricks:prod --folder /Shared --exclude '/**/private/**'
  nbscout add --all-profiles
  nbscout add zeppelin:https://zeppelin.example.com --name old --user ann`,
		Args:              requireArgCount(0, 1),
		ValidArgsFunction: completeFirstArg(completeSpec),
		RunE: func(cmd *cobra.Command, args []string) error {
			if req.AllProfiles == (len(args) == 1) {
				return newUsageError(cmd, errors.New("expected either a SOURCE or --all-profiles"))
			}
			req.Spec, req.Encoding = strings.Join(args, ""), a.encoding.value
			if cmd.Flags().Changed("permissions") {
				req.Permissions = &permissions
			}
			return addSource(cmd.Context(), a, req, sharedFlags, yes)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&req.Name, "name", "", "call the source `NAME` (default: from its folder, profile or host)")
	flags.StringArrayVar(&req.Folders, "folder", nil, "sync only this `FOLDER`; may be repeated")
	flags.StringArrayVar(&req.Exclude, "exclude", nil, "leave out paths that match `GLOB`; may be repeated")
	flags.StringArrayVar(&req.Mounts, "mount", nil, "a checkout's workspace path `PREFIX`, to resolve absolute %run paths")
	flags.BoolVar(&req.AllProfiles, "all-profiles", false, "add each workspace in ~/.databrickscfg, once")
	flags.BoolVar(&permissions, "permissions", false, "record who may read each notebook, for readable-by:")
	flags.StringVar(&req.User, "user", "", "log in to Zeppelin as `USER`")
	flags.BoolVar(&req.Rebind, "rebind", false, "let an existing name lead to another workspace or folder")
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask before changing a source")
	a.encoding.registerFlags(cmd)
	sharedFlags.registerFlags(cmd)
	markMutuallyExclusive(cmd, "all-profiles", "name")
	markMutuallyExclusive(cmd, "all-profiles", "rebind")
	return cmd
}

func addSource(ctx context.Context, a *app, req sources.AddRequest, flags syncFlags, yes bool) error {
	req.Notice = func(message string) { a.printNote("%s", message) }
	req.Confirm = func(change sources.Change) error {
		printSourceChange(a, change)
		if yes {
			return nil
		}
		return a.confirmAction(ctx, "Change "+change.New.Name+"?")
	}
	var reports []sources.Report
	err := runSync(a, flags, func(svc *service.Service, opts sources.SyncOptions) (_ []sources.Report, err error) {
		req.SyncOptions = opts
		reports, err = svc.SourceManager().AddSource(ctx, req)
		return reports, err
	})
	for _, r := range reports {
		if err == nil && r.Listed+r.Jobs == 0 {
			a.printNote("%s contains no notebook in a supported format. "+
				"If its location is wrong, run: nbscout remove %s", r.Source, r.Source)
		}
	}
	return err
}

func printSourceChange(a *app, change sources.Change) {
	a.printNote("Source %s already exists.", change.Old.Name)
	if !slices.Equal(change.Old.Folders, change.New.Folders) {
		a.printNote("  folders: %s → %s", joinOrDefault(change.Old.Folders, "all"), joinOrDefault(change.New.Folders, "all"))
	}
	if !slices.Equal(change.Old.Exclude, change.New.Exclude) {
		a.printNote("  exclude: %s → %s", joinOrDefault(change.Old.Exclude, "nothing"),
			joinOrDefault(change.New.Exclude, "nothing"))
	}
	if len(change.Dropped) > 0 {
		a.printNote("%s would be erased from the index:", render.FormatCount(len(change.Dropped), "notebook"))
		printNoteList(a, change.Dropped, "", func(info service.Info) string { return info.String() })
	}
}

func joinOrDefault(items []string, fallback string) string {
	if len(items) == 0 {
		return fallback
	}
	return strings.Join(items, ", ")
}
