package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// standing selects the latest verdict on each criterion at each target.
const standing = "seq IN (SELECT max(seq) FROM verdicts GROUP BY spec, key, target)"

// A Verdict is a recorded one. Its evidence, which is large, is read apart.
type Verdict struct {
	event.VerifyVerdict
	Time    time.Time `json:"time"`
	Run     string    `json:"run"` // whose folder has its screenshots
	Target  string    `json:"target,omitempty"`
	Version string    `json:"version,omitempty"`
	// Basis is a digest of what else it rests on, such as how the product is started.
	Basis string `json:"basis,omitempty"`
	// WasConfirmed is true from a criterion's first confirmation at this target on.
	WasConfirmed bool `json:"was_confirmed,omitempty"`
	// Accepted is a person's word for it, which holds until the criterion fails.
	Accepted string `json:"accepted,omitempty"`

	Seq     int64 `json:"-"`
	Settled bool  `json:"-"` // what follows from it has been done
	Stale   bool  `json:"-"` // it is to be examined again, even at the same version
}

// AddVerdict records a verdict, and returns it with its place.
func (l *Ledger) AddVerdict(v Verdict, items []evidence.Item) (Verdict, error) {
	head, headErr := json.Marshal(v)
	bulk, bulkErr := json.Marshal(items)
	if err := errors.Join(headErr, bulkErr); err != nil {
		return v, err
	}
	v.Settled, v.Stale = false, false
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.db.QueryRowContext(context.Background(),
		"INSERT INTO verdicts (run, target, spec, key, json, evidence) VALUES (?, ?, ?, ?, ?, ?) RETURNING seq",
		v.Run, v.Target, v.Spec, v.Key, string(head), string(bulk)).Scan(&v.Seq)
	return v, err
}

func (l *Ledger) verdicts(condition string, args ...any) (all []Verdict, err error) {
	err = l.each(func(rows *sql.Rows) error {
		var v Verdict
		var data []byte
		err := rows.Scan(&v.Seq, &v.Settled, &v.Stale, &data)
		if err == nil {
			err = json.Unmarshal(data, &v)
		}
		all = append(all, v)
		return err
	}, "SELECT seq, settled, stale, json FROM verdicts WHERE "+condition, args...)
	return all, err
}

func (l *Ledger) verdict(condition string, args ...any) (Verdict, error) {
	found, err := l.verdicts(condition+" ORDER BY seq DESC LIMIT 1", args...)
	if len(found) == 0 {
		return Verdict{}, err
	}
	return found[0], err
}

// Standing returns a criterion's verdict at a target, or the zero Verdict.
func (l *Ledger) Standing(target string, c event.Claim) (Verdict, error) {
	return l.verdict("spec = ? AND key = ? AND target = ?", c.Spec, c.Key, target)
}

// Standings returns a criterion's verdict at each target.
func (l *Ledger) Standings(c event.Claim) ([]Verdict, error) {
	return l.verdicts("seq IN (SELECT max(seq) FROM verdicts WHERE spec = ? AND key = ? GROUP BY target)", c.Spec, c.Key)
}

// LastVerdict is Standing at whichever target was examined last.
func (l *Ledger) LastVerdict(c event.Claim) (Verdict, error) {
	return l.verdict("spec = ? AND key = ?", c.Spec, c.Key)
}

// Evidence returns the verdict at a place, with what it rests on.
func (l *Ledger) Evidence(seq int64) (v Verdict, items []evidence.Item, err error) {
	var data []byte
	if v, err = l.verdict("seq = ?", seq); err == nil {
		err = l.db.QueryRowContext(context.Background(), "SELECT evidence FROM verdicts WHERE seq = ?", seq).Scan(&data)
	}
	if err == nil {
		err = json.Unmarshal(data, &items)
	}
	return v, items, err
}

// Settle records that what follows from a verdict has been done.
func (l *Ledger) Settle(v Verdict) error {
	return l.exec("UPDATE verdicts SET settled = 1 WHERE seq = ?", v.Seq)
}

// Expire has a criterion examined again at a target.
func (l *Ledger) Expire(target string, c event.Claim) error {
	return l.exec("UPDATE verdicts SET stale = 1 WHERE spec = ? AND key = ? AND target = ? AND NOT stale", c.Spec, c.Key, target)
}

// cited selects the verdicts that stand, and those that an open escalation shows.
const cited = "(" + standing + " OR seq IN (SELECT verdict FROM escalations WHERE closed IS NULL))"

// CitedRuns returns the runs that such verdicts are from.
func (l *Ledger) CitedRuns() ([]string, error) {
	return l.texts("SELECT DISTINCT run FROM verdicts WHERE " + cited)
}

// DropVerdicts deletes a run's other verdicts.
func (l *Ledger) DropVerdicts(run string) error {
	return l.exec("DELETE FROM verdicts WHERE run = ? AND NOT "+cited, run)
}

// A Pin is a criterion that the verifier has seen, and so would miss.
type Pin struct {
	event.Claim
	InPlan bool `json:"in_plan"` // and not in a Markdown spec
}

// Pins returns them in the order in which they came. It is never nil.
func (l *Ledger) Pins() ([]Pin, error) {
	all := []Pin{}
	err := l.each(func(rows *sql.Rows) error {
		var p Pin
		err := rows.Scan(&p.Spec, &p.Key, &p.Criterion, &p.InPlan)
		all = append(all, p)
		return err
	}, "SELECT spec, key, criterion, in_plan FROM pins ORDER BY rowid")
	return all, err
}

// Pin adds one, unless it is there.
func (l *Ledger) Pin(p Pin) error {
	return l.exec("INSERT OR IGNORE INTO pins VALUES (?, ?, ?, ?)", p.Spec, p.Key, p.Criterion, p.InPlan)
}

// Unpin removes one.
func (l *Ledger) Unpin(p Pin) error {
	return l.exec("DELETE FROM pins WHERE spec = ? AND key = ?", p.Spec, p.Key)
}
