package state

import (
	"encoding/json"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

const holderFile = "holder.json"

// A LockHolder is the command that last locked a project.
type LockHolder struct {
	Project string    `json:"project"`
	PID     int       `json:"pid"` // It is used only in messages.
	Since   time.Time `json:"since"`
	IsRun   bool      `json:"is_run"`
}

// ForRun returns a Project whose Lock records that a run holds it. Other commands then know that there is a run to
// follow or to stop.
func (p Project) ForRun() Project {
	p.forRun = true
	return p
}

// recordHolder writes this process into the holder file. It keeps that file locked, which is how others tell that the
// holder is alive. A failure is ignored, so that `clean` works on a full disk.
func (p Project) recordHolder() *flock.Flock {
	const next = holderFile + ".next"
	data, _ := json.Marshal(LockHolder{Project: p.project, PID: os.Getpid(), Since: time.Now(), IsRun: p.forRun})
	lock := flock.New(p.Path(next))
	if err := os.WriteFile(p.Path(next), data, 0o600); err != nil {
		return lock
	}
	if err := lock.Lock(); err == nil {
		_ = os.Rename(p.Path(next), p.Path(holderFile))
	}
	return lock
}

// LockHolder returns the command that last locked the project, and whether that is a run which is still going.
func (p Project) LockHolder() (h LockHolder, running bool) {
	lock := flock.New(p.Path(holderFile), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	lock.Close()
	data, _ := os.ReadFile(p.Path(holderFile))
	_ = json.Unmarshal(data, &h)
	return h, err == nil && !free && h.IsRun
}

// Projects returns the state folders of all projects.
func Projects(root folder.Dir) (all []Project) {
	entries, _ := os.ReadDir(root.Path("projects"))
	for _, entry := range entries {
		if entry.IsDir() {
			all = append(all, Project{Dir: folder.Dir(root.Path("projects/" + entry.Name()))})
		}
	}
	return all
}
