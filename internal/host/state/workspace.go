package state

import (
	"encoding/json"
	"os"
	"slices"
	"strconv"

	"github.com/gofrs/flock"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

const (
	workspacesDir = "workspaces"
	historyFile   = "history.json"
)

// A Workspace is a lock on one of the checkouts that a project's boxes keep between runs. With an engine the checkout
// is a volume, and without one it lies in Dir.
type Workspace struct {
	Number int // The first workspace is 1.
	Dir    folder.Dir
	lock   *flock.Flock
}

// TakeWorkspace locks the first workspace that no other box has. So commands that follow each other share their
// installed dependencies, and those that overlap do not.
func (p Project) TakeWorkspace() (*Workspace, error) {
	for number := 1; ; number++ {
		if w, err := p.TryWorkspace(number); w != nil || err != nil {
			return w, err
		}
	}
}

// TryWorkspace locks the workspace with this number. It returns nil if another box has it.
func (p Project) TryWorkspace(number int) (*Workspace, error) {
	dir := folder.Dir(p.Path(workspacesDir + "/" + strconv.Itoa(number)))
	if err := Make(dir); err != nil {
		return nil, err
	}
	lock := flock.New(string(dir) + ".lock")
	if free, err := lock.TryLock(); !free {
		return nil, err
	}
	return &Workspace{Number: number, Dir: dir, lock: lock}, nil
}

// Workspaces returns the numbers of the workspaces that have been used, in order.
func (p Project) Workspaces() (numbers []int) {
	for _, name := range p.Entries(workspacesDir) {
		if number, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// Release lets another box have the workspace.
func (w *Workspace) Release() { _ = w.lock.Close() }

// A History is the host's record of the git history that the last box left in a workspace. It lets the next box be
// sent only what is new. It is stored as JSON under the names of its fields.
type History struct {
	Tip   string // the latest commit
	Sum   string // a checksum of the stored history
	Rules string // a digest of the settings under which the files were checked out
}

// History returns the workspace's record. It is empty unless the last box ended in order.
func (w *Workspace) History() (h History) {
	file, _ := w.Dir.Read(historyFile)
	_ = json.Unmarshal(file.Data, &h)
	return h
}

// SetHistory replaces the record. It does not wait for the disk, since a record that is lost costs only time.
func (w *Workspace) SetHistory(h History) {
	if data, err := json.Marshal(h); err == nil {
		_ = os.WriteFile(w.Dir.Path(historyFile), data, 0o600)
	}
}
