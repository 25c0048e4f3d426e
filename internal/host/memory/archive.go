package memory

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

const archiveFormat = 1

// An Archive is the whole content of a memory, as `ralph-box memory export` writes it.
type Archive struct {
	Format       int           `json:"ralph_box_memory"`
	Observations []Observation `json:"observations"`
	Sessions     []Session     `json:"sessions"`
	Prompts      []Prompt      `json:"prompts"`
	Checkpoints  []Checkpoint  `json:"checkpoints"`
	Iterations   []Iteration   `json:"iterations"`
}

// Counts are the sizes of the tables.
type Counts struct {
	Observations int `json:"observations"`
	Sessions     int `json:"sessions"`
	Prompts      int `json:"prompts"`
	Checkpoints  int `json:"checkpoints"`
	Iterations   int `json:"iterations"`
}

// Counts says how much the archive holds.
func (a Archive) Counts() Counts {
	return Counts{
		Observations: len(a.Observations),
		Sessions:     len(a.Sessions),
		Prompts:      len(a.Prompts),
		Checkpoints:  len(a.Checkpoints),
		Iterations:   len(a.Iterations),
	}
}

// Export returns the memory as it is at one moment.
func (d *DB) Export() (Archive, error) {
	a := Archive{Format: archiveFormat}
	tx, err := d.db.BeginTx(context.Background(), &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return a, err
	}
	err = a.readFrom(tx)
	rollbackErr := tx.Rollback()
	return a, cmp.Or(err, rollbackErr)
}

func (a *Archive) readFrom(tx *sql.Tx) (err error) {
	if a.Observations, err = read[Observation](tx, "SELECT json FROM observations ORDER BY id"); err != nil {
		return err
	}
	if a.Sessions, err = read[Session](tx, "SELECT json FROM sessions ORDER BY rowid"); err != nil {
		return err
	}
	if a.Prompts, err = read[Prompt](tx, "SELECT json FROM prompts ORDER BY rowid"); err != nil {
		return err
	}
	if a.Checkpoints, err = read[Checkpoint](tx, "SELECT json FROM checkpoints ORDER BY rowid"); err != nil {
		return err
	}
	a.Iterations, err = read[Iteration](tx, "SELECT json FROM iterations ORDER BY rowid")
	return err
}

// ParseArchive reads an export. It refuses a field that it does not know, which an import would lose.
func ParseArchive(data []byte) (a Archive, err error) {
	err = json.Unmarshal(data, &a)
	switch {
	case a.Format > archiveFormat: // This comes first, since a newer format may be why it does not decode.
		const cause = "a newer ralph-box made this export (format %d; this one knows %d)"
		return a, problem.Usage(cause, a.Format, archiveFormat).WithFix("upgrade ralph-box")
	case err != nil:
		return a, notAnExport(err.Error())
	case a.Format < 1:
		return a, notAnExport(`it has no "ralph_box_memory"`)
	}
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	if err := strict.Decode(new(Archive)); err != nil {
		return a, notAnExport(err.Error())
	}
	return a, nil
}

func notAnExport(why string) error {
	return problem.Usage("this is no export of a memory: %s", cleanLine(why, maxTitle)).
		WithFix("give a file that `ralph-box memory export` wrote")
}

// Import adds what the memory lacks, all or nothing, and counts it.
func (d *DB) Import(a Archive) (added Counts, err error) {
	err = d.write(func(tx *sql.Tx) error {
		for i, o := range a.Observations {
			isNew, err := importObservation(tx, o)
			if err != nil {
				return fmt.Errorf("observation %d of the export: %w", i+1, err)
			}
			if isNew {
				added.Observations++
			}
		}
		if err := importRecords(tx, a.Sessions, &added.Sessions); err != nil {
			return err
		}
		if err := importRecords(tx, a.Prompts, &added.Prompts); err != nil {
			return err
		}
		if err := importRecords(tx, a.Checkpoints, &added.Checkpoints); err != nil {
			return err
		}
		return importRecords(tx, a.Iterations, &added.Iterations)
	})
	return added, err
}

// errNoTime refuses a record without a time. Every import would give it a new one, and so add it again.
var errNoTime = problem.Usage("it has no time").
	WithFix("give it one, such as %q", time.Unix(0, 0).UTC().Format(time.RFC3339))

// importObservation adds an observation, or brings the stored copy of it up to date.
func importObservation(tx *sql.Tx, o Observation) (isNew bool, err error) {
	if o.Time.IsZero() {
		return false, errNoTime
	}
	if err := o.normalize(); err != nil {
		return false, err
	}
	stored, err := findSame(tx, o)
	if err != nil {
		return false, err
	}
	if stored == nil {
		if o.ID > idMask/2 { // Keeping this id would leave too few for later observations.
			o.ID = 0
		}
		_, err := insert(tx, o)
		return true, err
	}
	if !o.Time.After(stored.Time) {
		return false, nil
	}
	o.ID = stored.ID
	o.Repeats = max(o.Repeats, stored.Repeats)
	return false, update(tx, o)
}

// A recordPointer is a pointer to one of the types of record.
type recordPointer[T any] interface {
	*T
	record
}

// importRecords stores records of one type, and counts the new ones in added.
func importRecords[T any, P recordPointer[T]](tx *sql.Tx, all []T, added *int) error {
	for i, value := range all {
		r := P(&value)
		isNew, err := importRecord(tx, r)
		if err != nil {
			return fmt.Errorf("entry %d of the export's %s: %w", i+1, r.row().table, err)
		}
		if isNew {
			*added++
		}
	}
	return nil
}

func importRecord(tx *sql.Tx, r record) (isNew bool, err error) {
	if r.row().time.IsZero() {
		return false, errNoTime
	}
	if err := r.normalize(); err != nil {
		return false, err
	}
	at := r.row()
	if err := tx.QueryRow("SELECT count(*) = 0 FROM "+at.table+" WHERE key = ?", at.key).Scan(&isNew); err != nil {
		return false, err
	}
	return isNew, upsert(tx, r)
}
