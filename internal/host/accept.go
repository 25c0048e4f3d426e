package host

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/git"
	"github.com/ralph-box/ralph-box/internal/ledger"
	"github.com/ralph-box/ralph-box/internal/link"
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
	if err := r.checkGates(s.Gates); err != nil {
		return link.Receipt{}, err
	}
	err := r.Repo.ReceiveChecked(r.lasting, r.head.Commit, s.Tree, pack, r.survey.Rules)
	if refusal, ok := errors.AsType[repo.Refusal](err); ok {
		return link.Receipt{Refusal: text.Line(string(refusal), 1000)}, nil
	}
	if err != nil {
		return link.Receipt{}, err
	}
	intent, err := r.commit(s)
	if err != nil {
		return link.Receipt{}, err
	}

	// Each step is on disk before the next, so that recovery can finish the job.
	for err = repo.ErrMoved; errors.Is(err, repo.ErrMoved); {
		if err = r.keepBranch(); err != nil {
			break
		}
		if err = r.ledger.Intend(intent); err == nil {
			err = r.land(intent, r.head, r.files)
		}
	}
	if err != nil {
		return link.Receipt{}, err
	}
	r.head.Commit, r.lastAction = intent.Accepted.Commit, "feature "+intent.Feature.ID+" was accepted"
	r.setIteration(nil)
	return link.Receipt{Commit: r.head.Commit}, r.history.Extend(r.lasting, r.head.Commit)
}

// checkGates is a second lock on the door: the loop submits only what passed.
func (r *run) checkGates(results []event.GateFinished) error {
	passed := event.GateNames(results)
	if slices.ContainsFunc(results, func(g event.GateFinished) bool { return !g.Passed }) ||
		r.Config.Verify && slices.ContainsFunc(r.Config.Gates, func(g link.Gate) bool { return !slices.Contains(passed, g.Name) }) {
		return errors.New("the box submitted work that has not passed every gate")
	}
	return nil
}

// commit writes the commit, which no ref has yet. The host's files that the
// user tracks go in as they will be once the feature is done.
func (r *run) commit(s link.Submission) (ledger.Intent, error) {
	feature, gates := r.current.feature, event.GateNames(s.Gates)
	rollbacks, rollbacksErr := r.ledger.Rollbacks(feature.Key())
	p, planErr := r.files.ReadPlan()
	log, logErr := r.files.ReadProgress()
	if err := cmp.Or(rollbacksErr, planErr, logErr); err != nil {
		return ledger.Intent{}, err
	}
	intent := ledger.Intent{
		Feature: feature, Iterations: feature.IterationsTaken + rollbacks + 1,
		Entry: r.current.entry().Accepted(gates, s.Attempts),
	}
	p, err := p.MarkDone(feature, intent.Iterations)
	if err != nil {
		return intent, err
	}

	files, removed := r.files.ForCommit(slices.DeleteFunc(slices.Clone(r.survey.Tracked), func(name string) bool {
		return !r.survey.Rules.IsReserved(name) || name == r.Config.LogFile
	}), map[string][]byte{r.Config.Plan: p.Bytes(), r.Config.Progress: progress.Append(log, intent.Entry)})
	tree, err := r.Repo.Overlay(r.lasting, s.Tree, files, removed)
	if err != nil {
		return intent, err
	}
	message := repo.Message(feature, gates)
	subject, _, _ := strings.Cut(message, "\n")
	intent.Accepted = event.IterationAccepted{Subject: subject, Attempts: s.Attempts, Gates: gates}
	intent.Accepted.Commit, err = r.Repo.Commit(r.lasting, tree, r.head.Commit, message)
	return intent, err
}

// land carries out an intent. Any part of it may have been done before.
func (r *run) land(intent ledger.Intent, from repo.Head, files *owned.Store) error {
	commit := intent.Accepted.Commit
	if err := r.Repo.Advance(r.lasting, from.Branch, from.Commit, commit); err != nil {
		return err
	}
	head, err := r.Repo.Head(r.lasting)
	if err == nil && head == (repo.Head{Branch: from.Branch, Commit: commit}) {
		err = r.Repo.FollowIndex(r.lasting, from.Commit, commit)
	}
	if err != nil {
		return fmt.Errorf("feature %s is committed as %s, but not yet marked done: %w", intent.Feature.ID, git.Short(commit), err)
	}

	if err := files.EditPlan(func(p *plan.Plan) (*plan.Plan, error) {
		if _, found := p.Find(intent.Feature); !found { // the user has rewritten it since a crash
			return p, nil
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
	if err != nil {
		return err
	}
	r.emit(intent.Accepted)
	return r.ledger.CloseIntent(commit)
}
