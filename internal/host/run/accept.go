package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles/progress"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// accept makes the feature's one commit from the tree on which the gates ran.
func (r *run) accept(s link.Submission, pack *upload) (link.Receipt, error) {
	if r.current == nil {
		return link.Receipt{}, errNoIteration
	}
	if err := cmp.Or(r.checkTurn(s), r.checkGates(s.Results)); err != nil {
		return link.Receipt{}, err
	}
	review, err := r.screen(s.Tree, pack)
	if refusal, ok := errors.AsType[repo.Refusal](err); ok {
		return link.Receipt{Refusal: text.Line(string(refusal), 1000)}, nil
	}
	if err != nil {
		return link.Receipt{}, err
	}
	if err := r.keepIgnored(r.head.Commit, s.Tree); err != nil {
		return link.Receipt{}, err
	}
	intent, tree, err := r.commit(s, review)
	if err != nil {
		return link.Receipt{}, err
	}
	if err := r.noteCleanRun(s.Verdict, intent.Accepted.Checks); err != nil {
		return link.Receipt{}, err
	}
	// Each step is on disk before the next, so that recovery can finish the job.
	if err := r.advance(func() error {
		if err := r.ledger.Intend(intent); err != nil {
			return err
		}
		return r.land(intent, r.head, r.files, r.recordAccepted)
	}); err != nil {
		return link.Receipt{}, err
	}
	commit := intent.Accepted.Commit
	r.rememberIteration(memory.Iteration{Accepted: true, Commit: commit}, r.head.Commit)
	r.recent.add(r.head.Commit, commit, intent.Accepted.Subject)
	r.head.Commit, r.base, r.lastAction = commit, commit, "feature "+intent.Feature.ID+" was accepted"
	r.known, r.serial, r.standing, r.streak = s.Known, s.Serial, s.Standing, streak{}
	r.delivery.results = s.Results
	r.home.ownFiles, r.home.goneFiles = nil, nil
	r.dropSetAside()
	r.settle()
	return link.Receipt{Commit: commit, Tree: tree}, nil
}

// checkGates is a second lock on the door: the loop submits only what passed.
func (r *run) checkGates(results event.Results) error {
	ran, allowed := results.Names(), r.Config.Baseline == config.BaselineAllow
	if slices.ContainsFunc(results, func(g event.GateFinished) bool { return g.Blocks() || g.Known && !allowed }) ||
		r.Config.Verify && slices.ContainsFunc(gate.Apply(nil, r.Config.Gates, nil), func(g gate.Gate) bool { return !slices.Contains(ran, g.Name) }) {
		return errors.New("the box submitted work that has not passed every gate")
	}
	return nil
}

// describeChecks bounds what a box says of its work.
func describeChecks(v link.Verdict, feature plan.Feature, review []string) event.Checks {
	lines := func(items []string) (kept []string) {
		for _, item := range items[:min(len(items), maxReported)] {
			kept = append(kept, text.Line(item, 300))
		}
		return kept
	}
	ran := v.Results.Where(func(g event.GateFinished) bool { return !g.Skipped && g.Stage == event.StageAttempt })
	checks := event.Checks{
		Gates:     ran.Where(func(g event.GateFinished) bool { return g.Passed }).Names(),
		Tolerated: ran.Where(func(g event.GateFinished) bool { return !g.Passed }).Names(),
		// That a test file exists says nothing of the code.
		Unchecked: ran.Where(func(g event.GateFinished) bool {
			return g.Command != "" && g.Gate != gate.Install && g.Gate != gate.Setup
		}) == nil,
		Changes: lines(v.Changes), Warnings: lines(v.Warnings), ManualChecks: lines(feature.ManualChecks), Review: lines(review),
	}
	if checks.Unchecked {
		checks.Gates = []string{}
	}
	return checks
}

// commit writes the commit, which no ref has yet. The host's files that the
// user tracks go in as they will be once the feature is done.
func (r *run) commit(s link.Submission, review []string) (intent ledger.Intent, tree string, err error) {
	feature := r.current.feature
	checks := describeChecks(s.Verdict, feature, review)
	rollbacks, rollbacksErr := r.ledger.Rollbacks(feature.Key())
	p, planErr := r.readPlan()
	log, logErr := r.files.ReadProgress()
	if err := cmp.Or(rollbacksErr, planErr, logErr); err != nil {
		return intent, "", err
	}
	intent = ledger.Intent{
		Feature: feature, Iterations: feature.IterationsTaken + rollbacks + 1,
		Entry: r.current.entry().Accepted(checks, s.Attempts),
	}
	if _, found := p.Find(feature); found && feature.InPlan() { // the user may have taken it out meanwhile
		r.current.unmarked = p
		if p, err = p.MarkDone(feature, intent.Iterations); err != nil {
			return intent, "", err
		}
		r.current.marked = p
	}

	files := slices.Clone(r.home.ownFiles)
	for _, held := range r.custody.Held() {
		switch {
		case held.Away:
			continue
		case held.Name == r.Config.Plan:
			held.Data = p.Bytes()
		default:
			held.Data = progress.Append(log, intent.Entry)
		}
		files = append(files, held.File)
	}
	if tree, err = r.Repo.Overlay(r.lasting, s.Tree, files, r.home.goneFiles); err != nil {
		return intent, "", err
	}
	message := repo.Message(feature, checks)
	subject, _, _ := strings.Cut(message, "\n")
	intent.Accepted = event.IterationAccepted{Subject: subject, Attempts: s.Attempts, Checks: checks, Spent: r.iterationSpent()}
	intent.Accepted.Commit, err = r.Repo.Commit(r.lasting, tree, r.head.Commit, message)
	return intent, tree, err
}

// land carries out an intent, and has record store its event. Any other part of it may have
// been done before.
func (r *run) land(intent ledger.Intent, from repo.Head, files *hostfiles.Store, record func(ledger.Intent) error) error {
	commit := intent.Accepted.Commit
	if err := r.Repo.Advance(r.lasting, from.Branch, from.Commit, commit); err != nil {
		return err
	}
	if f := intent.Feature; f.InPlan() {
		built := ledger.Built{Feature: f.ID, Description: f.Description, Subject: intent.Accepted.Subject, Commit: commit}
		if err := cmp.Or(r.ledger.AddBuilt(files.Plan, built), r.markDone(intent, files)); err != nil {
			return fmt.Errorf("feature %s is committed as %s, but not yet marked done: %w", f.ID, git.Short(commit), err)
		}
	}
	log, err := files.ReadProgress()
	if err == nil && !progress.EndsWith(log, intent.Entry) {
		err = files.AppendProgress(intent.Entry)
	}
	if err == nil {
		err = r.ledger.SetRollbacks(intent.Feature.Key(), 0)
	}
	if err == nil {
		err = record(intent)
	}
	if err != nil {
		return err
	}
	return r.ledger.CloseIntent(commit)
}

// markDone leaves a plan that has gone since a crash to readPlan, which marks it once it is back.
func (r *run) markDone(intent ledger.Intent, files *hostfiles.Store) error {
	if data, err := files.PlanBytes(); err != nil || data == nil {
		return err
	}
	return files.EditPlan(func(p *plan.Plan) (*plan.Plan, error) {
		if _, found := p.Find(intent.Feature); !found {
			return p, nil
		}
		if it := r.current; it != nil && it.unmarked == p {
			r.checkedPlan = it.marked
			return it.marked, nil
		}
		return p.MarkDone(intent.Feature, intent.Iterations)
	})
}

// recordRecovered is recordAccepted for an intent that was cut short, perhaps after its event.
func (r *run) recordRecovered(intent ledger.Intent) error {
	if last, err := r.ledger.LastAccepted(); err != nil || last == intent.Accepted.Commit {
		return err
	}
	return r.recordAccepted(intent)
}

func (r *run) recordAccepted(intent ledger.Intent) error {
	e := r.stamp(intent.Accepted)
	e.Feature = intent.Feature.ID // which a recovery would lack
	if err := r.ledger.Record(e); err != nil {
		return fmt.Errorf("write the ledger: %w", err)
	}
	r.announce(e)
	return nil
}
