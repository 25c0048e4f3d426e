package state

import (
	"crypto/sha256"
	"fmt"
	"path"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

// KeepDisplaced stores a version of a file that a run or a command is about to
// overwrite. It returns where, and whether that version is new.
func (p Project) KeepDisplaced(by string, file folder.File) (kept string, isNew bool, err error) {
	file.Name = fmt.Sprintf("displaced/%s/%.4x-%s", by, sha256.Sum256(file.Data), path.Base(file.Name))
	if _, err := p.Read(file.Name); err == nil {
		return p.Path(file.Name), false, nil
	}
	return p.Path(file.Name), true, p.Write(file)
}

// PlanLock returns the file that is locked while the plan is written.
func (p Project) PlanLock() string { return p.Path("plan.lock") }
