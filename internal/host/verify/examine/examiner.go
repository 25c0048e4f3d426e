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

// byCode is the judge of what no model was asked about.
const byCode = "ralph-box"

// An Examiner examines the criteria of one tick.
type Examiner struct {
	bench    Bench
	settings config.Verifier

	busy    sync.Mutex // there is one browser, and one judge call at a time
	has     Needs
	notUp   error
	blamed  bool // a criterion has failed for notUp
	login   login
	secrets secrets
}

// New returns an Examiner that keeps the browser's login in loginFile.
func New(bench Bench, settings config.Verifier, loginFile string) *Examiner {
	return &Examiner{bench: bench, settings: settings, login: login{file: loginFile}}
}

// Prepare starts what the criteria need, and logs in. A product that is not up is
// no error here: Examine says so of each criterion.
func (e *Examiner) Prepare(ctx context.Context, all []criterion.Criterion) error {
	e.busy.Lock()
	defer e.busy.Unlock()
	var needs Needs
	for _, c := range all {
		for _, one := range casesOf(c) {
			needs = needs.and(needsOf(one))
		}
		if c.Perturbed != nil {
			needs = needs.and(needsOf(*c.Perturbed))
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
	if e.has, err = e.bench.Prepare(ctx, needs); errors.Is(err, ErrNotUp) {
		e.notUp, e.blamed = err, false
		return nil
	}
	if e.notUp = nil; err == nil && e.has.Server && e.login.steps != nil {
		e.login.load()
		_, err = e.renewLogin(ctx)
	}
	if errors.Is(err, ErrNotUp) { // it was, or it is not ours to start
		e.notUp, e.blamed = err, true
		return nil
	}
	return e.secrets.hideError(err)
}

// Examine returns an error only if the run must stop.
func (e *Examiner) Examine(ctx context.Context, c criterion.Criterion) (evidence.Finding, error) {
	e.busy.Lock()
	defer e.busy.Unlock()
	f, err := e.examine(ctx, c)
	if errors.Is(err, ErrNotUp) {
		f = withEvidence(found(evidence.NotRun, err.Error()), f)
	} else if err != nil {
		return evidence.Finding{}, e.secrets.hideError(err)
	}
	f.Reason = e.secrets.line(f.Reason, maxReason)
	for i, item := range f.Evidence {
		f.Evidence[i] = e.secrets.kept(item)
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
		return found(verdict, e.notUp.Error()), nil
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
		// A variant that could not be told must not hide a later one that fails.
		if isFailure(f) || i == 0 || all.Verdict == evidence.Confirmed {
			all = after(all, f)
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
	// tried is the evidence of a pass, if an observer is to find another input.
	tried []evidence.Item
}

// try rules out the causes of a failure that are not the product's.
func (e *Examiner) try(ctx context.Context, t trial) (evidence.Finding, error) {
	if reason := e.obstacle(t.Case); reason != "" {
		return found(evidence.NotRun, reason), nil
	}
	f, err := e.outlastDeploy(ctx, t)
	if err != nil || f.Verdict == evidence.Confirmed || isTagged(f) && f.Verdict == evidence.NotRun || !e.usesLogin(t.Case) {
		return f, err
	}
	if isNew, err := e.renewLogin(ctx); err != nil || !isNew && e.login.isIn() {
		return f, err
	}
	again, err := e.outlastDeploy(ctx, t)
	again.Tags = after(f, again).Tags // what was seen while logged out is no evidence
	return again, err
}

// outlastDeploy starts over after a 502 or 503, since one step cannot be taken again alone.
func (e *Examiner) outlastDeploy(ctx context.Context, t trial) (evidence.Finding, error) {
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
		again, err = withEvidence(found(evidence.NotRun, errDeploying.Error()+", and did so again after a wait"), again), nil
	}
	return after(f, again), err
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

func (e *Examiner) attempt(ctx context.Context, t trial) (f evidence.Finding, err error) {
	if e.usesLogin(t.Case) && !e.login.isIn() { // a deploy was in its way
		if err := e.logIn(ctx); err != nil {
			return f, err
		}
	}
	if needsOf(t.Case).Server && e.has.Server {
		if err := e.bench.NewVisit(ctx, e.login.State); err != nil {
			return f, err
		}
	}
	r := &recorder{bench: e.bench}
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

func found(verdict evidence.Verdict, reason string) evidence.Finding {
	return evidence.Finding{Verdict: verdict, Reason: reason, Judge: byCode}
}

func isFailure(f evidence.Finding) bool {
	return f.Verdict == evidence.Hollow || f.Verdict == evidence.Missing
}

func isTagged(f evidence.Finding) bool { return len(f.Tags) > 0 }

// withEvidence returns a finding with the evidence and tags of a later one too.
func withEvidence(f, later evidence.Finding) evidence.Finding {
	f.Evidence, f.Tags = slices.Concat(f.Evidence, later.Evidence), slices.Compact(slices.Concat(f.Tags, later.Tags))
	return f
}

// after is withEvidence, where the later finding gives the verdict.
func after(f, later evidence.Finding) evidence.Finding {
	f.Verdict, f.Reason, f.Judge = later.Verdict, later.Reason, later.Judge
	return withEvidence(f, later)
}
