package service

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"nbscout/run"
	"nbscout/service/sources"
)

func TestRunRequestPassesValuesOnlyToDeclaringNotebooks(t *testing.T) {
	svc, directory := newService(t), t.TempDir()
	for name, code := range map[string]string{
		"a.py": "dbutils.widgets.text('day', 'today')\ndbutils.widgets.text('city', 'Oslo')",
		"b.py": "dbutils.widgets.text('day', 'monday')",
	} {
		requireNoError(t, os.WriteFile(filepath.Join(directory, name), []byte("# Databricks notebook source\n"+code), 0o600))
	}
	mustAdd(t, svc, sources.AddRequest{Spec: directory})
	snap, err := svc.OpenSnapshot()
	requireNoError(t, err)
	defer snap.Close()
	notebooks, err := snap.Notebooks().ListNotebooks("")
	requireNoError(t, err)
	slices.SortFunc(notebooks, func(a, b Info) int { return a.Compare(b.Address) })

	parameters, err := snap.References().ListRunParameters(t.Context(), notebooks)
	requireNoError(t, err)
	request := RunRequest{Notebooks: notebooks, Args: map[string]string{"day": "shared", "env": "dev"}}
	hasMixedDefaults := map[string]bool{}
	for _, parameter := range parameters {
		hasMixedDefaults[parameter.Name] = parameter.HasMixedDefaults
		request.Values = append(request.Values, RunParameterValue{parameter, "typed"})
	}
	if !maps.Equal(hasMixedDefaults, map[string]bool{"day": true, "city": false}) {
		t.Errorf("HasMixedDefaults by name = %v, want true for day and false for city", hasMixedDefaults)
	}
	tasks := request.BuildBatch().Tasks
	for i, want := range []map[string]string{
		{"day": "typed", "city": "typed", "env": "dev"},
		{"day": "typed", "env": "dev"},
	} {
		if !maps.Equal(tasks[i].Args, want) {
			t.Errorf("Args of %s = %v, want %v", tasks[i].Path, tasks[i].Args, want)
		}
	}
}

func TestFindSourceRejectsMixedSources(t *testing.T) {
	_, err := newService(t).Runs().FindSource([]Info{{Source: "a"}, {Source: "b"}})
	if !errors.Is(err, ErrMixedSources) {
		t.Errorf("FindSource returned %v, want ErrMixedSources", err)
	}
}

func TestParseComputeDependsOnPlatform(t *testing.T) {
	specFile := filepath.Join(t.TempDir(), "cluster.JSON")
	requireNoError(t, os.WriteFile(specFile, []byte(`{}`), 0o600))
	for _, tc := range []struct {
		source Source
		text   string
		want   run.Compute
	}{
		{Source{Kind: DatabricksSource}, "Serverless", run.Compute{Serverless: true}},
		{Source{Kind: DatabricksSource}, "0101-abc", run.Compute{Cluster: "0101-abc"}},
		{Source{Kind: DatabricksSource}, specFile, run.Compute{ClusterSpec: []byte(`{}`)}},
		{Source{Kind: SynapseSource}, "serverless", run.Compute{Pool: "serverless"}},
		{Source{Kind: ZeppelinSource}, "", run.Compute{}},
	} {
		got, err := ParseCompute(tc.source, tc.text)
		if err != nil || !reflect.DeepEqual(got, tc.want) {
			t.Errorf("ParseCompute(%s, %q) = %+v, %v; want %+v", tc.source.Kind, tc.text, got, err, tc.want)
		}
	}
}
