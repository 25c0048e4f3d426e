package branch

import (
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// replaceSnapshot saves the iteration's work so far in place of its last snapshot.
func (s *Saver) replaceSnapshot(tree string, pack *Pack) (err error) {
	r, ctx, it := s.cmd.Repo, s.cmd.LastingCtx, s.iteration
	if it == nil {
		return ErrNoIteration
	}
	if err := r.Receive(ctx, s.Base, tree, pack); err != nil {
		return err
	}
	name, message := s.describe(event.SaveSnapshot)
	next := it.snapshot
	if next.Ref == "" {
		next.Ref, next.Commit, err = r.SaveWork(ctx, name, tree, s.Base, message)
	} else {
		next.Commit, err = r.SaveWorkAt(ctx, next.Ref, next.Commit, tree, s.Base, message)
	}
	if err != nil {
		return err
	}
	it.snapshot, it.snapshotParent = next, s.Base
	return nil
}

// DropSnapshot is for when the iteration's work is committed, or saved in another way.
func (s *Saver) DropSnapshot() {
	if it := s.iteration; it != nil && it.snapshot.Ref != "" {
		_ = s.cmd.Repo.DeleteSaved(s.cmd.LastingCtx, it.snapshot.Ref) // one ref too many does no harm
		it.snapshot = event.WorkSaved{}
	}
}

// KeepSnapshot saves the last snapshot as the iteration's unfinished work, if its box was cut off
// before it could save anything newer.
func (s *Saver) KeepSnapshot() error {
	if it := s.iteration; it.snapshot.Ref != "" && it.attempt == nil {
		unfinished := link.SaveRequest{Tree: it.snapshot.Commit, Why: event.SaveUnfinished}
		if err := s.Keep(unfinished, it.snapshotParent, EmptyPack()); err != nil {
			return err
		}
	}
	s.DropSnapshot()
	return nil
}

// SaveCheckpoint saves the work of an agent whose context is full, and returns its ref and the files
// that it changes. It makes no ref for a tree that changes nothing, or that has one already.
func (s *Saver) SaveCheckpoint(tree, message string, pack *Pack) (ref string, changed []string, err error) {
	r, ctx, it := s.cmd.Repo, s.cmd.LastingCtx, s.iteration
	if err := r.Receive(ctx, s.Base, tree, pack); err != nil {
		return "", nil, err
	}
	changed, err = r.Changed(ctx, s.Base, tree)
	if err != nil || len(changed) == 0 {
		return "", changed, err
	}
	if tree != it.checkpointTree {
		name, _ := s.describe(event.SaveCheckpoint)
		ref, commit, err := r.SaveWork(ctx, name, tree, s.Base, message)
		if err != nil {
			return "", nil, err
		}
		it.checkpointTree, it.checkpointRef = tree, ref
		s.cmd.Emit(event.WorkSaved{Why: event.SaveCheckpoint, Ref: ref, Commit: commit})
	}
	return it.checkpointRef, changed, nil
}
