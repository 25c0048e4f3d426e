package branch

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// ErrNoIteration answers a box that breaks the order of the link's calls.
var ErrNoIteration = errors.New("the box made a call that belongs in an iteration, outside one")

// A Saver keeps the work of one box that is not committed, under refs/ralph/. The box removes such work
// only after the Saver has answered.
type Saver struct {
	// Base is the commit that the box's files are measured from.
	Base string

	cmd       *command.Command
	position  *Position
	iteration *savedIteration // nil between iterations
	// setAside is work that the box has moved out of the way, and means to put back.
	setAside []event.WorkSaved
}

// A savedIteration is what has been saved of the iteration under way.
type savedIteration struct {
	number  int
	feature plan.Feature
	// attempt is the iteration's work, once that is rejected or left unfinished.
	attempt *event.WorkSaved
	// snapshot is the latest that the box has sent of the work so far. Its ref outlasts box and host alike.
	snapshot       event.WorkSaved
	snapshotParent string
	// checkpointTree is the tree of the latest checkpoint, and checkpointRef where that is saved.
	checkpointTree, checkpointRef string
}

// NewSaver returns a saver for one box, and for those that replace it.
func NewSaver(cmd *command.Command, position *Position) *Saver {
	return &Saver{cmd: cmd, position: position}
}

// BeginIteration names the work that is saved from now on after a feature.
func (s *Saver) BeginIteration(number int, feature plan.Feature) {
	s.iteration = &savedIteration{number: number, feature: feature}
}

// EndIteration undoes BeginIteration.
func (s *Saver) EndIteration() { s.iteration = nil }

// Attempt returns where the iteration's rejected or unfinished work is saved, or nil.
func (s *Saver) Attempt() *event.WorkSaved { return s.iteration.attempt }

// Save keeps a tree that the box is about to remove.
func (s *Saver) Save(request link.SaveRequest, pack *Pack) error {
	switch request.Why {
	case event.SaveSnapshot:
		return s.replaceSnapshot(request.Tree, pack)
	case event.SaveRecovered, event.SaveShelved:
		if request.Parent != "" {
			return s.SaveRecovered(request, pack)
		}
	case event.SaveGateWrites, event.SaveSetAside, event.SaveRejected, event.SaveUnfinished, event.SaveUndone:
	default:
		return fmt.Errorf("the box wants to save work as %q", text.Line(string(request.Why), 40))
	}
	return s.Keep(request, s.Base, pack)
}

// SaveRecovered keeps what a killed box has left in its workspace, unless that is committed or saved
// already. If this run has lost that box, the tree is the iteration's unfinished work.
func (s *Saver) SaveRecovered(request link.SaveRequest, pack *Pack) error {
	r, ctx := s.cmd.Repo, s.cmd.LastingCtx
	if !git.IsID(request.Tree) || !r.HasCommit(ctx, request.Parent) {
		return errors.New("the work began at a commit that the repository lacks")
	}
	switch {
	case request.Why == event.SaveShelved:
	case s.iteration != nil:
		request.Why = event.SaveUnfinished
	default:
		request.Why = event.SaveRecovered
	}
	if r.Receive(ctx, request.Parent, request.Tree, pack) == nil {
		changed, err := r.Changed(ctx, s.position.Head.Commit, request.Tree)
		isCommitted := err == nil && len(slices.DeleteFunc(changed, s.cmd.Files.IsReserved)) == 0
		if isCommitted || request.Why != event.SaveUnfinished && r.IsSaved(ctx, request.Tree) {
			return nil
		}
	}
	return s.Keep(request, request.Parent, pack)
}

// Keep stores a tree, and tells the user where it is.
func (s *Saver) Keep(request link.SaveRequest, parent string, pack *Pack) error {
	saved, err := s.Store(request, parent, pack)
	if saved.Ref == "" {
		return err
	}
	if request.Why == event.SaveSetAside {
		s.setAside = append(s.setAside, saved)
		return nil
	}
	isAttempt := request.Why == event.SaveRejected || request.Why == event.SaveUnfinished
	if isAttempt && s.iteration != nil && s.iteration.attempt == nil {
		s.iteration.attempt = &saved
	}
	s.cmd.EmitAbout(text.Line(request.Feature, 100), saved)
	return nil
}

// Store puts a tree under refs/ralph/, as one commit on top of parent. If the repository cannot take
// it, it goes to the state folder: the result then has no ref, and the command ends.
func (s *Saver) Store(request link.SaveRequest, parent string, pack *Pack) (event.WorkSaved, error) {
	name, message := s.describe(request.Why)
	work := state.Unsaved{Name: name, Message: message, Tree: request.Tree, Parent: parent, Why: string(request.Why)}
	pack.rewind()
	saved, err := storeInRepository(s.cmd, work, pack)
	if err == nil || !git.IsID(request.Tree) || pack.size == 0 {
		return saved, err
	}
	pack.rewind()
	kept, keepErr := s.cmd.State.KeepUnsaved(work, pack)
	if keepErr != nil {
		s.cmd.Warnf("Neither the repository nor the state folder can take the work, " +
			"so it is only in the box's workspace")
		return event.WorkSaved{}, err
	}
	s.cmd.Warnf("The repository cannot take the work, so it is kept in %s; "+
		"the next run puts it under refs/ralph/", kept)
	s.cmd.End(err)
	return event.WorkSaved{}, nil
}

func storeInRepository(cmd *command.Command, work state.Unsaved, pack io.Reader) (event.WorkSaved, error) {
	if err := cmd.Repo.Receive(cmd.LastingCtx, work.Parent, work.Tree, pack); err != nil {
		return event.WorkSaved{}, err
	}
	ref, commit, err := cmd.Repo.SaveWork(cmd.LastingCtx, work.Name, work.Tree, work.Parent, work.Message)
	if err != nil {
		return event.WorkSaved{}, err
	}
	return event.WorkSaved{Why: event.SaveReason(work.Why), Ref: ref, Commit: commit}, nil
}

// describe returns the name below refs/ralph/ and the commit message for saved work.
func (s *Saver) describe(why event.SaveReason) (name, message string) {
	it := s.iteration
	if it == nil {
		return fmt.Sprintf("%s/%s", s.cmd.ID, why), fmt.Sprintf("Keep %s work\n", why)
	}
	name = fmt.Sprintf("%s/%d-%s-%s", s.cmd.ID, it.number, repo.Slug(it.feature.ID, 30), why)
	message = fmt.Sprintf("Keep %s work on %s: %s\n", why, it.feature.ID, text.Line(it.feature.Description, 200))
	return name, message
}

// DropSetAside is for when the work that the box had set aside is back in its checkout, or saved again.
func (s *Saver) DropSetAside() {
	for _, saved := range s.setAside {
		_ = s.cmd.Repo.DeleteSaved(s.cmd.LastingCtx, saved.Ref) // one ref too many does no harm
	}
	s.setAside = nil
}

// BoxEnded drops the refs that a box which left nothing unsaved no longer needs. Of any other box, it
// tells the user where the work is that the box may not have put back.
func (s *Saver) BoxEnded(allSaved bool) {
	if allSaved {
		s.DropSnapshot()
		s.DropSetAside()
	}
	for _, saved := range s.setAside {
		s.cmd.Emit(saved)
	}
	s.setAside = nil
}
