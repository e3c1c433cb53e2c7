package databricks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"nbscout/run"
)

// defaultTaskKey is the task_key of a task that has none.
const defaultTaskKey = "main"

// A jsonObject is a decoded JSON object that preserves unknown fields.
type jsonObject map[string]any

func parseJSONObject(text []byte) (jsonObject, error) {
	var f jsonObject
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber() // IDs exceed the integer precision of float64
	err := decoder.Decode(&f)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("the spec is not JSON: line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	}
	_, end := decoder.Token()
	if err != nil || len(f) == 0 || !errors.Is(end, io.EOF) {
		return nil, errors.New("the spec must be exactly one non-empty JSON object in the Jobs API format")
	}
	return f, nil
}

func toJSONObject(value any) jsonObject {
	if f, ok := value.(jsonObject); ok {
		return f
	}
	f, _ := value.(map[string]any)
	return f
}

func (f jsonObject) getObject(key string) jsonObject { return toJSONObject(f[key]) }

func (f jsonObject) getString(key string) string {
	text, _ := f[key].(string)
	return text
}

func (f jsonObject) getArray(key string) []any {
	list, _ := f[key].([]any)
	return list
}

const notebookTask = "notebook_task"

// findTaskKind returns the task's type key, such as "spark_jar_task", and the object under that key.
func (f jsonObject) findTaskKind() (kind string, settings jsonObject) {
	for _, key := range slices.Sorted(maps.Keys(f)) {
		switch {
		case key == "for_each_task":
			return f.getObject(key).getObject("task").findTaskKind()
		case strings.HasSuffix(key, "_task") && f.getObject(key) != nil:
			return key, f.getObject(key)
		}
	}
	return "", nil
}

// getPositionalParamsKey returns the run-now field for the positional parameters of a task kind, or "" if it has none.
func getPositionalParamsKey(kind string) string {
	switch kind {
	case "spark_jar_task":
		return "jar_params"
	case "spark_python_task", "python_wheel_task":
		return "python_params"
	case "spark_submit_task":
		return "spark_submit_params"
	}
	return ""
}

// normalizeTasks returns the tasks of a spec or job settings. It first moves a top-level API 2.0 task into "tasks".
func (f jsonObject) normalizeTasks() []jsonObject {
	kind, _ := f.findTaskKind()
	if kind != "" && f["tasks"] == nil {
		task := jsonObject{"task_key": defaultTaskKey}
		for _, key := range []string{kind, "existing_cluster_id", "new_cluster", "libraries", "environment_key"} {
			if value, ok := f[key]; ok {
				task[key] = value
				delete(f, key)
			}
		}
		f["tasks"] = []any{task}
	}
	var tasks []jsonObject
	for _, task := range f.getArray("tasks") {
		tasks = append(tasks, toJSONObject(task))
	}
	return tasks
}

func (r *Runner) checkSpec(ctx context.Context, task *run.Task) error {
	spec, err := parseJSONObject(task.Spec)
	if err != nil {
		return err
	}
	steps := spec.normalizeTasks()
	if len(steps) == 0 {
		return errors.New(`invalid spec: no task is defined; add a "tasks" array, ` +
			`or a field such as "notebook_task" or "spark_jar_task"`)
	}
	if len(steps) > 1 && len(task.Words) > 0 {
		return fmt.Errorf("the spec has %d tasks, so the parameters after -- are ambiguous; set them in the spec", len(steps))
	}
	named, key, err := resolveParameters(task, steps)
	if err != nil {
		return err
	}
	for _, step := range steps {
		kind, settings := step.findTaskKind()
		switch {
		case key != "":
			settings["parameters"] = task.Words
		case kind == notebookTask && len(named) > 0:
			merged := jsonObject{}
			maps.Copy(merged, settings.getObject("base_parameters"))
			for name, value := range named {
				merged[name] = value
			}
			settings["base_parameters"] = merged
		}
	}
	task.Request = setTimeout(spec, task.Timeout)
	return r.inspectSpec(ctx, task, spec)
}

func (r *Runner) checkJob(ctx context.Context, task *run.Task) error {
	settings, err := r.fetchJobSettings(ctx, task.Job)
	if err != nil {
		return err
	}
	name := settings.getString("name")
	if name != "" {
		task.Path += " (" + name + ")"
	}
	var named map[string]string
	namedKey, key := "notebook_params", ""
	if len(settings.getArray("parameters")) > 0 { // a job with job parameters rejects the legacy parameter fields
		namedKey = "job_parameters"
		named, err = task.ParseNamedArgs()
	} else {
		named, key, err = resolveParameters(task, settings.normalizeTasks())
	}
	if err != nil {
		return err
	}
	task.Request = jsonObject{"job_id": task.Job}
	if key != "" {
		task.Request[key] = task.Words
	} else if len(named) > 0 {
		task.Request[namedKey] = named
	}
	return r.inspectSpec(ctx, task, settings)
}

func (r *Runner) fetchJobSettings(ctx context.Context, id int64) (settings jsonObject, err error) {
	err = forEachPage(url.Values{"job_id": {strconv.FormatInt(id, 10)}}, func(query url.Values) (string, error) {
		var page struct {
			Settings jsonObject
			Next     string `json:"next_page_token"`
		}
		err := r.source.CallAPI(ctx, newJobsRequest("get", query, nil), &page)
		if settings == nil {
			settings = page.Settings
		} else {
			settings["tasks"] = append(settings.getArray("tasks"), page.Settings.getArray("tasks")...)
		}
		return page.Next, err
	})
	return settings, err
}

// resolveParameters determines how task's arguments are passed to steps. It returns either named parameters, or the
// run-now key for passing task.Words positionally.
func resolveParameters(task *run.Task, steps []jsonObject) (named map[string]string, key string, err error) {
	var keys []string
	hasNotebookTask := false
	for _, step := range steps {
		kind, _ := step.findTaskKind()
		hasNotebookTask = hasNotebookTask || kind == notebookTask
		key := getPositionalParamsKey(kind)
		if key != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	switch {
	case len(task.Args) > 0 && !hasNotebookTask:
		return nil, "", errors.New("--arg requires a notebook task, and the job or spec has none; pass parameters after --")
	case len(task.Words) == 0 || hasNotebookTask && len(keys) == 0:
		named, err = task.ParseNamedArgs()
		return named, "", err
	case len(keys) == 0:
		return nil, "", errors.New("the job or spec has no notebook, jar or Python task to receive the parameters after --")
	case hasNotebookTask || len(keys) > 1:
		return nil, "", errors.New("the job or spec has several task types, so the parameters after -- are ambiguous")
	}
	return nil, keys[0], nil
}

// describeCompute returns a description of the compute that steps use.
func describeCompute(steps []jsonObject) string {
	var descriptions []string
	for _, step := range steps {
		inner := step.getObject("for_each_task").getObject("task")
		if inner != nil {
			step = inner
		}
		kind, settings := step.findTaskKind()
		switch {
		case step.getString("existing_cluster_id") != "":
			descriptions = append(descriptions, "cluster "+step.getString("existing_cluster_id"))
		case step["new_cluster"] != nil || step["job_cluster_key"] != nil:
			descriptions = append(descriptions, "a new cluster")
		case settings.getString("warehouse_id") != "":
			descriptions = append(descriptions, "SQL warehouse "+settings.getString("warehouse_id"))
		case kind == notebookTask || step["environment_key"] != nil:
			descriptions = append(descriptions, "serverless compute")
		}
	}
	slices.Sort(descriptions)
	return cmp.Or(strings.Join(slices.Compact(descriptions), " and "), "compute that it does not name")
}

// inspectSpec records the compute, notebooks, other tasks and parameter values of a spec or job settings. For a spec,
// it also checks that the notebooks exist.
func (r *Runner) inspectSpec(ctx context.Context, task *run.Task, spec jsonObject) error {
	r.computeDescription = describeCompute(spec.normalizeTasks())
	for _, parameter := range spec.getArray("parameters") {
		task.Values = append(task.Values, toJSONObject(parameter).getString("default"))
	}
	for _, step := range spec.normalizeTasks() {
		kind, settings := step.findTaskKind()
		for _, key := range []string{"parameters", "base_parameters", "named_parameters"} {
			for _, value := range slices.AppendSeq(slices.Clone(settings.getArray(key)), maps.Values(settings.getObject(key))) {
				task.Values = append(task.Values, fmt.Sprint(value))
			}
		}
		p := CleanPath(settings.getString("notebook_path"))
		inGit := settings.getString("source") == "GIT" || settings.getString("source") == "" && spec["git_source"] != nil
		switch {
		case step["disabled"] == true:
		case kind != notebookTask || inGit || strings.Contains(p, "{{"):
			target := cmp.Or(p, settings.getString("main_class_name"), settings.getString("python_file"),
				step.getString("task_key"))
			task.Others = append(task.Others, strings.TrimSpace(kind+" "+target))
		case !slices.Contains(task.Notebooks, p):
			// A job's run-as identity may read notebooks that the user cannot, so jobs are not checked.
			if task.Job == 0 {
				if _, err := r.findNotebook(ctx, p); err != nil {
					return fmt.Errorf("look up notebook %s: %w", p, err)
				}
			}
			task.Notebooks = append(task.Notebooks, p)
		}
	}
	return nil
}
