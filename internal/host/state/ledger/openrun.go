package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// An OpenRun is the record of a run that has begun and not ended. If one is still there when the next run begins, its
// run has crashed.
type OpenRun struct {
	Layout hostfiles.Layout
	Branch string  // empty until the run has made it
	Tip    string  // the last accepted commit
	Intent *Intent // nil unless the branch is about to move
	// Format3 is set if the run was recorded in a ledger of format 3.
	Format3 *Format3Run
}

// A Format3Run is what the record of a run in a ledger of format 3 has besides.
type Format3Run struct {
	InCheckout bool          // The agent worked in the user's own files.
	Held       []folder.File // the current versions of the plan and the host's other files
}

// An Intent is a commit on its way to the branch, with all that must be
// written once it is there.
type Intent struct {
	Feature    plan.Feature            `json:"feature"`
	Iterations int                     `json:"iterations"`
	Entry      string                  `json:"entry"` // the text to append to the progress file
	Accepted   event.IterationAccepted `json:"accepted"`
	// Dropped is the plan's feature that the commit takes off the branch, or nil.
	Dropped *plan.Feature `json:"dropped,omitempty"`
	// SetBack is set, and no other field, if commits are on their way off the branch.
	SetBack *SetBack `json:"set_back,omitempty"`
}

// A SetBack is a move of the branch to an earlier commit, with all that must be written once it is there.
type SetBack struct {
	Event event.BranchSetBack `json:"event"`
	// Features are those of the plan that are to be open again. The first is taken for the cause.
	Features []plan.Feature `json:"features"`
	// Answers are the intents of those commits that had carried out a wish of the user's, which is to wait again.
	Answers []Intent `json:"answers,omitempty"`
	// Count is how often the first feature has caused a set-back, this one included.
	Count int `json:"count"`
	// Blocked is the reason for giving that feature up, or "".
	Blocked string `json:"blocked,omitempty"`
	Entry   string `json:"entry"` // the text to append to the progress file
}

// storedTerms is the JSON in the column "terms" of the table open_run.
type storedTerms struct {
	Layout struct {
		hostfiles.Layout
		Copy bool `json:"copy,omitempty"` // only in format 3
	} `json:"layout"`
}

// Begin records that a run has begun.
func (l *Ledger) Begin(run OpenRun) error {
	var terms storedTerms
	terms.Layout.Layout = run.Layout
	data, err := json.Marshal(terms)
	if err != nil {
		return err
	}
	const insert = "INSERT INTO open_run (id, terms, branch, tip, held) VALUES (1, ?, ?, ?, 'null')"
	return l.exec(insert, string(data), run.Branch, run.Tip)
}

// SetBranch records that the run has gone on to another branch.
func (l *Ledger) SetBranch(branch string) error {
	return l.exec("UPDATE open_run SET branch = ?", branch)
}

// RecordIntent records an intent, before any of it is carried out. With it, all that has been
// written before survives a power cut.
func (l *Ledger) RecordIntent(intent Intent) error {
	data, err := json.Marshal(intent)
	if err != nil {
		return err
	}
	return l.execSynced("UPDATE open_run SET intent = ?", string(data))
}

// CloseIntent records that the intent is dealt with, and the tip that results. It does not
// wait for the disk, since an intent can be carried out twice.
func (l *Ledger) CloseIntent(tip string) error {
	return l.exec("UPDATE open_run SET intent = NULL, tip = ?", tip)
}

// End records that the run has ended.
func (l *Ledger) End() error { return l.execSynced("DELETE FROM open_run") }

// OpenRun returns the run that has not ended, or nil.
func (l *Ledger) OpenRun() (*OpenRun, error) {
	var run OpenRun
	var stored, held, intent []byte
	var isFormat3 bool
	const query = "SELECT terms, branch, tip, held, coalesce(intent, 'null'), format3 FROM open_run"
	row := l.db.QueryRowContext(context.Background(), query)
	err := row.Scan(&stored, &run.Branch, &run.Tip, &held, &intent, &isFormat3)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// All that can be decoded is returned, even beside an error.
	var terms storedTerms
	termsErr := json.Unmarshal(stored, &terms)
	run.Layout = terms.Layout.Layout
	intentErr := json.Unmarshal(intent, &run.Intent)
	var heldErr error
	if isFormat3 {
		run.Format3 = &Format3Run{InCheckout: !terms.Layout.Copy}
		heldErr = json.Unmarshal(held, &run.Format3.Held)
	}
	return &run, errors.Join(termsErr, intentErr, heldErr)
}
