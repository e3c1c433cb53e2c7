package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/rogpeppe/go-internal/testscript"

	"nbscout/notebook/format"
	"nbscout/service"
)

var (
	printIndexRows      = printRows[format.IndexRow]
	printSimilarityRows = printRows[format.SimilarityRow]
	printRunExportRows  = printRows[service.RunExportRow]
)

// setFakeKey sets a variable to a generated key: "fakekey NAME LENGTH".
func setFakeKey(ts *testscript.TestScript, _ bool, args []string) {
	const alphabet = "ABCDEFGHJKLMNPQRabcdefghijkmnopq0123456789"
	length, err := strconv.Atoi(args[1])
	ts.Check(err)
	r, key := rand.New(rand.NewPCG(uint64(length), 5)), make([]byte, length)
	for i := range key {
		key[i] = alphabet[r.IntN(len(alphabet))]
	}
	ts.Setenv(args[0], string(key))
}

// expandFile copies a file, with variables expanded: "expandfile FROM TO".
func expandFile(ts *testscript.TestScript, _ bool, args []string) {
	target := ts.MkAbs(args[1])
	ts.Check(os.MkdirAll(filepath.Dir(target), 0o700))
	ts.Check(os.WriteFile(target, []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
}

// printRows prints every column of a Parquet file.
func printRows[Row format.IndexRow | format.SimilarityRow | service.RunExportRow](
	ts *testscript.TestScript, _ bool, args []string,
) {
	rows, err := parquet.ReadFile[Row](ts.MkAbs(args[0]))
	ts.Check(err)
	fmt.Fprintln(ts.Stdout(), rows)
}
