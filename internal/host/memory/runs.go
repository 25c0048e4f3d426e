package memory

import (
	"cmp"
	"database/sql"
	"fmt"
	"strings"
	"time"
)

// BeginSession records a session, or fills in one that is known.
func (d *DB) BeginSession(s Session) error {
	return d.changeSession(s.ID, func(known *Session) {
		known.Run = cmp.Or(s.Run, known.Run)
		known.Feature = cmp.Or(s.Feature, known.Feature)
		known.Agent = cmp.Or(s.Agent, known.Agent)
		known.Model = cmp.Or(s.Model, known.Model)
	})
}

// EndSession records the end of a session, and creates the session if its id is unknown. It may be called again: an
// empty summary keeps the earlier one, and the peak only rises.
func (d *DB) EndSession(id, summary string, peakPercent int) error {
	return d.changeSession(id, func(s *Session) {
		s.Ended = time.Now()
		s.Summary = cmp.Or(cleanText(summary, maxText), s.Summary)
		s.PeakPercent = max(peakPercent, s.PeakPercent)
	})
}

// changeSession changes the latest session with an id, or a new one if there is none.
func (d *DB) changeSession(id string, change func(*Session)) error {
	cleanNames(&id)
	return d.write(func(tx *sql.Tx) error {
		const query = "SELECT json FROM sessions WHERE json ->> 'id' = ? ORDER BY time DESC LIMIT 1"
		known, err := read[Session](tx, query, id)
		if err != nil {
			return err
		}
		s := Session{ID: id, Began: time.Now()}
		if len(known) > 0 {
			s = known[0]
		}
		change(&s)
		return addRecord(tx, &s)
	})
}

// AddPrompt records what a session was asked.
func (d *DB) AddPrompt(session, text string) error {
	prompt := &Prompt{Session: session, Text: text}
	return d.write(func(tx *sql.Tx) error { return addRecord(tx, prompt) })
}

// AddCheckpoint records a checkpoint, with an observation of it and of its handoff.
func (d *DB) AddCheckpoint(c Checkpoint) error { return d.addObserved(&c) }

// AddIteration records an iteration, with an observation of it and of its notes.
func (d *DB) AddIteration(i Iteration) error { return d.addObserved(&i) }

// An observedRecord is a record that is also stored as observations, so that a search finds it.
type observedRecord interface {
	record
	observations() []Observation
}

func (d *DB) addObserved(r observedRecord) error {
	return d.write(func(tx *sql.Tx) error {
		// This comes first, since it normalizes the record that the observations are made from.
		if err := addRecord(tx, r); err != nil {
			return err
		}
		for _, o := range r.observations() {
			if _, err := observe(tx, o); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *Checkpoint) observations() []Observation {
	at := fmt.Sprintf("(L%d at %d%%)", c.Level, c.Percent)
	saved := Observation{
		Time:    c.Time,
		Type:    CheckpointType,
		Title:   "Checkpoint " + at,
		Files:   c.Files,
		Feature: c.Feature,
		Session: c.Session,
		Source:  c.Source,
	}
	handoff := saved
	handoff.Type = Handoff
	handoff.Title = "Handoff " + at
	handoff.Text = c.Handoff
	if c.Ref != "" {
		saved.Text = "The work is saved as " + c.Ref
	}
	if c.Handoff == "" {
		return []Observation{saved}
	}
	return []Observation{saved, handoff}
}

// observations returns the verdict and the notes separately, since the notes come from the agent.
func (i *Iteration) observations() []Observation {
	verdict := Observation{Time: i.Time, Type: RalphIteration, Files: i.Files, Feature: i.Feature, Source: i.Source}
	notes := verdict
	notes.Type = Discovery
	notes.Text = i.Notes
	if i.Source == Loop {
		notes.Source = Agent
	}
	outcome := "accepted"
	verdict.Text = i.Failures
	if !i.Accepted {
		outcome = "rolled back"
		if i.Cause != "" {
			outcome += " (" + cleanLine(i.Cause, maxName) + ")"
		}
		verdict.Text = i.Cause + "\n" + i.Failures
		verdict.Concepts = []string{rollbackConcept}
		notes.Concepts = []string{rollbackConcept}
	} else if i.Commit != "" {
		verdict.Text = "Commit " + i.Commit + "\n" + i.Failures
	}
	title := fmt.Sprintf("Iteration %d %s: %s", i.Number, outcome, i.Description)
	verdict.Title = cleanLine(strings.TrimSuffix(title, ": "), maxTitle)
	if i.Notes == "" {
		return []Observation{verdict}
	}
	return []Observation{verdict, notes}
}

// Iterations returns the latest iterations, the newest first, without those that only an agent claims.
func (d *DB) Iterations(limit int) ([]Iteration, error) {
	const query = "SELECT json FROM iterations WHERE json ->> 'source' != ? ORDER BY time DESC, rowid DESC LIMIT ?"
	return read[Iteration](d.db, query, Agent, max(limit, 0))
}
