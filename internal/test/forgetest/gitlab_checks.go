package forgetest

import (
	"fmt"
	"slices"
	"strings"
)

var gitLabStatuses = map[CheckState]string{
	CheckPending: "running", CheckPassed: "success", CheckFailed: "failed", CheckCancelled: "canceled",
	CheckManual: "manual",
}

func (p *pipeline) status() string {
	for _, state := range []CheckState{CheckPending, CheckFailed, CheckManual, CheckCancelled} {
		if slices.ContainsFunc(p.latest(), func(j *job) bool {
			return j.State == state && (!j.MayFail || state == CheckPending)
		}) {
			return gitLabStatuses[state]
		}
	}
	return "success"
}

// mergeCommit stands for the commit that merges the pipeline's into the base.
func (p *pipeline) mergeCommit() string { return fmt.Sprintf("%040d", p.id) }

func pipelineJSON(p *pipeline, ref, commit string) string {
	return fmt.Sprintf(`{"id": %d, "ref": %q, "sha": %q, "source": %q, "status": %q, "web_url": "%s/pipelines/%[1]d"}`,
		p.id, ref, commit, p.workflow, p.status(), site)
}

// headPipelineJSON is the last pipeline of a request's branch, even if that has moved on since.
func (s *Server) headPipelineJSON(r *request) string {
	for _, p := range slices.Backward(s.pipelines) {
		switch {
		case p.branch != r.Branch:
		case s.behaviour.MergedResults:
			return pipelineJSON(p, fmt.Sprintf("refs/merge-requests/%d/merge", r.Number), p.mergeCommit())
		default:
			return pipelineJSON(p, p.branch, p.commit)
		}
	}
	return "null"
}

func (c *call) getMergeCommit() {
	if p := find(c.pipelines, func(p *pipeline) bool { return p.mergeCommit() == c.r.PathValue("commit") }); p != nil {
		c.ok(fmt.Sprintf(`{"id": %q, "parent_ids": [%q, %q]}`, p.mergeCommit(), c.Tip("main"), p.commit))
	} else {
		c.unexpected("a commit that no pipeline has merged")
	}
}

func (c *call) listPipelines() {
	var items []string
	for _, p := range c.pipelinesOf(c.query("sha")) {
		if p.branch == c.query("ref") {
			items = append(items, pipelineJSON(p, p.branch, p.commit))
		}
	}
	c.ok(c.page(c.sorted(items, "sort")))
}

func (c *call) listJobs() {
	p := find(c.pipelines, func(p *pipeline) bool { return p.id == c.number("id") })
	if p == nil {
		c.notFound()
		return
	}
	var jobs []string
	for _, j := range slices.Backward(p.latest()) {
		if j.Reporter != OwnCI {
			continue
		}
		reason := ""
		if j.State == CheckFailed {
			reason = `, "failure_reason": "script_failure"`
		}
		jobs = append(jobs, fmt.Sprintf(`{"id": %d, "name": %s, "status": %q, "allow_failure": %t, "web_url": %q%s}`,
			j.id, quote(j.Name), gitLabStatuses[j.State], j.MayFail, j.url(), reason))
	}
	c.ok(c.page(jobs))
}

func (c *call) getTrace() {
	j := c.findJob(c.number("job"))
	if j == nil {
		c.unexpected("a job that is not one of GitLab's")
		return
	}
	if j.LogExpired { // the answer is then empty
		return
	}
	log := "section_start:1700000000:step_script[collapsed=true]\r\x1b[0K\x1b[36;1mRun the job\x1b[0;m\n" +
		strings.TrimSuffix(j.Log, "\n") + "\nsection_end:1700000001:step_script\r\x1b[0K\n"
	if j.State == CheckFailed {
		log += "\x1b[31;1mERROR: Job failed: exit code 1\x1b[0;m\n"
	}
	for line := range strings.Lines(log) {
		fmt.Fprint(c.w, "2026-01-02T03:04:05.678901Z 01O ", line)
	}
}
