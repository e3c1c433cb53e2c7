package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"nbscout/service"
)

func newExportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export WHAT FILE",
		Short: "Write Parquet for Spark, Databricks SQL or DuckDB",
		Long: `Write Parquet for Spark, Databricks SQL or DuckDB. The file has mode 0600, but
carries no access control: whoever can read it reads every notebook in it.`,
		Example: `  nbscout export index index.parquet
  nbscout export similarity similarity.parquet`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return newUsageError(cmd, errors.New("missing export type: expected index, similarity or runs"))
			}
			return newUsageError(cmd, fmt.Errorf("unknown export type %q: expected index, similarity or runs", args[0]))
		},
	}
	cmd.AddCommand(newExportIndexCommand(a), newExportSimilarityCommand(a), newExportRunsCommand(a))
	return cmd
}

// registerExportFile binds the FILE argument and --overwrite of cmd to file.
func registerExportFile(cmd *cobra.Command, file *service.ExportFile) {
	cmd.Args = requireArgCount(1, 1)
	cmd.PreRun = func(_ *cobra.Command, args []string) { file.Path = args[0] }
	cmd.Flags().BoolVar(&file.Overwrite, "overwrite", false, "replace FILE if it exists")
}
