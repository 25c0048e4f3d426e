package state

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

// markerName is a file in the git directory that says where the project's state is.
const markerName = "ralph-box-state"

// A marker lets a project that has been moved find its state folder again.
type marker struct {
	Project string `json:"project"`
	ID      string `json:"id"` // The id keeps another repository from claiming that folder.
}

// Find returns the state folder of a project that is a repository. If the project has been moved since its last run,
// Find moves its state folder to match.
func Find(root folder.Dir, project, gitDir string) Project {
	now := ForProject(root, project)
	if exists(string(now.Dir)) {
		return now
	}
	var m marker
	file, _ := folder.Dir(gitDir).Read(markerName)
	if json.Unmarshal(file.Data, &m) != nil || exists(m.Project) {
		return now
	}
	before := ForProject(root, m.Project)
	id, err := before.Read(idFile)
	if err == nil && string(id.Data) == m.ID && !before.hasLiveRun() {
		_ = os.Rename(string(before.Dir), string(now.Dir)) // If this fails, the project starts afresh.
	}
	return now
}

// WriteMarker writes the marker in the git directory, by which the state folder is found after the project has moved.
func (p Project) WriteMarker(gitDir string) error {
	id, err := p.ID()
	if err != nil {
		return err
	}
	data, err := json.Marshal(marker{Project: p.project, ID: id})
	if err != nil {
		return err
	}
	return folder.Dir(gitDir).Restore(folder.File{Name: markerName, Data: data})
}

func (p Project) hasLiveRun() bool {
	_, running := p.LockHolder()
	return running
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist)
}
