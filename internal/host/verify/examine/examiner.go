package examine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// byCode is named as the judge of a finding that no model made.
const byCode = "ralph-box"

// An Examiner examines the criteria of one tick.
type Examiner struct {
	env      Environment
	settings config.Verifier

	busy    sync.Mutex // there is one browser, and one judge call at a time
	has     Needs      // the parts that could be started
	notUp   error      // why the product is not up, if it is not
	blamed  bool       // notUp needs no further HOLLOW verdict
	login   login
	secrets secrets
}

// New returns an Examiner that keeps the browser's login in loginFile.
func New(env Environment, settings config.Verifier, loginFile string) *Examiner {
	return &Examiner{env: env, settings: settings, login: login{file: loginFile}}
}

// Prepare starts what the criteria need, and logs in. A product that is not up is
// no error here: Examine says so of each criterion.
func (e *Examiner) Prepare(ctx context.Context, all []criterion.Criterion) error {
	e.busy.Lock()
	defer e.busy.Unlock()
	var needs Needs
	for _, c := range all {
		for _, one := range casesOf(c) {
			needs = needs.union(needsOf(one))
		}
		if c.Perturbed != nil {
			needs = needs.union(needsOf(*c.Perturbed))
		}
	}
	if needs == (Needs{}) {
		return nil
	}
	if needs.Server {
		if err := e.readLogin(); err != nil {
			return err
		}
		needs.Browser = needs.Browser || e.login.steps != nil
	}
	var err error
	e.has, err = e.env.Prepare(ctx, needs)
	if errors.Is(err, ErrNotUp) {
		e.notUp = err
		e.blamed = false
		return nil
	}
	e.notUp = nil
	if err == nil && e.has.Server && e.login.steps != nil {
		e.login.load()
		_, err = e.renewLogin(ctx)
	}
	if errors.Is(err, ErrNotUp) {
		// The product went down during the login, or is a deployment. Neither calls for a corrective.
		e.notUp = err
		e.blamed = true
		return nil
	}
	return e.secrets.hideError(err)
}

// Examine checks one criterion, and hides the login's secrets in the finding. It returns an error only if
// the tick must stop.
func (e *Examiner) Examine(ctx context.Context, c criterion.Criterion) (evidence.Finding, error) {
	e.busy.Lock()
	defer e.busy.Unlock()
	f, err := e.examine(ctx, c)
	if errors.Is(err, ErrNotUp) {
		f = withEvidence(finding(evidence.NotRun, err.Error()), f)
	} else if err != nil {
		return evidence.Finding{}, e.secrets.hideError(err)
	}
	f.Reason = e.secrets.line(f.Reason, maxReason)
	for i, item := range f.Evidence {
		f.Evidence[i] = e.secrets.sanitize(item)
	}
	return f, nil
}

func (e *Examiner) examine(ctx context.Context, c criterion.Criterion) (evidence.Finding, error) {
	if e.notUp != nil {
		verdict := evidence.Hollow
		if e.blamed {
			verdict = evidence.NotRun // one cause needs one corrective
		}
		e.blamed = true
		return finding(verdict, e.notUp.Error()), nil
	}
	cases := casesOf(c)
	var all, first evidence.Finding
	for i, one := range cases {
		f, err := e.try(ctx, trial{Case: one})
		if err != nil {
			return f, err
		}
		if i == 0 {
			first = f
		}
		if f.Verdict != evidence.Confirmed && len(cases) > 1 {
			f.Reason = fmt.Sprintf("variant %d of %d (%s): %s", i+1, len(cases), one, f.Reason)
		}
		// A variant without a clear result must not hide a later one that fails.
		if isFailure(f) || i == 0 || all.Verdict == evidence.Confirmed {
			all = withVerdictOf(all, f)
		} else {
			all = withEvidence(all, f)
		}
		if isFailure(all) {
			break
		}
	}
	if all.Verdict != evidence.Confirmed {
		return all, nil
	}
	return e.perturb(ctx, c, first.Evidence, all)
}

// A trial is a case to carry out.
type trial struct {
	criterion.Case
	// tried is the evidence of an earlier pass. If it is set, the observer must try another input.
	tried []evidence.Item
}

// try carries out a case. After a failure it rules out the causes that are not the product's fault: a
// deploy in progress, and a login that has ended.
func (e *Examiner) try(ctx context.Context, t trial) (evidence.Finding, error) {
	if reason := e.whyNotRunnable(t.Case); reason != "" {
		return finding(evidence.NotRun, reason), nil
	}
	f, err := e.attemptAcrossDeploy(ctx, t)
	stillDeploying := len(f.Tags) > 0 && f.Verdict == evidence.NotRun
	if err != nil || f.Verdict == evidence.Confirmed || stillDeploying || !e.usesLogin(t.Case) {
		return f, err
	}
	if isNew, err := e.renewLogin(ctx); err != nil || !isNew && e.login.isLoggedIn() {
		return f, err
	}
	again, err := e.attemptAcrossDeploy(ctx, t)
	again.Tags = withVerdictOf(f, again).Tags // what was seen while logged out is no evidence
	return again, err
}

// attemptAcrossDeploy attempts a case, and after a 502 or 503 waits and attempts it once more. It starts from
// the beginning, since one step cannot be repeated alone.
func (e *Examiner) attemptAcrossDeploy(ctx context.Context, t trial) (evidence.Finding, error) {
	f, err := e.attempt(ctx, t)
	if !errors.Is(err, errDeploying) {
		return f, err
	}
	f.Tags = []string{evidence.DeployInProgress}
	if err := e.waitForDeploy(ctx); err != nil {
		return f, err
	}
	again, err := e.attempt(ctx, t)
	if errors.Is(err, errDeploying) {
		notRun := finding(evidence.NotRun, errDeploying.Error()+", and did so again after a wait")
		return withVerdictOf(f, withEvidence(notRun, again)), nil
	}
	return withVerdictOf(f, again), err
}

var errDeploying = errors.New("the product answered 502 or 503")

func isDeploying(status int) bool { return status == 502 || status == 503 }

func (e *Examiner) waitForDeploy(ctx context.Context) error {
	select {
	case <-time.After(e.settings.DeployWait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// attempt carries out a case once, in a new visit.
func (e *Examiner) attempt(ctx context.Context, t trial) (f evidence.Finding, err error) {
	if e.usesLogin(t.Case) && !e.login.isLoggedIn() { // a deploy got in the way of the last login
		if err := e.logIn(ctx); err != nil {
			return f, err
		}
	}
	if needsOf(t.Case).Server && e.has.Server {
		if err := e.env.NewVisit(ctx, e.login.State); err != nil {
			return f, err
		}
	}
	r := &recorder{env: e.env}
	switch {
	case t.Command != nil:
		f, err = checkCommand(ctx, r, t.Command)
	case t.Call != nil:
		f, err = checkCall(ctx, r, t.Call)
	case t.Visit != nil:
		f, err = e.checkVisit(ctx, r, t.Visit)
	default:
		f, err = e.observe(ctx, r, t)
	}
	f.Evidence = r.items
	return f, err
}

func casesOf(c criterion.Criterion) []criterion.Case {
	if len(c.Cases) == 0 {
		return criterion.FromText(c.Spec, c.Text).Cases
	}
	return c.Cases
}

// finding returns a finding that code made, without a model.
func finding(verdict evidence.Verdict, reason string) evidence.Finding {
	return evidence.Finding{Verdict: verdict, Reason: reason, Judge: byCode}
}

func isFailure(f evidence.Finding) bool {
	return f.Verdict == evidence.Hollow || f.Verdict == evidence.Missing
}

// withEvidence returns a finding with the evidence and tags of a later one too.
func withEvidence(f, later evidence.Finding) evidence.Finding {
	f.Evidence = slices.Concat(f.Evidence, later.Evidence)
	f.Tags = slices.Compact(slices.Concat(f.Tags, later.Tags))
	return f
}

// withVerdictOf joins two findings as withEvidence does, but takes the verdict from the later one.
func withVerdictOf(f, later evidence.Finding) evidence.Finding {
	f.Verdict = later.Verdict
	f.Reason = later.Reason
	f.Judge = later.Judge
	return withEvidence(f, later)
}
