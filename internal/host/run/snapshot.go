package run

import (
	"io"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// A snapshot is the latest that a box has sent of an iteration's work. It has a
// ref, so it outlasts the box and the host alike.
type snapshot struct {
	event.WorkSaved
	parent string
}

// takeSnapshot replaces the one before.
func (r *run) takeSnapshot(tree string, pack io.Reader) (err error) {
	it := r.current
	if it == nil {
		return errNoIteration
	}
	if err := r.Repo.Receive(r.lasting, r.base, tree, pack); err != nil {
		return err
	}
	name, subject := r.describeSaved(event.WhySnapshot)
	s := it.snapshot
	if s.parent = r.base; s.Ref == "" {
		s.Ref, s.Commit, err = r.Repo.Keep(r.lasting, name, tree, s.parent, subject)
	} else {
		s.Commit, err = r.Repo.KeepAt(r.lasting, s.Ref, s.Commit, tree, s.parent, subject)
	}
	if err == nil {
		it.snapshot = s
	}
	return err
}

// dropSnapshot is for when the work is committed or saved.
func (r *run) dropSnapshot() {
	if it := r.current; it != nil && it.snapshot.Ref != "" {
		_ = r.Repo.Drop(r.lasting, it.snapshot.Ref) // one too many does no harm
		it.snapshot = snapshot{}
	}
}

// keepSnapshot does what a box that was cut off would have done last.
func (r *run) keepSnapshot() (err error) {
	if s := r.current.snapshot; s.Ref != "" && r.current.saved == nil {
		err = r.keep(link.Leftovers{Tree: s.Commit, Why: event.WhyUnfinished}, s.parent, noUpload())
	}
	if err == nil {
		r.dropSnapshot()
	}
	return err
}
