package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

// actionsError starts each line of a log in which Actions reports an error.
const actionsError = "##[error]"

func (g *gitHub) RequestChecks(ctx context.Context, request Request) ([]Check, error) {
	return g.BranchChecks(ctx, request.Branch, request.Tip)
}

func (g *gitHub) BranchChecks(ctx context.Context, _, commit string) ([]Check, error) {
	runs, err := g.listCheckRuns(ctx, commit)
	if err != nil {
		return nil, err
	}
	statuses, err := restPages(ctx, g, gitHubStatuses,
		func(page github.ListOptions) ([]*github.RepoStatus, *github.Response, error) {
			combined, response, err := g.client.Repositories.GetCombinedStatus(ctx, g.owner, g.repo, commit, &page)
			return combined.GetStatuses(), response, err
		})
	if err != nil {
		return nil, err
	}
	var checks []Check
	for _, run := range runs {
		checks = append(checks, fromCheckRun(run))
	}
	for _, status := range statuses {
		checks = append(checks, fromStatus(status))
	}
	return worstOfEachName(checks), nil
}

// listCheckRuns returns the latest run of each job. GitHub's own filter works only within a suite, and each time that
// a workflow is triggered for the commit makes a new suite.
func (g *gitHub) listCheckRuns(ctx context.Context, commit string) ([]*github.CheckRun, error) {
	runs, err := restPages(ctx, g, gitHubChecks,
		func(page github.ListOptions) ([]*github.CheckRun, *github.Response, error) {
			options := &github.ListCheckRunsOptions{Filter: new("latest"), ListOptions: page}
			found, response, err := g.client.Checks.ListCheckRunsForRef(ctx, g.owner, g.repo, commit, options)
			return found.GetCheckRuns(), response, err
		})
	if err != nil || !hasContestedFailure(runs) {
		return runs, err
	}
	workflows, err := g.workflowsOfSuites(ctx, commit)
	if err != nil {
		return nil, err
	}
	isSuperseded := func(run *github.CheckRun) bool {
		workflow, isKnown := workflows[run.GetCheckSuite().GetID()]
		return isKnown && slices.ContainsFunc(runs, func(other *github.CheckRun) bool {
			suite := other.GetCheckSuite().GetID()
			return other.GetName() == run.GetName() && workflows[suite] == workflow &&
				suite > run.GetCheckSuite().GetID() && other.GetConclusion() != "skipped"
		})
	}
	return slices.DeleteFunc(slices.Clone(runs), isSuperseded), nil
}

// hasContestedFailure reports whether a job has failed that shares its name with another.
func hasContestedFailure(runs []*github.CheckRun) bool {
	count := map[string]int{}
	for _, run := range runs {
		count[run.GetName()]++
	}
	return slices.ContainsFunc(runs, func(run *github.CheckRun) bool {
		return count[run.GetName()] > 1 && stateOfRun(run) == Failed
	})
}

// A trigger is a workflow with the kind of event that has started it.
type trigger struct {
	workflow int64
	event    string
}

// workflowsOfSuites says what has started each suite of Actions. If the token may not know, it returns none.
func (g *gitHub) workflowsOfSuites(ctx context.Context, commit string) (map[int64]trigger, error) {
	runs, err := restPages(ctx, g, gitHubActions,
		func(page github.ListOptions) ([]*github.WorkflowRun, *github.Response, error) {
			options := &github.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: page}
			found, response, err := g.client.Actions.ListRepositoryWorkflowRuns(ctx, g.owner, g.repo, options)
			return found.GetWorkflowRuns(), response, err
		})
	if hasStatus(err, http.StatusForbidden, http.StatusNotFound) {
		return nil, nil
	}
	triggers := map[int64]trigger{}
	for _, run := range runs {
		triggers[run.GetCheckSuiteID()] = trigger{workflow: run.GetWorkflowID(), event: run.GetEvent()}
	}
	return triggers, err
}

func stateOfRun(run *github.CheckRun) CheckState {
	if run.GetStatus() != "completed" {
		return Pending
	}
	switch run.GetConclusion() {
	case "success", "neutral", "skipped", "cancelled", "stale":
		return Passed
	default:
		return Failed
	}
}

func fromCheckRun(run *github.CheckRun) Check {
	output := run.GetOutput()
	said := strings.TrimSpace(output.GetTitle() + "\n" + output.GetSummary() + "\n" + output.GetText())
	check := Check{
		Name: run.GetName(), URL: run.GetHTMLURL(), State: stateOfRun(run),
		summary: cmp.Or(said, "The check's conclusion is "+cmp.Or(run.GetConclusion(), "not known yet")+"."),
	}
	if run.GetApp().GetSlug() == "github-actions" { // whose jobs have the ids of their check runs
		check.job = run.GetID()
	}
	return check
}

func fromStatus(status *github.RepoStatus) Check {
	check := Check{
		Name: status.GetContext(), URL: status.GetTargetURL(), State: Failed,
		summary: cmp.Or(status.GetDescription(), "The check's state is "+status.GetState()+"."),
	}
	switch status.GetState() {
	case "success":
		check.State = Passed
	case "pending":
		check.State = Pending
	}
	return check
}

func (g *gitHub) Log(ctx context.Context, check Check) (string, error) {
	if check.job == 0 {
		return g.logOrSummary(check, "", nil, gitHubActions)
	}
	var log string
	elsewhere, err := rest(ctx, g, gitHubActions, func() (*url.URL, *github.Response, error) {
		path := fmt.Sprintf("repos/%s/%s/actions/jobs/%d/logs", g.owner, g.repo, check.job)
		req, err := g.client.NewRequest(ctx, http.MethodGet, path, nil)
		if err != nil {
			return nil, nil, err
		}
		response, err := g.client.BareDo(req)
		if moved, ok := errors.AsType[*github.RedirectionError](err); ok {
			return moved.Location, response, nil
		}
		if err != nil {
			return nil, response, err
		}
		defer response.Body.Close()
		log, err = readLog(response.Body, actionsError) // an enterprise server may keep its logs itself
		return nil, response, err
	})
	if elsewhere != nil {
		log, err = g.downloadLog(ctx, elsewhere), ctx.Err()
	}
	return g.logOrSummary(check, log, err, gitHubActions)
}

// downloadLog reads a log from a signed address on another host, which does not get the token. It returns "" if that
// fails, as it does for an expired log and on a network that lets only the API through.
func (g *gitHub) downloadLog(ctx context.Context, address *url.URL) string {
	api, err := url.Parse(g.api)
	if err != nil || !maySendTo(api, address) {
		return ""
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return ""
	}
	response, err := client.Do(req)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return ""
	}
	log, _ := readLog(response.Body, actionsError)
	return log
}

// maySendTo reports whether an API's redirect is to be followed. Only an API on this machine may lead to this machine.
func maySendTo(api, address *url.URL) bool {
	return isSafeForToken(address) && (isLoopback(api) || !isLoopback(address))
}
