package memory

import (
	"cmp"
	"database/sql"
	"time"
)

// A Session is one agent's time with one context.
type Session struct {
	ID          string    `json:"id"`
	Run         string    `json:"run,omitempty"`
	Feature     string    `json:"feature,omitempty"`
	Agent       string    `json:"agent,omitempty"`
	Model       string    `json:"model,omitempty"`
	Began       time.Time `json:"began"`
	Ended       time.Time `json:"ended,omitzero"`
	Summary     string    `json:"summary,omitempty"`
	PeakPercent int       `json:"peak_percent,omitempty"`
}

// A Prompt is what a session was asked.
type Prompt struct {
	Time    time.Time `json:"time"`
	Session string    `json:"session,omitempty"`
	Text    string    `json:"text"`
}

// A Checkpoint is a feature's passing to a fresh agent.
type Checkpoint struct {
	Time    time.Time `json:"time"`
	Session string    `json:"session,omitempty"`
	Feature string    `json:"feature,omitempty"`
	Level   int       `json:"level"`
	Percent int       `json:"percent"`
	Ref     string    `json:"ref,omitempty"`
	Handoff string    `json:"handoff,omitempty"` // the document's text
	Files   []string  `json:"files,omitempty"`
	Source  Source    `json:"source"`
}

// An Iteration is one attempt at a feature.
type Iteration struct {
	Time        time.Time `json:"time"`
	Run         string    `json:"run,omitempty"`
	Number      int       `json:"number"`
	Feature     string    `json:"feature,omitempty"`
	Description string    `json:"description,omitempty"`
	Accepted    bool      `json:"accepted"`
	Commit      string    `json:"commit,omitempty"`
	Cause       string    `json:"cause,omitempty"`
	Failures    string    `json:"failures,omitempty"`
	Notes       string    `json:"notes,omitempty"` // the agent's, for those who follow
	Files       []string  `json:"files,omitempty"`
	Source      Source    `json:"source"`
}

// A record is anything but an observation.
type record interface {
	tidy() error
	row() row
}

// A row says where a record goes. Of two with the same key, the later stays.
type row struct {
	table string
	kept  int
	key   []byte
	time  time.Time
}

func (s *Session) tidy() error {
	names(&s.ID, &s.Run, &s.Feature, &s.Agent, &s.Model)
	s.Summary = block(s.Summary, maxText)
	if s.Ended.IsZero() {
		return stamp(&s.Began)
	}
	return cmp.Or(stamp(&s.Began), stamp(&s.Ended))
}

func (p *Prompt) tidy() error {
	names(&p.Session)
	p.Text = block(p.Text, maxPrompt)
	return stamp(&p.Time)
}

func (c *Checkpoint) tidy() error {
	names(&c.Session, &c.Feature)
	c.Ref, c.Handoff, c.Files = line(c.Ref, maxPath), block(c.Handoff, maxText), list(c.Files, maxPath)
	return cmp.Or(stamp(&c.Time), sign(&c.Source))
}

func (i *Iteration) tidy() error {
	names(&i.Run, &i.Feature, &i.Commit)
	i.Description, i.Cause, i.Files = line(i.Description, maxPath), line(i.Cause, maxPath), list(i.Files, maxPath)
	i.Failures, i.Notes = block(i.Failures, maxText), block(i.Notes, maxText)
	return cmp.Or(stamp(&i.Time), sign(&i.Source))
}

func (s *Session) row() row {
	return row{"sessions", keptRecords, digest(Session{ID: s.ID, Began: s.Began}), cmp.Or(s.Ended, s.Began)}
}
func (p *Prompt) row() row     { return row{"prompts", keptPrompts, digest(p), p.Time} }
func (c *Checkpoint) row() row { return row{"checkpoints", keptRecords, digest(c), c.Time} }
func (i *Iteration) row() row  { return row{"iterations", keptRecords, digest(i), i.Time} }

// put stores a tidy record.
func put(tx *sql.Tx, r record) error {
	at := r.row()
	_, err := tx.Exec("INSERT INTO "+at.table+` (key, time, json) VALUES (?, ?, ?)
		ON CONFLICT (key) DO UPDATE SET time = excluded.time, json = excluded.json WHERE excluded.time >= time`,
		at.key, at.time.UnixNano(), encode(r))
	return err
}

// add stores a record, and drops those of its kind that are then too old.
func add(tx *sql.Tx, r record) error {
	err := r.tidy()
	if err == nil {
		err = put(tx, r)
	}
	if at := r.row(); err == nil {
		_, err = tx.Exec("DELETE FROM "+at.table+" WHERE rowid IN (SELECT rowid FROM "+at.table+" ORDER BY time DESC LIMIT -1 OFFSET ?)", at.kept)
	}
	return err
}
