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
		known.Run, known.Feature = cmp.Or(s.Run, known.Run), cmp.Or(s.Feature, known.Feature)
		known.Agent, known.Model = cmp.Or(s.Agent, known.Agent), cmp.Or(s.Model, known.Model)
	})
}

// EndSession may be called again: an empty summary keeps the earlier one, and
// the peak only rises. An unknown id makes the session.
func (d *DB) EndSession(id, summary string, peakPercent int) error {
	return d.changeSession(id, func(s *Session) {
		s.Ended, s.Summary, s.PeakPercent = time.Now(), cmp.Or(block(summary, maxText), s.Summary), max(peakPercent, s.PeakPercent)
	})
}

func (d *DB) changeSession(id string, change func(*Session)) error {
	names(&id)
	return d.write(func(tx *sql.Tx) error {
		known, err := read[Session](tx, "SELECT json FROM sessions WHERE json ->> 'id' = ? ORDER BY time DESC LIMIT 1", id)
		if err != nil {
			return err
		}
		s := append(known, Session{ID: id, Began: time.Now()})[0]
		change(&s)
		return add(tx, &s)
	})
}

// AddPrompt records what a session was asked.
func (d *DB) AddPrompt(session, text string) error {
	return d.write(func(tx *sql.Tx) error { return add(tx, &Prompt{Session: session, Text: text}) })
}

// AddCheckpoint records a checkpoint, with an observation of it and of its handoff.
func (d *DB) AddCheckpoint(c Checkpoint) error { return d.addObserved(&c, c.observations) }

// AddIteration records an iteration, with an observation of it and of its notes.
func (d *DB) AddIteration(i Iteration) error { return d.addObserved(&i, i.observations) }

// addObserved asks for the observations once the record is tidy.
func (d *DB) addObserved(r record, observations func() []Observation) error {
	return d.write(func(tx *sql.Tx) error {
		if err := add(tx, r); err != nil {
			return err
		}
		for _, o := range observations() {
			if _, err := observe(tx, o); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *Checkpoint) observations() []Observation {
	at := fmt.Sprintf("(L%d at %d%%)", c.Level, c.Percent)
	saved := Observation{Time: c.Time, Type: CheckpointType, Title: "Checkpoint " + at, Files: c.Files, Feature: c.Feature, Session: c.Session, Source: c.Source}
	handoff := saved
	handoff.Type, handoff.Title, handoff.Text = Handoff, "Handoff "+at, c.Handoff
	if c.Ref != "" {
		saved.Text = "The work is saved as " + c.Ref
	}
	if c.Handoff == "" {
		return []Observation{saved}
	}
	return []Observation{saved, handoff}
}

// observations keeps the notes apart from the verdict, as they are another's word.
func (i *Iteration) observations() []Observation {
	verdict := Observation{Time: i.Time, Type: RalphIteration, Files: i.Files, Feature: i.Feature, Source: i.Source}
	notes := verdict
	notes.Type, notes.Text = Discovery, i.Notes
	if i.Source == Loop {
		notes.Source = Agent
	}
	outcome, details := "accepted", i.Failures
	if !i.Accepted {
		outcome, details = "rolled back", i.Cause+"\n"+i.Failures
		verdict.Concepts, notes.Concepts = []string{rollback}, []string{rollback}
		if i.Cause != "" {
			outcome += " (" + line(i.Cause, maxName) + ")"
		}
	} else if i.Commit != "" {
		details = "Commit " + i.Commit + "\n" + details
	}
	verdict.Title = line(strings.TrimSuffix(fmt.Sprintf("Iteration %d %s: %s", i.Number, outcome, i.Description), ": "), maxTitle)
	if verdict.Text = details; i.Notes == "" {
		return []Observation{verdict}
	}
	return []Observation{verdict, notes}
}

// Iterations returns the latest, the last first, without those that only an agent claims.
func (d *DB) Iterations(limit int) ([]Iteration, error) {
	return read[Iteration](d.db, "SELECT json FROM iterations WHERE json ->> 'source' != ? ORDER BY time DESC, rowid DESC LIMIT ?", Agent, max(limit, 0))
}
