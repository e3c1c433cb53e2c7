package main

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestSpark reads both exports with Spark and DuckDB, and adds their Parquet output as sources.
// The index contains the demo and the notebooks in $NBSCOUT_CORPUS, which defaults to testdata/notebooks.
func TestSpark(t *testing.T) {
	if os.Getenv("NBSCOUT_TEST_SPARK") == "" {
		t.Skip("set NBSCOUT_TEST_SPARK=1, with duckdb, java and a python that has pyspark on the PATH")
	}
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/spark.txtar"},
		Cmds:  scriptCommands,
		Setup: func(env *testscript.Env) error {
			corpus, err := filepath.Abs(cmp.Or(os.Getenv("NBSCOUT_CORPUS"), "../../testdata/notebooks"))
			env.Setenv("CORPUS", corpus)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("NBSCOUT_HOME", filepath.Join(env.WorkDir, ".nbscout"))
			return err
		},
	})
}
