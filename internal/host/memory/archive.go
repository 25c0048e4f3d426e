package memory

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

const archiveFormat = 1

// An Archive is all of a memory.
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
	return Counts{len(a.Observations), len(a.Sessions), len(a.Prompts), len(a.Checkpoints), len(a.Iterations)}
}

// Export returns the memory as it is at one moment.
func (d *DB) Export() (Archive, error) {
	a := Archive{Format: archiveFormat}
	tx, err := d.db.BeginTx(context.Background(), &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return a, err
	}
	var errs [6]error
	a.Observations, errs[0] = read[Observation](tx, "SELECT json FROM observations ORDER BY id")
	a.Sessions, errs[1] = read[Session](tx, "SELECT json FROM sessions ORDER BY rowid")
	a.Prompts, errs[2] = read[Prompt](tx, "SELECT json FROM prompts ORDER BY rowid")
	a.Checkpoints, errs[3] = read[Checkpoint](tx, "SELECT json FROM checkpoints ORDER BY rowid")
	a.Iterations, errs[4] = read[Iteration](tx, "SELECT json FROM iterations ORDER BY rowid")
	errs[5] = tx.Rollback()
	return a, cmp.Or(errs[:]...)
}

// ParseArchive refuses a field that it does not know, which an import would lose.
func ParseArchive(data []byte) (a Archive, err error) {
	if err = json.Unmarshal(data, &a); a.Format > archiveFormat {
		return a, problem.Usage("a newer ralph-box made this export (format %d; this one knows %d)", a.Format, archiveFormat).WithFix("upgrade ralph-box")
	}
	if err == nil && a.Format < 1 {
		err = errors.New(`it has no "ralph_box_memory"`)
	}
	if err == nil {
		strict := json.NewDecoder(bytes.NewReader(data))
		strict.DisallowUnknownFields()
		err = strict.Decode(new(Archive))
	}
	if err != nil {
		return a, problem.Usage("this is no export of a memory: %s", line(err.Error(), maxTitle)).WithFix("give a file that `ralph-box memory export` wrote")
	}
	return a, nil
}

// Import adds what the memory lacks, all or nothing, and counts it.
func (d *DB) Import(a Archive) (added Counts, err error) {
	err = d.write(func(tx *sql.Tx) error {
		for i, o := range a.Observations {
			isNew, err := merge(tx, o)
			if err != nil {
				return fmt.Errorf("observation %d of the export: %w", i+1, err)
			}
			if isNew {
				added.Observations++
			}
		}
		return cmp.Or(mergeAll(tx, a.Sessions, &added.Sessions), mergeAll(tx, a.Prompts, &added.Prompts),
			mergeAll(tx, a.Checkpoints, &added.Checkpoints), mergeAll(tx, a.Iterations, &added.Iterations))
	})
	return added, err
}

// errTimeless refuses a record that would be stamped anew, and so added, by every import.
var errTimeless = problem.Usage("it has no time").WithFix("give it one, such as %q", time.Unix(0, 0).UTC().Format(time.RFC3339))

func merge(tx *sql.Tx, o Observation) (isNew bool, err error) {
	if o.Time.IsZero() {
		return false, errTimeless
	}
	if err := o.tidy(); err != nil {
		return false, err
	}
	twins, err := twinsOf(tx, o)
	switch {
	case err != nil:
	case len(twins) == 0:
		if o.ID > idMask/2 { // which would leave too few for those to come
			o.ID = 0
		}
		_, err = insert(tx, o)
	case o.Time.After(twins[0].Time):
		o.ID, o.Repeats = twins[0].ID, max(o.Repeats, twins[0].Repeats)
		err = refresh(tx, o)
	}
	return len(twins) == 0, err
}

func mergeAll[T any, R interface {
	*T
	record
}](tx *sql.Tx, all []T, added *int) error {
	for i, value := range all {
		r := R(&value)
		var err error = errTimeless
		if !r.row().time.IsZero() {
			err = r.tidy()
		}
		at, isNew := r.row(), 0
		if err == nil {
			err = tx.QueryRow("SELECT count(*) = 0 FROM "+at.table+" WHERE key = ?", at.key).Scan(&isNew)
		}
		if err == nil {
			err = put(tx, r)
		}
		if err != nil {
			return fmt.Errorf("entry %d of the export's %s: %w", i+1, at.table, err)
		}
		*added += isNew
	}
	return nil
}
