// Serve runs fake Databricks workspaces on loopback, each with the notebooks of a directory. It prints their profiles
// (w1, w2 and so on) in .databrickscfg format, closes stdout and serves until it is terminated.
//
//	go run ./crawl/databricks/databrickstest/serve DIRECTORY > fake.cfg &
//	DATABRICKS_CONFIG_FILE=fake.cfg nbscout add databricks:w1
//
// GET /counts, with the token, returns the request counts since the previous call, and the total CPU time as "cpu-ms".
// GET /fail?share=0.1 sets the failure rate.
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"nbscout/crawl/databricks/databrickstest"
)

func main() {
	var opts databrickstest.Options
	count := flag.Int("workspaces", 1, "number of workspaces, each with distinct cell texts")
	outputs := flag.Bool("outputs", true, "include the notebooks' outputs in archives")
	lists := flag.Float64("lists", 50, "list requests allowed per second")
	exports := flag.Float64("exports", 60, "export requests allowed per second")
	flag.DurationVar(&opts.Latency, "latency", 100*time.Millisecond, "latency of every response")
	flag.IntVar(&opts.SizeLimit, "limit", 10<<20, "bytes allowed in one export")
	flag.Float64Var(&opts.FailureRate, "fail", 0, "fraction of responses that fail, from 0 to 1")
	flag.Uint64Var(&opts.Seed, "seed", 1, "random seed for failures")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: serve [flags] DIRECTORY; -h lists the flags")
	}
	opts.Rates = map[string]float64{"list": *lists, "export": *exports, "permissions": 100}
	notebooks, err := databrickstest.ReadDirectory(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	if !*outputs {
		for i := range notebooks {
			notebooks[i].Output = nil
		}
	}
	var profiles strings.Builder
	for n := range *count {
		opts.ID = strconv.Itoa(n + 1)
		profiles.WriteString(startWorkspace(opts, notebooks).FormatProfile("w" + opts.ID))
	}
	fmt.Print(profiles.String())
	os.Stdout.Close()
	select {}
}

func startWorkspace(opts databrickstest.Options, notebooks []databrickstest.Notebook) *databrickstest.Workspace {
	w := databrickstest.New(opts)
	for _, nb := range notebooks {
		if opts.ID != "1" {
			marked := *nb.Notebook
			marked.Cells = slices.Clone(marked.Cells)
			for i := range marked.Cells {
				marked.Cells[i].Text += " w" + opts.ID
			}
			nb.Notebook = &marked
		}
		w.PutNotebook(nb)
	}
	w.Handle("GET /counts", func(rw http.ResponseWriter, _ *http.Request) {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // Getrusage cannot fail for RUSAGE_SELF
		counts := w.RequestCounts()
		counts["cpu-ms"] = int((usage.Utime.Nano() + usage.Stime.Nano()) / 1e6)
		databrickstest.WriteJSON(rw, counts)
		w.Reset()
	})
	w.Handle("GET /fail", func(_ http.ResponseWriter, r *http.Request) {
		share, _ := strconv.ParseFloat(r.FormValue("share"), 64) // an invalid value means 0
		w.SetFailureRate(share)
	})
	w.URL = httptest.NewServer(w).URL
	return w
}
