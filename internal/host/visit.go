package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/guard"
	"github.com/ralph-box/ralph-box/internal/ledger"
	"github.com/ralph-box/ralph-box/internal/link"
)

// visitFile is in the state folder for as long as `gates`, `init` or `learn` has the project.
const visitFile = "visit.json"

// A visit is what the guard needs after a crash of `gates`, which takes no lease.
type visit struct {
	Guarded *guard.State
	Tip     string
	Sealed  bool
}

// visit lends the working tree, as it is, to a box that puts it back. steps are
// further checks before that. It returns nil or an *event.Ending once there was a box.
func (r *run) visit(job link.Job, handleJob func(*session), steps ...func() error) error {
	r.start(nil)
	unlock, err := r.lock()
	if err != nil {
		return err
	}
	defer unlock()
	defer r.Repo.HandBack()
	if r.ledger, err = ledger.Open(r.State.Ledger()); err != nil {
		return err
	}
	defer r.ledger.Close()

	l, err := r.prepareVisit(append(steps, r.files.Hold)...)
	if err == nil {
		err = r.beginVisit()
	}
	if err != nil {
		return r.explain(err)
	}
	r.warnIfUnsealed()
	r.noticef(event.Info, "What is written in the project meanwhile is saved and put back, so leave it alone until this ends")
	after, lost := r.runBox(l, job, func(s *session) {
		r.handleGates(s)
		handleJob(s)
	})
	if lost == nil && after == settled && r.drafted != nil {
		r.end(&event.Ending{Reason: event.Complete, Message: "the agent has written its " + r.brief.Product()})
	}
	r.end(cmp.Or[error](lost, errBoxLeft))
	r.settleSetAside(after)
	switch err := cmp.Or(r.covers.bringBack(r.ignored.hidden), r.endVisit(), r.files.PutBack()); {
	case err != nil:
		return err
	case r.ending.Reason != event.GatesPassed && r.ending.Reason != event.Complete:
		return r.ending
	case r.afterVisit != nil:
		return r.afterVisit()
	default:
		return nil
	}
}

// beginVisit first ends one that crashed, or what that left would count as the user's.
func (r *run) beginVisit() error {
	if err := r.endVisit(); err != nil {
		return err
	}
	if _, crashed, _ := r.ledger.Lease(); crashed {
		r.reportDeleted() // or the new backup would drop them
	}
	if err := cmp.Or(r.backUpIgnored(), r.recordGuarded()); err != nil {
		return err
	}
	data, err := json.Marshal(visit{Guarded: r.guarded, Tip: r.head.Commit, Sealed: r.files.Sealed})
	if err != nil {
		return err
	}
	return r.State.WriteSecret(folder.File{Name: visitFile, Data: data})
}

func (r *run) endVisit() error {
	data, err := os.ReadFile(r.State.Path(visitFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var v visit
	if err == nil {
		err = json.Unmarshal(data, &v)
	}
	if err == nil && v.Sealed { // its box must be gone before its files are read
		err = r.connect()
	}
	if err == nil {
		err = r.undoGuarded(v.Guarded, v.Tip)
	}
	if err != nil {
		return err
	}
	r.reportDeleted()
	return r.State.Delete(visitFile)
}
