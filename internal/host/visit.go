package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/guard"
	"github.com/ralph-box/ralph-box/internal/ledger"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/state"
)

// A visit is what is needed after a crash of such a command, which takes no lease.
type visit struct {
	Run     string
	Guarded *guard.State
	Tip     string
	Sealed  bool
}

// A visitor is the state of a command other than run.
type visitor struct {
	visiting     bool // for a command other than run, which takes no lease
	checkResults event.Results
	seen         link.Seen // by those gates
	selection    Selection
	brief        link.Brief
	drafted      []folder.File // what the initializer has handed in, the plan first
	afterVisit   func() error  // called with the project still held, if the box's job went well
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
	if lease, crashed, _ := r.ledger.Lease(); crashed && !lease.Layout.Copy {
		r.reportDeleted() // or the new backup would drop them
	}
	if err := cmp.Or(r.backUpIgnored(), r.recordGuarded()); err != nil {
		return err
	}
	data, err := json.Marshal(visit{Run: r.id, Guarded: r.guarded, Tip: r.head.Commit, Sealed: r.files.Sealed})
	if err != nil {
		return err
	}
	return r.State.WriteSecret(folder.File{Name: state.VisitFile, Data: data})
}

func (r *run) endVisit() error {
	v, err := r.openVisit()
	if v == nil {
		return err
	}
	if v.Sealed { // its box must be gone before its files are read
		err = r.connect()
	}
	if err == nil {
		err = r.undoGuarded(v.Guarded, v.Tip)
	}
	if err != nil {
		return err
	}
	r.warnOfCutVisit(v)
	r.reportDeleted()
	return r.State.Delete(state.VisitFile)
}

// openVisit returns the one that has not ended, if there is one.
func (r *run) openVisit() (v *visit, err error) {
	data, err := os.ReadFile(r.State.Visit())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &v)
	}
	return v, err
}

// warnOfCutVisit puts nothing back, since the user may have worked on since.
func (r *run) warnOfCutVisit(v *visit) {
	if v == nil || v.Run == r.id {
		return
	}
	warning := "An earlier command was cut off, so the working tree may hold what its agent or gates wrote; see `git status`"
	if ref := fmt.Sprintf("refs/ralph/%s/%s", v.Run, event.WhySetAside); r.Repo.Reaches(r.lasting, ref, ref) {
		warning += ". Your uncommitted files of that time are saved: git restore --source " + ref + " -- ."
	}
	r.noticef(event.Warning, "%s", warning)
}
