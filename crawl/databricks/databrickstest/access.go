package databrickstest

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// pageSize is less than the API's page size of 100, so that small tests exercise pagination.
const pageSize = 2

// A Job is a saved job. Tasks and Settings are in the JSON format of the Jobs API.
type Job struct {
	ID       int64
	Settings map[string]any
	Tasks    []any
}

// SetJobs replaces the workspace's jobs.
func (w *Workspace) SetJobs(jobs ...Job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.jobs = jobs
}

// SetGroups replaces the members of each group. A name with "@" is a user; any other name that is not a group is a
// service principal.
func (w *Workspace) SetGroups(groups map[string][]string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups = groups
}

// selectPage returns the page that starts at the request's page_token, and the next page token or "".
func selectPage[T any](r *http.Request, all []T) ([]T, string) {
	start, _ := strconv.Atoi(r.URL.Query().Get("page_token"))
	end := start + pageSize
	if end < len(all) {
		return all[start:end], strconv.Itoa(end)
	}
	return all[min(start, len(all)):], ""
}

func (job Job) buildJSON(tasks []any) map[string]any {
	settings := map[string]any{"tasks": tasks}
	maps.Copy(settings, job.Settings)
	return map[string]any{"job_id": job.ID, "settings": settings}
}

func (w *Workspace) listJobs(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	jobs, next := selectPage(r, w.jobs)
	var listed []any
	for _, job := range jobs {
		fields := job.buildJSON(nil)
		if r.URL.Query().Get("expand_tasks") == "true" {
			fields = job.buildJSON(job.Tasks[:min(len(job.Tasks), pageSize)])
			fields["has_more"] = len(job.Tasks) > pageSize
		}
		listed = append(listed, fields)
	}
	WriteJSON(rw, map[string]any{"jobs": listed, "next_page_token": next})
}

func (w *Workspace) getJob(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	id := r.URL.Query().Get("job_id")
	i := slices.IndexFunc(w.jobs, func(job Job) bool { return strconv.FormatInt(job.ID, 10) == id })
	if i < 0 {
		Reply{
			Status: 400, Body: `{"error_code":"INVALID_PARAMETER_VALUE","message":"Job ` + id + ` does not exist."}`,
		}.Write(rw)
		return
	}
	tasks, next := selectPage(r, w.jobs[i].Tasks)
	fields := w.jobs[i].buildJSON(tasks)
	fields["next_page_token"] = next
	WriteJSON(rw, fields)
}

func (w *Workspace) getPermissions(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	o := w.byID[id]
	if o == nil || o.readers == nil {
		Denied.Write(rw)
		return
	}
	var grants []any
	for _, name := range o.readers {
		kind := "group_name"
		if strings.Contains(name, "@") {
			kind = "user_name"
		}
		grants = append(grants, map[string]any{
			kind: name, "all_permissions": []any{map[string]any{"permission_level": "CAN_READ"}},
		})
	}
	WriteJSON(rw, map[string]any{"object_type": "notebook", "access_control_list": grants})
}

func (w *Workspace) handleSCIM(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if r.PathValue("kind") == "Me" {
		WriteJSON(rw, map[string]any{"id": "id-me", "userName": "me@example.com"})
		return
	}
	resources := map[string][]any{}
	for _, group := range slices.Sorted(maps.Keys(w.groups)) {
		var members []any
		for _, name := range w.groups[group] {
			members = append(members, map[string]any{"value": "id-" + name})
			if strings.Contains(name, "@") {
				resources["Users"] = append(resources["Users"], map[string]any{"id": "id-" + name, "userName": name})
			} else if w.groups[name] == nil {
				resources["ServicePrincipals"] = append(resources["ServicePrincipals"],
					map[string]any{"id": "id-" + name, "applicationId": name})
			}
		}
		resources["Groups"] = append(resources["Groups"], map[string]any{
			"id": "id-" + group, "displayName": group, "members": members,
		})
	}
	all := resources[r.PathValue("kind")]
	start, _ := strconv.Atoi(r.URL.Query().Get("startIndex"))
	rest := all[min(max(start-1, 0), len(all)):]
	WriteJSON(rw, map[string]any{"totalResults": len(all), "Resources": rest[:min(len(rest), pageSize)]})
}
