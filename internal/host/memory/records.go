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

// A Checkpoint records that a feature was handed to a fresh agent, because the context had filled up.
type Checkpoint struct {
	Time    time.Time `json:"time"`
	Session string    `json:"session,omitempty"`
	Feature string    `json:"feature,omitempty"`
	Level   int       `json:"level"`
	Percent int       `json:"percent"`
	Ref     string    `json:"ref,omitempty"`
	Handoff string    `json:"handoff,omitempty"` // the text of the handoff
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
	Notes       string    `json:"notes,omitempty"` // the agent's notes for later iterations
	Files       []string  `json:"files,omitempty"`
	Source      Source    `json:"source"`
}

// A record is anything that the memory stores but an observation.
type record interface {
	// normalize cleans the record, cuts it to size and fills in its defaults. It refuses one that is not valid.
	normalize() error
	row() row
}

// A row says where a record is stored. Of two with the same key, the later stays.
type row struct {
	table string
	kept  int // how many of the latest rows the table keeps
	key   []byte
	time  time.Time
}

func (s *Session) normalize() error {
	cleanNames(&s.ID, &s.Run, &s.Feature, &s.Agent, &s.Model)
	s.Summary = cleanText(s.Summary, maxText)
	if err := normalizeTime(&s.Began); err != nil {
		return err
	}
	if s.Ended.IsZero() {
		return nil
	}
	return normalizeTime(&s.Ended)
}

func (p *Prompt) normalize() error {
	cleanNames(&p.Session)
	p.Text = cleanText(p.Text, maxPrompt)
	return normalizeTime(&p.Time)
}

func (c *Checkpoint) normalize() error {
	cleanNames(&c.Session, &c.Feature)
	c.Ref = cleanLine(c.Ref, maxPath)
	c.Handoff = cleanText(c.Handoff, maxText)
	c.Files = cleanList(c.Files, maxPath)
	return normalizeOrigin(&c.Time, &c.Source)
}

func (i *Iteration) normalize() error {
	cleanNames(&i.Run, &i.Feature, &i.Commit)
	i.Description = cleanLine(i.Description, maxPath)
	i.Cause = cleanLine(i.Cause, maxPath)
	i.Files = cleanList(i.Files, maxPath)
	i.Failures = cleanText(i.Failures, maxText)
	i.Notes = cleanText(i.Notes, maxText)
	return normalizeOrigin(&i.Time, &i.Source)
}

func (s *Session) row() row {
	key := digest(Session{ID: s.ID, Began: s.Began}) // The other fields change while the session lasts.
	return row{table: "sessions", kept: keptRecords, key: key, time: cmp.Or(s.Ended, s.Began)}
}

func (p *Prompt) row() row {
	return row{table: "prompts", kept: keptPrompts, key: digest(p), time: p.Time}
}

func (c *Checkpoint) row() row {
	return row{table: "checkpoints", kept: keptRecords, key: digest(c), time: c.Time}
}

func (i *Iteration) row() row {
	return row{table: "iterations", kept: keptRecords, key: digest(i), time: i.Time}
}

// upsert stores a normalized record, unless a later one has its key.
func upsert(tx *sql.Tx, r record) error {
	at := r.row()
	_, err := tx.Exec("INSERT INTO "+at.table+` (key, time, json) VALUES (?, ?, ?)
		ON CONFLICT (key) DO UPDATE SET time = excluded.time, json = excluded.json WHERE excluded.time >= time`,
		at.key, at.time.UnixNano(), encode(r))
	return err
}

// addRecord stores a record, and drops those of its kind that are then too old.
func addRecord(tx *sql.Tx, r record) error {
	if err := r.normalize(); err != nil {
		return err
	}
	if err := upsert(tx, r); err != nil {
		return err
	}
	at := r.row()
	_, err := tx.Exec("DELETE FROM "+at.table+" WHERE rowid IN (SELECT rowid FROM "+at.table+
		" ORDER BY time DESC LIMIT -1 OFFSET ?)", at.kept)
	return err
}
