package host

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/config"
	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/gate"
	"github.com/ralph-box/ralph-box/internal/git"
	"github.com/ralph-box/ralph-box/internal/ledger"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/memory"
	"github.com/ralph-box/ralph-box/internal/owned"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/progress"
	"github.com/ralph-box/ralph-box/internal/repo"
	"github.com/ralph-box/ralph-box/internal/text"
)

// accept makes the feature's one commit from the tree on which the gates ran.
func (r *run) accept(s link.Submission, pack io.Reader) (link.Receipt, error) {
	if r.current == nil {
		return link.Receipt{}, errNoIteration
	}
	if err := cmp.Or(r.checkTurn(s), r.checkGates(s.Results)); err != nil {
		return link.Receipt{}, err
	}
	err := r.Repo.ReceiveChecked(r.lasting, r.head.Commit, s.Tree, pack, r.survey.Rules)
	if refusal, ok := errors.AsType[repo.Refusal](err); ok {
		return link.Receipt{Refusal: text.Line(string(refusal), 1000)}, nil
	}
	if err != nil {
		return link.Receipt{}, err
	}
	if refusal, err := r.refuseSecrets(s.Tree); refusal != "" || err != nil {
		return link.Receipt{Refusal: refusal}, err
	}
	refusal, review, err := r.screen(s.Tree)
	if refusal != "" || err != nil {
		return link.Receipt{Refusal: refusal}, err
	}
	intent, tree, err := r.commit(s, review)
	if err != nil {
		return link.Receipt{}, err
	}

	if err := r.noteCleanRun(s.Verdict, intent.Accepted.Checks); err != nil {
		return link.Receipt{}, err
	}

	keepBranch, extended := r.keepOwnBranch, make(chan error, 1)
	if r.files.Copy {
		extended <- nil
	} else {
		keepBranch = r.keepBranch
		go func() { extended <- r.history.Extend(r.lasting, intent.Accepted.Commit) }()
	}
	// Each step is on disk before the next, so that recovery can finish the job.
	for err = repo.ErrMoved; errors.Is(err, repo.ErrMoved); {
		if err = keepBranch(); err != nil {
			break
		}
		if err = r.ledger.Intend(intent); err == nil {
			err = r.land(intent, r.head, r.files)
		}
	}
	if err != nil {
		return link.Receipt{}, errors.Join(err, <-extended)
	}
	r.rememberIteration(memory.Iteration{Accepted: true, Commit: intent.Accepted.Commit}, r.head.Commit)
	r.recent.add(r.head.Commit, intent.Accepted.Commit, intent.Accepted.Subject)
	r.head.Commit, r.lastAction = intent.Accepted.Commit, "feature "+intent.Feature.ID+" was accepted"
	r.known, r.serial, r.standing, r.streak = s.Known, s.Serial, s.Standing, streak{}
	r.delivery.results = s.Results
	r.dropSetAside()
	r.settle()
	if r.base = r.head.Commit; r.files.Copy {
		r.has = append(r.has, s.Tree)
	}
	return link.Receipt{Commit: r.base, Tree: tree}, <-extended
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
	p, planErr := r.files.ReadPlan()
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

	files, removed := r.files.ForCommit(slices.DeleteFunc(slices.Clone(r.survey.Tracked), func(name string) bool {
		return !r.survey.Rules.IsReserved(name) || name == r.Config.LogFile || r.files.Copy && !r.files.Holds(name)
	}), map[string][]byte{r.Config.Plan: p.Bytes(), r.Config.Progress: progress.Append(log, intent.Entry)})
	if tree, err = r.Repo.Overlay(r.lasting, s.Tree, files, removed); err != nil {
		return intent, "", err
	}
	message := repo.Message(feature, checks)
	subject, _, _ := strings.Cut(message, "\n")
	intent.Accepted = event.IterationAccepted{Subject: subject, Attempts: s.Attempts, Checks: checks, Spent: r.iterationSpent()}
	intent.Accepted.Commit, err = r.Repo.Commit(r.lasting, tree, r.head.Commit, message)
	return intent, tree, err
}

// land carries out an intent. Any part of it may have been done before.
func (r *run) land(intent ledger.Intent, from repo.Head, files *owned.Store) error {
	commit := intent.Accepted.Commit
	if err := r.Repo.Advance(r.lasting, from.Branch, from.Commit, commit); err != nil {
		return err
	}
	if err := r.followIndex(from, commit, files); err != nil {
		return fmt.Errorf("feature %s is committed as %s, but not yet marked done: %w", intent.Feature.ID, git.Short(commit), err)
	}

	if err := files.EditPlan(func(p *plan.Plan) (*plan.Plan, error) {
		if _, found := p.Find(intent.Feature); !found || !intent.Feature.InPlan() { // rewritten since a crash, or a repair
			return p, nil
		}
		if it := r.current; it != nil && it.unmarked == p {
			return it.marked, nil
		}
		return p.MarkDone(intent.Feature, intent.Iterations)
	}); err != nil {
		return err
	}
	log, err := files.ReadProgress()
	if err == nil && !progress.EndsWith(log, intent.Entry) {
		err = files.AppendProgress(intent.Entry)
	}
	if err == nil {
		err = r.ledger.SetRollbacks(intent.Feature.Key(), 0)
	}
	if err == nil {
		err = r.recordAccepted(intent)
	}
	if err != nil {
		return err
	}
	return r.ledger.CloseIntent(commit)
}

func (r *run) followIndex(from repo.Head, commit string, files *owned.Store) error {
	if files.Copy {
		return nil
	}
	head, err := r.Repo.Head(r.lasting)
	if err == nil && head == (repo.Head{Branch: from.Branch, Commit: commit}) {
		err = r.Repo.FollowIndex(r.lasting, from.Commit, commit)
	}
	return err
}

// recordAccepted stores the event exactly once, and before the intent is closed.
func (r *run) recordAccepted(intent ledger.Intent) error {
	if last, err := r.ledger.LastAccepted(); err != nil || last == intent.Accepted.Commit {
		return err
	}
	e := r.stamp(intent.Accepted)
	e.Feature = intent.Feature.ID // which a recovery would lack
	if err := r.ledger.Record(e); err != nil {
		return fmt.Errorf("write the ledger: %w", err)
	}
	r.announce(e)
	return nil
}
