package service

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"nbscout/service/sources"
)

func TestHistoryOmitsSecretsOfTheIndex(t *testing.T) {
	r, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	key := fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64())
	text := "# Databricks notebook source\napi_key = '" + key + "'\n"
	requireNoError(t, os.WriteFile(filepath.Join(dir, "a.py"), []byte(text), 0o600))
	h, err := Open(t.TempDir())
	requireNoError(t, err)
	requireNoError(t, h.AddHistory(key))
	requireNoError(t, h.AddHistory("orders"))
	mustAdd(t, h, sources.AddRequest{Spec: dir})
	if got := h.home.ReadHistory(); !slices.Equal(got, []string{"orders"}) {
		t.Errorf("history after indexing the secret = %q, want [orders]", got)
	}
	for _, query := range []string{key, "lang:python " + key[10:24], "api_key"} {
		requireNoError(t, h.AddHistory(query))
	}
	if got := h.home.ReadHistory(); !slices.Equal(got, []string{"orders", "api_key"}) {
		t.Errorf(`ReadHistory() = %q, want ["orders" "api_key"]`, got)
	}
}
