package forge

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// unfinished are the statuses of a job or a pipeline that will go on without a person.
var unfinished = []string{
	"created", "waiting_for_resource", "waiting_for_callback", "preparing", "pending", "running", "scheduled",
}

type pipeline struct {
	ID         int64  `json:"id"`
	Commit     string `json:"sha"`
	Ref        string `json:"ref"`
	Source     string `json:"source"`
	Status     string `json:"status"`
	URL        string `json:"web_url"`
	YAMLErrors string `json:"yaml_errors"`
}

type gitLabJob struct {
	ID            int64  `json:"id"`
	Name          string `json:"name"`
	Status        string `json:"status"`
	URL           string `json:"web_url"`
	AllowFailure  bool   `json:"allow_failure"`
	FailureReason string `json:"failure_reason"`
}

func (g *gitLab) RequestChecks(ctx context.Context, request Request) ([]Check, error) {
	type answer struct {
		Head *pipeline `json:"head_pipeline"`
	}
	m, err := get[answer](ctx, g, gitLabRequests, g.atRequest(request, ""))
	if err != nil || m.Head == nil {
		return nil, err
	}
	// After a push, the head pipeline is the old one until the new one has been made.
	if isCurrent, err := g.isFor(ctx, *m.Head, request.Tip); err != nil || !isCurrent {
		return nil, err
	}
	checks, err := g.checksOf(ctx, *m.Head)
	return worstOfEachName(checks), err
}

// isFor reports whether a request's pipeline tests a tip. One for merged results runs on a commit that merges the tip.
func (g *gitLab) isFor(ctx context.Context, p pipeline, tip string) (bool, error) {
	isOnMerge := strings.HasPrefix(p.Ref, "refs/merge-requests/") && !strings.HasSuffix(p.Ref, "/head")
	if p.Commit == tip || !isOnMerge {
		return p.Commit == tip, nil
	}
	type answer struct {
		Parents []string `json:"parent_ids"`
	}
	merge, err := get[answer](ctx, g, gitLabChecks, g.at("/repository/commits/"+url.PathEscape(p.Commit)))
	if hasStatus(err, http.StatusNotFound) {
		return false, nil
	}
	return slices.Contains(merge.Parents, tip), err
}

// BranchChecks takes the latest pipeline of each source, so that a scheduled one does not hide that of the push.
func (g *gitLab) BranchChecks(ctx context.Context, branch, commit string) ([]Check, error) {
	query := url.Values{"ref": {branch}, "sha": {commit}, "order_by": {"id"}, "sort": {"desc"}}
	pipelines, err := getPages[pipeline](ctx, g, gitLabChecks, g.at("/pipelines"), query)
	if err != nil {
		return nil, err
	}
	var all []Check
	seen := map[string]bool{}
	for _, p := range pipelines {
		if seen[p.Source] {
			continue
		}
		seen[p.Source] = true
		checks, err := g.checksOf(ctx, p)
		if err != nil {
			return nil, err
		}
		all = append(all, checks...)
	}
	return worstOfEachName(all), nil
}

// checksOf returns a pipeline's jobs, of which GitLab lists only the latest try. If no job explains why the pipeline
// has failed or goes on, the pipeline is a check too.
func (g *gitLab) checksOf(ctx context.Context, p pipeline) ([]Check, error) {
	address := g.at(fmt.Sprintf("/pipelines/%d/jobs", p.ID))
	jobs, err := getPages[gitLabJob](ctx, g, gitLabChecks, address, url.Values{})
	if err != nil {
		return nil, err
	}
	var checks []Check
	for _, job := range jobs {
		checks = append(checks, job.check(p))
	}
	whole := Check{Name: "pipeline", URL: p.URL, State: stateOfStatus(p.Status), summary: p.YAMLErrors}
	if whole.State == Failed && whole.summary == "" {
		whole.summary = "The pipeline has failed in none of its own jobs. " +
			"The cause may be its configuration, a downstream pipeline or an external check."
	}
	if whole.State != Passed && !slices.ContainsFunc(checks, func(c Check) bool { return c.State == whole.State }) {
		checks = append(checks, whole)
	}
	return checks, nil
}

func (j gitLabJob) check(p pipeline) Check {
	summary := strings.TrimSuffix(fmt.Sprintf("The job's status is %s: %s", j.Status, j.FailureReason), ": ") + "."
	check := Check{Name: j.Name, URL: j.URL, State: stateOfStatus(j.Status), job: j.ID, summary: summary}
	// The jobs after a manual one stay "created" until a person starts it.
	waitsForPerson := j.Status == "created" && p.Status == "manual"
	if j.AllowFailure || waitsForPerson {
		check.State = Passed
	}
	return check
}

func stateOfStatus(status string) CheckState {
	switch {
	case status == "failed":
		return Failed
	case slices.Contains(unfinished, status):
		return Pending
	default:
		return Passed
	}
}

func (g *gitLab) Log(ctx context.Context, check Check) (log string, err error) {
	if check.job != 0 {
		address := g.at(fmt.Sprintf("/jobs/%d/trace", check.job))
		call := gitLabCall{method: http.MethodGet, address: address, needs: gitLabChecks}
		err = g.send(ctx, call, func(resp *http.Response) (err error) {
			log, err = readLog(resp.Body, "")
			return err
		})
	}
	return g.logOrSummary(check, log, err, gitLabChecks)
}
