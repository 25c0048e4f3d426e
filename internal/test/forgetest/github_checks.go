package forgetest

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

func (j *job) url() string { return fmt.Sprint(site, "/jobs/", j.id) }

func (s *Server) pipelinesOf(commit string) []*pipeline {
	return slices.DeleteFunc(slices.Clone(s.pipelines), func(p *pipeline) bool { return p.commit != commit })
}

func (c *call) listCheckRuns() {
	var runs []string
	for _, p := range c.pipelinesOf(c.r.PathValue("commit")) {
		for _, j := range p.jobs {
			if j.Reporter != StatusAPI && (!j.isRetried || c.query("filter") == "all") {
				runs = append(runs, checkRunJSON(p, j))
			}
		}
	}
	slices.Reverse(runs)
	c.ok(fmt.Sprintf(`{"total_count": %d, "check_runs": %s}`, len(runs), c.page(runs)))
}

func checkRunJSON(p *pipeline, j *job) string {
	conclusions := map[CheckState]string{
		CheckPassed: "success", CheckFailed: "failure", CheckCancelled: "cancelled", CheckManual: "skipped",
	}
	status, conclusion := "completed", quote(conclusions[j.State])
	switch {
	case j.State == CheckPending:
		status, conclusion = "in_progress", "null"
	case j.State == CheckFailed && j.MayFail:
		conclusion = `"neutral"`
	}
	app, summary := "github-actions", "null"
	if j.Reporter == OtherApp {
		app, summary = App, quote(j.Log)
	}
	const format = `{"id": %d, "name": %s, "html_url": %q, "status": %q, "conclusion": %s, "check_suite": {"id": %d},
		"app": {"slug": %q}, "output": {"title": null, "summary": %s, "text": null}}`
	return fmt.Sprintf(format, j.id, quote(j.Name), j.url(), status, conclusion, p.id, app, summary)
}

func (c *call) getCombinedStatus() {
	states := map[CheckState]string{
		CheckPending: "pending", CheckPassed: "success", CheckFailed: "failure", CheckCancelled: "error",
	}
	var statuses []string
	for _, p := range c.pipelinesOf(c.r.PathValue("commit")) {
		for _, j := range p.latest() {
			if j.Reporter == StatusAPI {
				const format = `{"context": %s, "state": %q, "description": %s, "target_url": %q}`
				statuses = append(statuses, fmt.Sprintf(format, quote(j.Name), states[j.State], quote(j.Log), j.url()))
			}
		}
	}
	c.ok(fmt.Sprintf(`{"total_count": %d, "statuses": %s}`, len(statuses), c.page(statuses)))
}

func (c *call) listWorkflowRuns() {
	runs := each(c.pipelinesOf(c.query("head_sha")), func(p *pipeline) string {
		first := find(c.pipelines, func(other *pipeline) bool { return other.workflow == p.workflow })
		return fmt.Sprintf(`{"check_suite_id": %d, "workflow_id": %d, "event": "pull_request"}`, p.id, first.id)
	})
	slices.Reverse(runs)
	c.ok(fmt.Sprintf(`{"total_count": %d, "workflow_runs": %s}`, len(runs), c.page(runs)))
}

func (c *call) redirectToLog() {
	switch j := c.findJob(c.number("job")); {
	case j == nil:
		c.unexpected("a job that is not one of Actions")
	case j.LogExpired:
		c.refuse(http.StatusGone, "Gone")
	default:
		http.Redirect(c.w, c.r, fmt.Sprintf("%s/log?job=%d", c.logsAt, j.id), http.StatusFound)
	}
}

// serveActionsLog is the other host, which must not see the token.
func (s *Server) serveActionsLog(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	id, _ := strconv.Atoi(r.FormValue("job"))
	j := s.findJob(id)
	if j == nil || strings.Contains(fmt.Sprint(r.URL, r.Header), Token) {
		s.t.Errorf("the host of the logs did not expect %s with %v", r.URL, r.Header)
		return
	}
	log := "##[group]Run the job\n##[endgroup]\n" + strings.TrimSuffix(j.Log, "\n") + "\n"
	if j.State == CheckFailed {
		log += "##[error]Process completed with exit code 1.\n"
	}
	fmt.Fprint(w, "\uFEFF")
	for line := range strings.Lines(log + "Post job cleanup.\nCleaning up orphan processes\n") {
		fmt.Fprint(w, "2026-01-02T03:04:05.6789012Z ", line)
	}
}
