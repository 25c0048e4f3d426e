package run

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles/progress"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// An iteration is a feature that a box has claimed, and that is neither accepted nor rejected yet.
type iteration struct {
	number  int
	feature plan.Feature
	// repair is what to mend, if the feature is to make failing gates pass.
	repair *link.Repair
	// drop is what to revert, if the work is to take a feature off the branch.
	drop *planstore.Drop
	// notes are what the agents have added to the progress file.
	notes string
	// blocked is the reason for giving the feature up, or "".
	blocked string
}

// serveIterations is an iteration as the host sees it: the box's calls, in the order in which it makes them.
func (w *worker) serveIterations(s *box.Session) {
	// Before its first iteration, a box may report how the gates stand on the branch.
	hasClaimed := false
	box.Receive(s, link.ReportVerdict, func(v link.Verdict) error {
		if hasClaimed {
			return errors.New("the box reported a baseline after its first iteration")
		}
		w.takeBaseline(v)
		return nil
	})

	// It claims a feature, and gets what has changed in the host's files since its last.
	var sent []folder.File
	box.Answer(s, link.Claim, func(link.None) (*link.Assignment, error) {
		hasClaimed = true
		task, err := w.claim(s.Alive)
		if task != nil {
			task.Files = link.MakeDeltas(sent, w.hostFiles)
			sent = w.hostFiles
		}
		return task, err
	})

	// An agent takes a turn. It may be a person, or may fill its context and hand over to a fresh agent.
	w.turns.Handle(s.Alive, s.Server, w.takeNotes)
	box.AnswerUpload(s, link.AskManualAgent, func(ask link.ManualTurn, pack *branch.Pack) (string, error) {
		return w.askPerson(s.Alive, ask, pack)
	})
	box.AnswerUpload(s, link.Checkpoint, w.checkpoint)

	// The box reports what the agent did to the plan and the progress file, and then runs the gates.
	box.Answer(s, link.ReportEdits, w.propose)

	// A reviewer reads work that has passed them.
	w.serveReviews(s)

	// Under --parallel, it queues to commit, and leaves the queue to resolve a conflict.
	box.Answer(s, link.WaitToLand, func(link.None) (*link.Tip, error) { return w.awaitLanding(s.Alive) })
	box.Note(s, link.LeaveQueue, func(link.None) { w.scheduler.yield(w.number()) })

	// Work that has passed is submitted, and becomes the feature's commit.
	box.AnswerUpload(s, link.Submit, w.accept)

	// Other work is saved under refs/ralph/ before the box rolls back and gives the iteration up.
	box.ReceiveUpload(s, link.Save, w.saver.Save)
	box.Receive(s, link.Reject, w.reject)
}

// claim hands out the next feature, or nil when the run is over.
func (w *worker) claim(ctx context.Context) (*link.Assignment, error) {
	if w.current != nil {
		return nil, errors.New("the box claimed a feature before it settled the last")
	}
	p, it, err := w.awaitIteration(ctx)
	if it == nil {
		return nil, err
	}
	revert, err := w.beginDrop(it)
	if err != nil {
		return nil, err
	}
	feature := it.feature
	if err := w.branch.Open(w.cmd, feature); err != nil {
		return nil, err
	}
	if w.hostFiles, err = w.boxes.Source.HostFiles(); err != nil {
		return nil, err
	}
	log, err := w.cmd.Files.ReadProgress()
	if err != nil {
		return nil, err
	}
	commits, err := w.branch.RecentLog()
	if err != nil {
		return nil, err
	}
	model, err := w.modelFor(feature)
	if err != nil {
		return nil, err
	}
	w.turns.UseModel(model)
	redo, err := w.redoOf(feature)
	if err != nil {
		return nil, err
	}
	recent := progress.Reopened(progress.Recent(log), feature, redo != nil)
	if redo != nil {
		w.outcomes.sentBack(feature.ID)
	}

	it.number = w.scheduler.assign(w.number(), feature)
	w.enterIteration(it)
	w.cmd.Emit(event.IterationStarted{
		FeatureType: feature.Type,
		Description: feature.Description,
		Model:       model,
		Counts:      p.Counts(),
	})
	if w.cmd.Config.Parallel > 1 {
		w.pool.grow(min(len(w.scheduler.free(p)), w.scheduler.limits.iterationsLeft()))
	}
	if merge := w.cmd.Job.MergeOf(feature); merge != nil && len(merge.Conflicts.Files) == 0 {
		w.turns.BeginWithoutAgent()
	}
	return &link.Assignment{
		Iteration:  it.number,
		Feature:    criterion.WithChecksAsText(feature),
		Context:    w.boxes.Source.ContextOf(p, feature),
		Repair:     it.repair,
		Drop:       revert,
		Redo:       redo,
		Forge:      w.cmd.Job.WorkOf(feature),
		PlanFormat: p.Format(),
		Memory:     w.memory.Recall(feature),
		Tolerated:  slices.Sorted(maps.Keys(w.gates.known)),
		Remaining:  p.Counts().Remaining(),
		LastAction: w.outcomes.lastAction(),
		Branch:     w.branch.Name(),
		Tip:        w.moveToTip(),
		Commits:    commits,
		Progress:   recent,
	}, nil
}

// awaitIteration returns the box's next iteration and the plan, or nil when the run is over.
func (w *worker) awaitIteration(ctx context.Context) (*plan.Plan, *iteration, error) {
	for {
		p, err := w.awaitWork(ctx)
		if p == nil {
			return nil, nil, err
		}
		it := w.scheduler.next(p)
		if it == nil {
			continue
		}
		if it.drop == nil {
			return p, it, nil
		}
		if it.drop, err = w.findDrop(p, it.drop.Feature); err != nil {
			return nil, nil, err
		}
		if it.drop != nil {
			return p, it, nil
		}
	}
}

// awaitWork is the scheduler's, with the pause that the user wants between iterations.
func (w *worker) awaitWork(ctx context.Context) (*plan.Plan, error) {
	check := func(ending *event.Ending, mayRepair bool) (*event.Ending, error) {
		return w.lastChecks.before(ending, mayRepair, w.slot)
	}
	p, err := w.scheduler.awaitWork(ctx, w.number(), check)
	pause := w.cmd.Config.Sleep
	if p == nil || pause == 0 || w.cmd.Events.Counts().Iterations == 0 {
		return p, err
	}
	w.scheduler.unlocked(func() { command.Sleep(ctx, pause) })
	return w.scheduler.awaitWork(ctx, w.number(), check)
}

// moveToTip names the last accepted commit to the box, which goes on to fetch it.
func (w *worker) moveToTip() link.Tip {
	tip := link.Tip{Commit: w.branch.Head.Commit}
	if w.saver.Base != tip.Commit { // another box has landed it
		w.saver.Base = tip.Commit
		tip.GateBaseline = w.gates.reports
	}
	return tip
}

// takeNotes returns the user's notes for a prompt. They stay in the mailbox until their iteration is
// settled, so that a crash loses none.
func (w *worker) takeNotes() (texts []string) {
	if w.current == nil {
		return nil
	}
	givenBefore := len(w.notes)
	mailbox := control.MailboxOf(w.cmd.State)
	w.notes = mailbox.Notes()
	if f := w.current.feature; f.InPlan() {
		w.notes = append(mailbox.NotesOnlyFor(w.cmd.Files.Plan, f), w.notes...)
	}
	for i, note := range w.notes {
		texts = append(texts, text.Clean(note.Text))
		if i >= givenBefore {
			w.cmd.Emit(event.NoteGiven{Text: texts[i]})
		}
	}
	return texts
}

// askPerson is the manual agent's turn. The person's own checkout gets the work so far. It returns the
// working tree as they leave it, or "" if the run has ended first.
func (w *worker) askPerson(ctx context.Context, ask link.ManualTurn, pack *branch.Pack) (string, error) {
	if err := w.cmd.Repo.ReceiveStrict(w.cmd.LastingCtx, ask.Tree, pack); err != nil {
		return "", err
	}
	held, err := w.home.BeginPersonsTurn()
	if err != nil {
		return "", err
	}
	if err := w.boxes.Source.LayOutForPerson(held, ask.Tree); err != nil {
		return "", err
	}
	w.home.PersonHas(ask.Tree)
	if finished, err := box.AwaitPerson(ctx, w.cmd, ask.Prompt); !finished {
		return "", err
	}
	if err := w.home.LeavePersonsCommits(); err != nil {
		return "", err
	}
	tree, err := w.boxes.Source.TakePersonsWork()
	if err == nil {
		w.home.PersonHas(tree)
	}
	return tree, err
}

// awaitLanding returns the tip to build on once the box may commit, or nil if the run or the box ends first.
func (w *worker) awaitLanding(ctx context.Context) (*link.Tip, error) {
	if w.current == nil {
		return nil, branch.ErrNoIteration
	}
	if ahead := w.scheduler.board.Queue(w.number()); ahead > 0 {
		w.cmd.Emit(event.IterationQueued{Ahead: ahead})
	}
	if !w.scheduler.awaitLanding(ctx, w.number()) {
		return nil, nil
	}
	return new(w.moveToTip()), nil
}

func (w *worker) progressEntry() progress.Entry {
	it := w.current
	return progress.Entry{Time: time.Now(), Feature: it.feature, Notes: it.notes, Saved: w.saver.Attempt()}
}

func (w *worker) enterIteration(it *iteration) {
	w.current = it
	w.saver.BeginIteration(it.number, it.feature)
	w.cmd.SetIteration(it.number, it.feature.ID)
}

func (w *worker) leaveIteration() {
	w.current = nil
	w.saver.EndIteration()
	w.cmd.SetIteration(0, "")
}

// settle closes an iteration that was accepted or rejected. A note for this very feature stays until it is accepted.
func (w *worker) settle(isAccepted bool) {
	w.notes = slices.DeleteFunc(w.notes, func(note control.Note) bool { return note.For != nil && !isAccepted })
	if err := control.MailboxOf(w.cmd.State).RemoveNotes(w.notes); err != nil {
		w.cmd.Warnf("A note will be given again: %v", err)
	}
	w.notes = nil
	w.losses = 0
	w.home.EndPersonsIteration()
	w.saver.DropSnapshot()
	w.turns.Meter.CloseIteration()
	w.leaveIteration()
	w.scheduler.release(w.number())
}

// remember adds the iteration to memory. ended says how it has ended, and names the commit that has its
// work on top of parent, if one does.
func (w *worker) remember(ended memory.Iteration, parent string) {
	it := w.current
	ended.Run = w.cmd.ID
	ended.Number = it.number
	ended.Feature = it.feature.ID
	ended.Description = it.feature.Description
	ended.Notes = it.notes
	w.memory.Use(func(db *memory.DB) error {
		if ended.Commit != "" {
			changed, _ := w.cmd.Repo.Changed(w.cmd.LastingCtx, parent, ended.Commit) // or it goes without
			ended.Files = slices.DeleteFunc(changed, w.boxes.Source.Survey.Rules.IsReserved)
		}
		return db.AddIteration(ended)
	})
}
