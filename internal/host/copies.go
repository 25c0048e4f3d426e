package host

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/guard"
	"github.com/ralph-box/ralph-box/internal/ledger"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/repo"
	"github.com/ralph-box/ralph-box/internal/text"
)

// copying is the state of a run whose boxes work in clones.
type copying struct {
	checkout repo.Head     // the user's, when the run began
	seenPlan []byte        // the plan in it, if that is tracked
	standing link.Standing // of the last accepted commit, once a box has reported it
}

// surveyForCopies is checkClean for a run that leaves the checkout alone. It still
// takes from there what git cannot give a box.
func (r *run) surveyForCopies() (err error) {
	if r.survey, err = r.Repo.SurveyCommit(r.stopping, r.head.Commit, r.files.Reserved()); err != nil {
		return err
	}
	apart, err := r.Repo.Changed(r.stopping, r.checkout.Commit, r.head.Commit)
	pinned := slices.DeleteFunc(slices.AppendSeq(slices.Clone(r.survey.Rules.Submodules), maps.Keys(r.survey.Rules.Filtered)), func(name string) bool {
		return !slices.Contains(r.survey.Dirty, name) && !slices.Contains(apart, name)
	})
	if len(pinned) > 0 {
		return problem.Usage("a copy takes submodules and filtered files from your checkout, where these are not as the run's commit has them: %s", text.List(pinned)).
			WithFix("commit or restore them, and merge any branch that the run continues")
	}
	return err
}

// workOnCopies returns when the run has an ending and its last box is gone.
func (r *run) workOnCopies() {
	r.warnOfSettings()
	if err := r.prepareCopies(); err != nil {
		r.end(err)
		return
	}
	r.files.Await = r.awaitPlan
	r.floor.Lock()
	r.widen(1)
	r.floor.Unlock()
	r.lanes.Wait()
	if err := r.takeBack(settled, ""); err != nil {
		r.noticef(event.Warning, "The run had ended: %s", r.ending.Message)
		r.ending = event.EndingOf(notInOrder(err))
	}
}

func (r *run) prepareCopies() (err error) {
	r.openMemory()
	if r.engine != nil {
		if err := r.prepareImage(); err != nil {
			return err
		}
	}
	hooks, err := r.Repo.HookPaths(r.stopping)
	if err = cmp.Or(err, r.sortIgnored(), r.openProxy()); err != nil {
		return err
	}
	for _, name := range r.ignored.shown { // which only an uncommitted rule may ignore
		r.survey.Ignore(name)
	}
	rules := r.survey.Rules
	r.guarded = &guard.State{Policy: guard.Policy{
		Paths: hooks, Allowed: r.Config.AllowPaths, Skipped: slices.Concat(rules.Reserved, rules.Submodules, r.policy().Dependencies),
	}}
	r.warnOfExposure()
	r.excludeNewProgressFile()
	return r.ledger.Begin(ledger.Lease{
		Terms: ledger.Terms{Rules: rules, Layout: r.files.Layout}, Branch: r.head.Branch, Tip: r.head.Commit, Held: r.files.Held,
	})
}

// runLane replaces its box until the run ends, or no box can be had.
func (r *run) runLane() {
	for {
		name, lost := r.runCopy()
		replace := lost != nil && r.tellOfLoss(lost)
		r.abandon(lost)
		if !replace || !r.awaitEngine(name) {
			if lost == nil {
				r.end(errBoxLeft)
			}
			r.retire(cmp.Or[error](lost, errBoxLeft))
			return
		}
	}
}

func (r *run) runCopy() (name string, lost error) {
	r.floor.Lock()
	r.boxes++
	name = fmt.Sprint(r.id, "-", r.boxes, "-build")
	scratch := folder.Dir(r.State.Temp().Path(name))
	l, err := r.freshCopy("", name, scratch)
	r.floor.Unlock()
	defer func() { _ = scratch.Remove() }()
	if r.check(err) != nil {
		return "", nil
	}
	after, lost := r.runBox(l, link.JobLoop, func(s *session) {
		r.handleCopy(s)
		r.handleLoop(s)
		link.Clone.Handle(s.Server, func(out io.Writer) error {
			r.has = nil
			return r.sendNews(out)
		})
		link.Fetch.Handle(s.Server, r.sendNews)
		handle(r, s, link.Land, func(link.None, io.Reader) (*link.Tip, error) { return r.awaitTurn(s.alive) })
		handle(r, s, link.Yield, func(link.None, io.Reader) (link.None, error) { r.yield(); return link.None{}, nil })
	})
	r.floor.Lock()
	defer r.floor.Unlock()
	if after == settled {
		r.dropSnapshot()
	}
	r.settleSetAside(after)
	return l.name, lost
}

// abandon frees the feature of a box that has gone, for another to take.
func (r *run) abandon(lost error) {
	r.floor.Lock()
	defer r.floor.Unlock()
	it := r.current
	if it == nil {
		return
	}
	_ = r.check(r.keepSnapshot())
	if lost == nil || r.stopping.Err() != nil {
		r.end(errBoxLeft)
		r.noteStopped(r.explain(errBoxLeft).Error())
		r.setIteration(nil)
		return
	}
	r.repair = cmp.Or(r.repair, it.repair)
	r.forgetIteration()
}

// freshCopy returns a box that checks a commit out for itself. Without an engine,
// that is in scratch.
func (r *run) freshCopy(role event.Role, name string, scratch folder.Dir) (launch, error) {
	if r.engine != nil {
		view, err := r.policy().Copy(name)
		return r.container(view, role, name), err
	}
	l := launch{start: startUnsealed, dir: scratch.Path("project"), View: unsealedView(scratch.Path("box/git"), scratch.Path("history"))}
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return l, err
	}
	// No mount puts the git directory there.
	return l, folder.Dir(l.dir).Write(folder.File{Name: ".git", Data: []byte("gitdir: " + l.GitDir + "\n")})
}

// handleCopy fills such a box, without the floor: a history may take minutes. What
// it does to the host's files is of no interest, unless it builds.
func (r *run) handleCopy(s *session) {
	link.Clone.Handle(s.Server, func(out io.Writer) error { return r.Repo.Pack(s.alive, out, s.base) })
	link.Extras.Handle(s.Server, func(out io.Writer) error { return r.workspace(r.survey.Rules).PackExtras(out, r.ignored.shown) })
	handle(r, s, link.Log, r.keepLog)
	link.Propose.Handle(s.Server, func(link.Edits) (link.Ruling, error) { return link.Ruling{Files: r.given}, nil })
}

// nameTip tells a box of the last accepted commit, which it goes on to fetch.
func (r *run) nameTip() link.Tip {
	tip := link.Tip{Commit: r.head.Commit}
	if r.base != tip.Commit {
		r.base, tip.Standing = tip.Commit, r.standing
	}
	return tip
}

func (r *run) sendNews(out io.Writer) error {
	has := r.has
	r.has = []string{r.base}
	return r.Repo.Pack(r.lasting, out, r.base, has...)
}
