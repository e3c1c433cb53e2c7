package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"nbscout/service"
	"nbscout/tui/render"
)

// A secretsCommand stores the flags of one invocation of secrets.
type secretsCommand struct {
	*app
	output outputFlags
	query  queryFlag
}

func newSecretsCommand(a *app) *cobra.Command {
	s := secretsCommand{app: a}
	cmd := &cobra.Command{
		Use:   "secrets",
		Short: "List hard-coded tokens, keys and passwords",
		Long: `List the hard-coded tokens, keys and passwords, each with every cell that holds a copy.
No value is printed whole. The exit status is 1 if there are none.`,
		Example: `  nbscout secrets
  nbscout secrets -q source:prod --csv`,
		Args: requireArgCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return s.executeCommand(cmd.Context()) },
	}
	s.query.registerFlags(cmd)
	s.output.registerFlags(cmd)
	return cmd
}

func (s *secretsCommand) executeCommand(ctx context.Context) error {
	snap, q, err := s.openSnapshotWithQuery(ctx, s.query)
	if err != nil {
		return err
	}
	result, err := snap.References().FindSecrets(ctx, q)
	if err != nil {
		return err
	}
	list := newListing(s.app, s.output, s.printSecret)
	for _, row := range result.Secrets {
		for _, secretCopy := range row.Copies {
			s.trackVanishedNotebook(secretCopy.Notebook)
		}
		if err := list.printRow(row); err != nil {
			return err
		}
	}
	if len(result.Secrets) == 0 {
		s.printNote("No hard-coded secret was found%s.", cmp.Or(s.query.describeScope(), " in the index"))
	}
	return s.printCoverageAndCheckMatches(result.Coverage, len(result.Secrets))
}

func (s *secretsCommand) printSecret(row service.SecretRow) {
	cellCount := s.styleText(faintStyle, "in "+render.FormatCount(len(row.Copies), "cell"))
	s.println(s.styleText(headingStyle, row.Kind), "  ", s.styleText(warningStyle, row.Masked), "  ", cellCount)
	for _, secretCopy := range row.Copies {
		address := s.styleText(addressStyle, secretCopy.Notebook.String())
		s.println("  ", address, "  cell ", render.FormatNumber(secretCopy.Cell), s.formatVanishedLabel(secretCopy.Vanished))
	}
}
