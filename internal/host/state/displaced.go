package state

import (
	"crypto/sha256"
	"fmt"
	"path"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

// BackUp stores a copy of a version of a file that is about to be overwritten. by names the run or the
// command that overwrites it. It returns the path of the backup, and whether that version had no backup yet.
func (p Project) BackUp(by string, file folder.File) (kept string, isNew bool, err error) {
	file.Name = fmt.Sprintf("displaced/%s/%.4x-%s", by, sha256.Sum256(file.Data), path.Base(file.Name))
	for _, member := range file.Members() {
		if _, err := p.Read(member.Name); err == nil {
			continue
		}
		isNew = true
		if err := p.Write(member); err != nil {
			return p.Path(file.Name), isNew, err
		}
	}
	return p.Path(file.Name), isNew, nil
}
