// Package state finds the folders in which ralph-box keeps what must lie outside a project, such as the ledger and
// the logs. It also has the lock that allows one run at a time in each project.
package state

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// idFile holds the project's id, in its state folder.
const idFile = "id"

// Root returns $RALPH_STATE_DIR, or ralph-box in $XDG_STATE_HOME. It may not
// exist yet.
func Root() (folder.Dir, error) {
	dir := os.Getenv("RALPH_STATE_DIR")
	if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil && os.Getenv("XDG_STATE_HOME") == "" {
			return "", problem.Usage("there is no home folder to keep state in").WithFix("set RALPH_STATE_DIR")
		}
		stateHome := cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state"))
		dir = filepath.Join(stateHome, "ralph-box")
	}
	dir, err := filepath.Abs(dir)
	return folder.Dir(dir), err
}

// Make creates a state folder, for its owner alone.
func Make(dir folder.Dir) error {
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return problem.Usage("the state folder cannot be made: %v", err).
			WithFix("set RALPH_STATE_DIR to a folder that you can write")
	}
	return nil
}

// Project is one project's state folder.
type Project struct {
	folder.Dir
	project string // the project's absolute path
	forRun  bool
}

// ForProject returns the state folder of the project at an absolute path.
func ForProject(root folder.Dir, project string) Project {
	name := fmt.Sprintf("%.40s-%.6x", filepath.Base(project), sha256.Sum256([]byte(project)))
	return Project{Dir: folder.Dir(root.Path("projects/" + name)), project: project}
}

// Ledger returns the path of the ledger's database.
func (p Project) Ledger() string { return p.Path("ledger.db") }

// Memory returns the path of the memory's database.
func (p Project) Memory() string { return p.Path("memory.db") }

// Logs returns the folder for the gates' output, with a folder for each run.
func (p Project) Logs() folder.Dir { return folder.Dir(p.Path("logs")) }

// CommandLogs returns the folder for the gates' output in commands other than run.
func (p Project) CommandLogs() folder.Dir { return folder.Dir(p.Path("command-logs")) }

// Spool returns a temporary file that is gone once it is closed, for data that is too large to hold in memory.
func (p Project) Spool() (*os.File, error) {
	f, err := os.CreateTemp(string(p.Dir), "spool-")
	if err != nil {
		return nil, err
	}
	return f, os.Remove(f.Name())
}

// DetachedLog returns the path of what the last detached run printed.
func (p Project) DetachedLog() string { return p.Path("detached.log") }

// Temp returns a folder that is emptied whenever the project is locked.
func (p Project) Temp() folder.Dir { return folder.Dir(p.Path("tmp")) }

// ID returns the id that tells this project's containers from all others on an engine, and makes it on first use. It
// is random, since CI jobs that share an engine often share a path.
func (p Project) ID() (string, error) {
	if !p.HasID() {
		lock := flock.New(p.Path("id.lock")) // Two commands may be the first at once.
		if err := lock.Lock(); err == nil {
			defer lock.Close()
		}
	}
	file, err := p.Read(idFile)
	if errors.Is(err, fs.ErrNotExist) {
		file = folder.File{Name: idFile, Data: []byte(strings.ToLower(rand.Text()))}
		err = p.Write(file)
	}
	return string(file.Data), err
}

// HasID reports whether ID has ever been called.
func (p Project) HasID() bool {
	_, err := os.Lstat(p.Path(idFile))
	return err == nil
}
