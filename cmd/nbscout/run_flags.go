package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"nbscout/notebook"
	"nbscout/run"
)

// runFlags are the options of run, from which it builds a batch.
type runFlags struct {
	plan, spec, attach, source, name string
	job                              int64
	args                             []string

	compute     run.Compute
	clusterSpec string

	timeout, poll                seconds
	keepGoing, dryRun, yes, json bool
}

// seconds is a flag value that accepts a number of seconds, or a duration such as 45m.
type seconds time.Duration

func (s *seconds) String() string { return fmt.Sprint(time.Duration(*s).Seconds()) }
func (*seconds) Type() string     { return "seconds" }

func (s *seconds) Set(text string) error {
	d, err := run.ParseSeconds(text)
	*s = seconds(d)
	return err
}

func (f *runFlags) registerFlags(a *app, cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringVar(&f.plan, "plan", "", "run the JSON list of {path, args, timeout_seconds} in `FILE`")
	set.StringVar(&f.spec, "spec", "", "submit the Databricks run spec in `FILE`; its parameters follow --")
	set.Int64Var(&f.job, "job", 0, "start the Databricks job with this `ID`; its parameters follow --")
	set.StringVar(&f.attach, "attach", "", "follow the run with this `ID`, after a lost connection")
	set.StringVar(&f.source, "source", "", "the source, by `NAME`, of a spec, a job or paths that start with /")
	set.StringVar(&f.name, "name", "", "call the run `NAME` in the log")
	set.StringArrayVar(&f.args, "arg", nil, "give every notebook the parameter `NAME=VALUE`")
	set.StringVar(&f.compute.Cluster, "cluster", "", "Databricks: run on the existing cluster with this `ID`")
	set.StringVar(&f.clusterSpec, "cluster-spec", "", "Databricks: run each on a new cluster, from the JSON in `FILE`")
	set.BoolVar(&f.compute.Serverless, "serverless", false, "Databricks: run on serverless compute")
	set.StringVar(&f.compute.Pool, "pool", "", "Synapse: run on the Spark pool with this `NAME`")
	set.Var(&f.timeout, "timeout", "cancel a notebook after `SECONDS`, or a time such as 45m; 0 is never")
	set.Var(&f.poll, "poll", "ask for the state every `SECONDS`")
	set.BoolVar(&f.keepGoing, "keep-going", false, "run the rest after a failure")
	set.BoolVar(&f.dryRun, "dry-run", false, "check and list, but start nothing")
	set.BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	set.BoolVar(&f.json, "json", false, "print one JSON object an event")
	_ = cmd.RegisterFlagCompletionFunc("source", a.completeSource)
	_ = cmd.RegisterFlagCompletionFunc("attach", a.completeRun)
}

// validateFlags rejects options that conflict or have no effect.
func (f *runFlags) validateFlags(cmd *cobra.Command, args []string) error {
	filterChanged := func(names ...string) []string {
		return slices.DeleteFunc(names, func(name string) bool { return !cmd.Flags().Changed(name) })
	}
	addresses, words := splitAtDash(cmd, args)
	modes, preset := filterChanged("plan", "spec", "job", "attach"), f.spec != "" || f.job != 0
	submitOptions := filterChanged("name", "arg", "cluster", "cluster-spec", "serverless", "pool", "timeout", "keep-going",
		"dry-run")
	switch {
	case len(modes) > 1:
		return fmt.Errorf("--%s and --%s are mutually exclusive", modes[0], modes[1])
	case len(modes) == 1 && len(addresses) > 0:
		return fmt.Errorf("--%s does not accept ADDRESS arguments; the parameters of a spec or job follow --", modes[0])
	case len(words) > 0 && !preset:
		return errors.New("only --spec and --job accept parameters after --; for notebooks use --arg NAME=VALUE")
	case len(addresses) == 0 && !preset && f.plan+f.attach == "":
		return errors.New("missing argument: pass an ADDRESS, --plan, --spec, --job or --attach")
	case len(addresses) > 1 && slices.Contains(addresses, "-"):
		return errors.New(`"-" reads the addresses from stdin, so it must be the only address`)
	case preset && f.source == "":
		return fmt.Errorf("--%s requires --source NAME", modes[0])
	case f.attach != "" && len(submitOptions) > 0:
		return fmt.Errorf("--attach and --%s are mutually exclusive", submitOptions[0])
	case f.poll <= 0:
		return fmt.Errorf("--poll is %s, expected a positive duration", &f.poll)
	}
	return nil
}

func splitAtDash(cmd *cobra.Command, args []string) (before, after []string) {
	at := cmd.ArgsLenAtDash()
	if at >= 0 {
		return args[:at], args[at:]
	}
	return args, nil
}

// buildBatch returns the batch and compute that the options specify, reading the files that they name.
func (f *runFlags) buildBatch(cmd *cobra.Command, args []string) (run.Batch, run.Compute, error) {
	batch, compute := run.Batch{Name: f.name, Source: f.source}, f.compute
	shared, err := run.ParseArgs(f.args)
	if err != nil {
		return batch, compute, fmt.Errorf("parse --arg: %w", err)
	}
	if f.clusterSpec != "" {
		if compute.ClusterSpec, err = run.ReadFile(f.clusterSpec); err != nil {
			return batch, compute, err
		}
	}
	addresses, words := splitAtDash(cmd, args)
	compute.Preset = f.spec != "" || f.job != 0
	switch {
	case compute.Preset:
		batch.Tasks, err = f.buildPresetTask(words, cmd.Flags().Changed("timeout"))
	case f.plan != "":
		batch.Tasks, err = f.readPlanTasks()
		if batch.Name == "" {
			batch.Name = notebook.TrimExt(filepath.Base(f.plan))
		}
	default:
		batch.Tasks, err = f.buildAddressTasks(addresses)
	}
	for i := range batch.Tasks {
		task := &batch.Tasks[i]
		if task.Args == nil {
			task.Args = map[string]string{}
		}
		for name, value := range shared {
			task.Args[name] = value
			delete(task.Typed, name)
		}
	}
	return batch, compute, err
}

func (f *runFlags) buildPresetTask(words []string, hasTimeout bool) (_ []run.Task, err error) {
	task := run.Task{Path: "job " + strconv.FormatInt(f.job, 10), Job: f.job, Words: words}
	if hasTimeout { // otherwise the job or spec defines the timeout
		task.Timeout = time.Duration(f.timeout)
	}
	if f.spec != "" {
		task.Path = "spec " + filepath.Base(f.spec)
		task.Spec, err = run.ReadFile(f.spec)
	}
	return []run.Task{task}, err
}

func (f *runFlags) readPlanTasks() ([]run.Task, error) {
	text, err := run.ReadFile(f.plan)
	if err != nil {
		return nil, err
	}
	tasks, err := run.ParsePlan(text, time.Duration(f.timeout))
	if err != nil {
		return nil, fmt.Errorf("parse --plan %s: %w", f.plan, err)
	}
	return tasks, nil
}

func (f *runFlags) buildAddressTasks(addresses []string) (tasks []run.Task, err error) {
	if addresses[0] == "-" {
		text, err := run.ReadText(os.Stdin)
		if err != nil {
			return nil, err
		}
		addresses = strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
		// Stdin is exhausted, so read the confirmation from the controlling terminal, if there is one.
		if isTerminal(os.Stderr) {
			if tty, err := os.Open("/dev/tty"); err == nil {
				os.Stdin = tty
			}
		}
	}
	for _, address := range addresses {
		if strings.TrimSpace(address) != "" {
			tasks = append(tasks, run.Task{Path: address, Timeout: time.Duration(f.timeout)})
		}
	}
	return tasks, nil
}
