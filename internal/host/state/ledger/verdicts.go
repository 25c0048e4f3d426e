package ledger

import (
	"database/sql"
	"encoding/json"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// currentVerdicts selects the latest verdict on each criterion at each target.
const currentVerdicts = "seq IN (SELECT max(seq) FROM verdicts GROUP BY spec, key, target)"

// A Verdict is what the verifier found of one criterion at one target. Its evidence is large, and is read separately.
type Verdict struct {
	event.VerifyVerdict
	Time    time.Time `json:"time"`
	Run     string    `json:"run"` // That run's folder has the screenshots.
	Target  string    `json:"target,omitempty"`
	Version string    `json:"version,omitempty"`
	// Basis is a digest of what the verdict depends on besides the version, such as how the product is started.
	Basis string `json:"basis,omitempty"`
	// WasConfirmed is true from a criterion's first confirmation at this target on.
	WasConfirmed bool `json:"was_confirmed,omitempty"`
	// Accepted is a person's reason for accepting the criterion, which holds until the criterion fails.
	Accepted string `json:"accepted,omitempty"`

	Seq     int64 `json:"-"` // its sequence number in the ledger
	Settled bool  `json:"-"` // What follows from it, such as a corrective, has been done.
	Stale   bool  `json:"-"` // It is to be examined again, even at the same version.
}

// AddVerdict records a verdict with its evidence, and returns it with its sequence number.
func (l *Ledger) AddVerdict(v Verdict, items []evidence.Item) (Verdict, error) {
	verdictJSON, err := json.Marshal(v)
	if err != nil {
		return v, err
	}
	evidenceJSON, err := json.Marshal(items)
	if err != nil {
		return v, err
	}
	v.Settled = false
	v.Stale = false
	const insert = "INSERT INTO verdicts (run, target, spec, key, json, evidence) " +
		"VALUES (?, ?, ?, ?, ?, ?) RETURNING seq"
	l.mu.Lock()
	defer l.mu.Unlock()
	v.Seq, err = queryOne[int64](l, insert, v.Run, v.Target, v.Spec, v.Key, string(verdictJSON), string(evidenceJSON))
	return v, err
}

func (l *Ledger) verdicts(condition string, args ...any) ([]Verdict, error) {
	scan := func(rows *sql.Rows, v *Verdict) error {
		var data []byte
		if err := rows.Scan(&v.Seq, &v.Settled, &v.Stale, &data); err != nil {
			return err
		}
		return json.Unmarshal(data, v)
	}
	return queryAll(l, scan, "SELECT seq, settled, stale, json FROM verdicts WHERE "+condition, args...)
}

// latestVerdict returns the latest verdict that meets a condition, or the zero Verdict.
func (l *Ledger) latestVerdict(condition string, args ...any) (Verdict, error) {
	found, err := l.verdicts(condition+" ORDER BY seq DESC LIMIT 1", args...)
	if len(found) == 0 {
		return Verdict{}, err
	}
	return found[0], err
}

// CurrentVerdict returns the latest verdict on a criterion at a target, or the zero Verdict.
func (l *Ledger) CurrentVerdict(target string, c event.CriterionRef) (Verdict, error) {
	return l.latestVerdict("spec = ? AND key = ? AND target = ?", c.Spec, c.Key, target)
}

// CurrentVerdicts returns the latest verdict on a criterion at each target.
func (l *Ledger) CurrentVerdicts(c event.CriterionRef) ([]Verdict, error) {
	const condition = "seq IN (SELECT max(seq) FROM verdicts WHERE spec = ? AND key = ? GROUP BY target)"
	return l.verdicts(condition, c.Spec, c.Key)
}

// LastVerdict returns the latest verdict on a criterion at any target, or the zero Verdict.
func (l *Ledger) LastVerdict(c event.CriterionRef) (Verdict, error) {
	return l.latestVerdict("spec = ? AND key = ?", c.Spec, c.Key)
}

// Evidence returns the verdict with a sequence number, and its evidence.
func (l *Ledger) Evidence(seq int64) (v Verdict, items []evidence.Item, err error) {
	v, err = l.latestVerdict("seq = ?", seq)
	if err != nil {
		return v, nil, err
	}
	data, err := queryOne[[]byte](l, "SELECT evidence FROM verdicts WHERE seq = ?", seq)
	if err != nil {
		return v, nil, err
	}
	err = json.Unmarshal(data, &items)
	return v, items, err
}

// SetSettled records that what follows from a verdict has been done.
func (l *Ledger) SetSettled(v Verdict) error {
	return l.exec("UPDATE verdicts SET settled = 1 WHERE seq = ?", v.Seq)
}

// SetStale marks the verdicts on a criterion at a target as stale, so that it is examined again.
func (l *Ledger) SetStale(target string, c event.CriterionRef) error {
	const update = "UPDATE verdicts SET stale = 1 WHERE spec = ? AND key = ? AND target = ? AND NOT stale"
	return l.exec(update, c.Spec, c.Key, target)
}

// citedVerdicts selects the verdicts that are still shown: the current ones, and those of open escalations.
const citedVerdicts = "(" + currentVerdicts + " OR seq IN (SELECT verdict FROM escalations WHERE closed IS NULL))"

// CitedRuns returns the runs that have a current verdict, or one that an open escalation shows.
func (l *Ledger) CitedRuns() ([]string, error) {
	return l.texts("SELECT DISTINCT run FROM verdicts WHERE " + citedVerdicts)
}

// DropVerdicts deletes the verdicts of a run that are neither current nor shown by an open escalation.
func (l *Ledger) DropVerdicts(run string) error {
	return l.exec("DELETE FROM verdicts WHERE run = ? AND NOT "+citedVerdicts, run)
}

// A Pin records a criterion that the verifier has seen, so that it notices if the criterion is removed.
type Pin struct {
	event.CriterionRef
	InPlan bool `json:"in_plan"` // The criterion is in the plan, and not in a Markdown spec.
}

// Pins returns all pins, the oldest first. The list is never nil.
func (l *Ledger) Pins() ([]Pin, error) {
	scan := func(rows *sql.Rows, p *Pin) error { return rows.Scan(&p.Spec, &p.Key, &p.Criterion, &p.InPlan) }
	all, err := queryAll(l, scan, "SELECT spec, key, criterion, in_plan FROM pins ORDER BY rowid")
	if all == nil {
		all = []Pin{}
	}
	return all, err
}

// Pin adds a pin, unless the criterion has one.
func (l *Ledger) Pin(p Pin) error {
	return l.exec("INSERT OR IGNORE INTO pins VALUES (?, ?, ?, ?)", p.Spec, p.Key, p.Criterion, p.InPlan)
}

// Unpin removes a pin.
func (l *Ledger) Unpin(p Pin) error {
	return l.exec("DELETE FROM pins WHERE spec = ? AND key = ?", p.Spec, p.Key)
}
