package service

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nbscout/service/sources"
)

// indexReferences indexes a Python notebook for each entry of codeByName, as source app.
func indexReferences(t *testing.T, codeByName map[string]string) References {
	t.Helper()
	svc, dir := newService(t), t.TempDir()
	for name, code := range codeByName {
		text := "# Databricks notebook source\n" + code + "\n"
		requireNoError(t, os.WriteFile(filepath.Join(dir, name+".py"), []byte(text), 0o600))
	}
	mustAdd(t, svc, sources.AddRequest{Spec: dir, Name: "app"})
	snap, err := svc.OpenSnapshot()
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, snap.Close()) })
	return snap.References()
}

func listUsePaths(uses []Use) (paths []string) {
	for _, use := range uses {
		paths = append(paths, use.Notebook.Path)
	}
	return paths
}

func TestFindUsesSeparatesPossibleUses(t *testing.T) {
	references := indexReferences(t, map[string]string{
		"exact":       "spark.table('sales.orders')",
		"qualified":   "spark.table('hive_metastore.sales.orders')",
		"unqualified": "df.write.saveAsTable('orders')",
		"unresolved":  "spark.table(name)",
	})
	result, err := references.FindUses(t.Context(), UsesRequest{Name: "sales.orders"})
	requireNoError(t, err)
	if got, want := listUsePaths(result.Certain), []string{"/exact.py", "/qualified.py"}; !slices.Equal(got, want) {
		t.Errorf("Certain = %q, want %q", got, want)
	}
	if got, want := listUsePaths(result.Possible), []string{"/unqualified.py"}; !slices.Equal(got, want) {
		t.Errorf("Possible = %q, want %q", got, want)
	}
	if got := result.Coverage.Unresolved.Accesses; got != 1 {
		t.Errorf("Coverage.Unresolved.Accesses = %d, want 1", got)
	}
}

func TestFindUsesFindsEveryListedAsset(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	key := fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64())
	references := indexReferences(t, map[string]string{
		"table":    "spark.table('orders')",
		"relative": "df.write.parquet('orders')",
		"masked":   "api_key = '" + key + "'\nspark.read.json(f'/mnt/raw/{api_key}/x')",
	})
	catalogue, err := references.ListAssets(t.Context(), nil)
	requireNoError(t, err)
	if len(catalogue.Assets) != 3 {
		t.Fatalf("len(Assets) = %d, want 3", len(catalogue.Assets))
	}
	for _, asset := range catalogue.Assets {
		result, err := references.FindUses(t.Context(), UsesRequest{Name: asset.Name, Kind: asset.Kind})
		requireNoError(t, err)
		if strings.Contains(fmt.Sprint(result), key) {
			t.Fatalf("FindUses(Kind: %v) = %v, want no occurrence of the test key %q", asset.Kind, result, key)
		}
		isAsset := func(use Use) bool { return use.Kind == asset.Kind && use.Name == asset.Name }
		if !slices.ContainsFunc(result.Certain, isAsset) {
			t.Errorf("FindUses(%v %q) = %v, want a use with Kind %[1]v and Name %[2]q",
				asset.Kind, asset.Name, result.Certain)
		}
	}
}

func TestCatalogueFilterMatchesClassAndWords(t *testing.T) {
	references := indexReferences(t, map[string]string{
		"a": "spark.table('Sales.Orders')\nspark.read.json('/mnt/orders')\nspark.read.json('/Volumes/c/sales/orders')",
	})
	catalogue, err := references.ListAssets(t.Context(), nil)
	requireNoError(t, err)
	for _, test := range []struct {
		class AssetClass
		text  string
		want  []string
	}{
		{AllAssets, "ORD sales", []string{"Sales.Orders", "/Volumes/c/sales/orders"}},
		{TableAssets, "", []string{"Sales.Orders"}},
		{DirectStorageAssets, "orders", []string{"/mnt/orders"}},
		{AllAssets, "absent", nil},
	} {
		var got []string
		for _, asset := range catalogue.FilterAssets(test.class, test.text) {
			got = append(got, asset.Name)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("FilterAssets(%d, %q) = %q, want %q", test.class, test.text, got, test.want)
		}
	}
}

func TestFindCellCallsFallsBackToAllCalls(t *testing.T) {
	cells := []string{"x = 1", "# MAGIC %run ./first", "# MAGIC %run ./second"}
	references := indexReferences(t, map[string]string{"main": strings.Join(cells, "\n\n# COMMAND ----------\n\n")})
	infos, err := references.snapshot.Notebooks().ListNotebooks("")
	requireNoError(t, err)
	for cell, want := range map[int][]string{1: {"./first", "./second"}, 3: {"./second"}} {
		calls, err := references.FindCellCalls(t.Context(), infos[0].ID, cell)
		requireNoError(t, err)
		var got []string
		for _, call := range calls {
			got = append(got, call.Target)
		}
		if !slices.Equal(got, want) {
			t.Errorf("FindCellCalls(cell %d) = %q, want %q", cell, got, want)
		}
	}
}
