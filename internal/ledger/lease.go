package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/guard"
	"github.com/ralph-box/ralph-box/internal/owned"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/worktree"
)

// A Lease says that boxes have the project's folder, or copies of it. One that is still there
// when a run begins is the trace of a crash.
type Lease struct {
	Terms
	Branch string        // empty if HEAD is detached
	Tip    string        // the last accepted commit
	Held   []folder.File // the host's files that the box can overwrite
	Intent *Intent
}

// Terms are the part of a lease that is fixed when it begins.
type Terms struct {
	Rules   worktree.Rules `json:"rules"`
	Layout  owned.Layout   `json:"layout"`
	Guarded *guard.State   `json:"guarded"` // nil in the lease of an older version
}

// An Intent is a commit on its way to the branch, with all that must be
// written once it is there.
type Intent struct {
	Feature    plan.Feature            `json:"feature"`
	Iterations int                     `json:"iterations"`
	Entry      string                  `json:"entry"` // for the progress file
	Accepted   event.IterationAccepted `json:"accepted"`
}

// Begin records a lease.
func (l *Ledger) Begin(lease Lease) error {
	terms, termsErr := json.Marshal(lease.Terms)
	held, heldErr := json.Marshal(lease.Held)
	if err := errors.Join(termsErr, heldErr); err != nil {
		return err
	}
	return l.execSynced("INSERT INTO lease (id, terms, branch, tip, held) VALUES (1, ?, ?, ?, ?)",
		string(terms), lease.Branch, lease.Tip, string(held))
}

// SetBranch records that the run has gone on to another branch.
func (l *Ledger) SetBranch(branch string) error {
	return l.execSynced("UPDATE lease SET branch = ?", branch)
}

// Hold records new versions of the held files.
func (l *Ledger) Hold(files []folder.File) error {
	held, err := json.Marshal(files)
	if err != nil {
		return err
	}
	return l.execSynced("UPDATE lease SET held = ?", string(held))
}

// Held returns them, if a lease is open.
func (l *Ledger) Held() (files []folder.File, open bool, err error) {
	var held []byte
	err = l.db.QueryRowContext(context.Background(), "SELECT held FROM lease").Scan(&held)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, false, nil
	}
	if err == nil {
		err = json.Unmarshal(held, &files)
	}
	return files, err == nil, err
}

// Intend records an intent, before any of it is carried out.
func (l *Ledger) Intend(intent Intent) error {
	data, err := json.Marshal(intent)
	if err != nil {
		return err
	}
	return l.execSynced("UPDATE lease SET intent = ?", string(data))
}

// CloseIntent records that the intent is dealt with, and the tip that results.
func (l *Ledger) CloseIntent(tip string) error {
	return l.execSynced("UPDATE lease SET intent = NULL, tip = ?", tip)
}

// End records that the folder is the user's again.
func (l *Ledger) End() error { return l.execSynced("DELETE FROM lease") }

// Lease returns the open lease, if there is one.
func (l *Ledger) Lease() (lease Lease, open bool, err error) {
	var terms, held, intent []byte
	err = l.db.QueryRowContext(context.Background(), "SELECT terms, branch, tip, held, coalesce(intent, 'null') FROM lease").
		Scan(&terms, &lease.Branch, &lease.Tip, &held, &intent)
	if errors.Is(err, sql.ErrNoRows) {
		return lease, false, nil
	}
	if err == nil {
		err = errors.Join(json.Unmarshal(terms, &lease.Terms), json.Unmarshal(held, &lease.Held), json.Unmarshal(intent, &lease.Intent))
	}
	return lease, err == nil, err
}
