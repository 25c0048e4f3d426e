package host

import (
	"cmp"
	"path/filepath"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/ledger"
)

// beginLease records that the project's folder is the box's from now on.
func (r *run) beginLease() error {
	// A build can take minutes, in which the user may have gone on working.
	head, err := r.Repo.Head(r.stopping)
	if err != nil {
		return err
	}
	if head != r.head {
		return errCheckedOut
	}
	if err := r.checkClean(); err != nil {
		return err
	}
	if err := cmp.Or(r.suspectIgnored(), r.recordGuarded()); err != nil {
		return err
	}
	return r.files.Exclusively(func() error {
		if err := r.files.Hold(); err != nil {
			return err
		}
		r.excludeNewProgressFile()
		return r.ledger.Begin(ledger.Lease{
			Terms:  ledger.Terms{Rules: r.survey.Rules, Layout: r.files.Layout, Guarded: r.guarded},
			Branch: head.Branch, Tip: head.Commit, Held: r.files.Held,
		})
	})
}

// excludeNewProgressFile keeps `git status` to the user's own changes.
func (r *run) excludeNewProgressFile() {
	name := r.Config.Progress
	if content, _ := r.files.ReadProgress(); content != nil || filepath.IsAbs(name) {
		return
	}
	if err := r.Repo.Exclude(name); err != nil {
		r.noticef(event.Debug, "%s will show in `git status`: %v", name, err)
	}
}

// noteStopped tells the next agent of an iteration that was cut short.
func (r *run) noteStopped(why string) {
	it := r.current
	if it == nil || it.saved == nil && it.notes == "" && !r.endedFor(event.Fatal) {
		return
	}
	if err := r.files.AppendProgress(it.entry().Stopped(why)); err != nil {
		r.noticef(event.Warning, "%v", err)
	}
}
