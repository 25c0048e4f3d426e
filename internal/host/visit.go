package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/guard"
)

// visitFile is in the state folder for as long as `gates` has the project.
const visitFile = "visit.json"

// A visit is what the guard needs after a crash of `gates`, which takes no lease.
type visit struct {
	Guarded *guard.State
	Tip     string
	Sealed  bool
}

// beginVisit first ends one that crashed, or what that left would count as the user's.
func (r *run) beginVisit() error {
	if err := r.endVisit(); err != nil {
		return err
	}
	if _, crashed, _ := r.ledger.Lease(); crashed {
		r.reportDeleted() // or the new backup would drop them
	}
	if err := cmp.Or(r.backUpIgnored(), r.recordGuarded()); err != nil {
		return err
	}
	data, err := json.Marshal(visit{Guarded: r.guarded, Tip: r.head.Commit, Sealed: r.files.Sealed})
	if err != nil {
		return err
	}
	return r.State.WriteSecret(folder.File{Name: visitFile, Data: data})
}

func (r *run) endVisit() error {
	data, err := os.ReadFile(r.State.Path(visitFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var v visit
	if err == nil {
		err = json.Unmarshal(data, &v)
	}
	if err == nil && v.Sealed { // its box must be gone before its files are read
		err = r.connect()
	}
	if err == nil {
		err = r.undoGuarded(v.Guarded, v.Tip)
	}
	if err != nil {
		return err
	}
	r.reportDeleted()
	return r.State.Delete(visitFile)
}
