// Package state finds the folders in which ralph-box keeps what must lie
// outside a project, and holds the lock that allows one run for each.
package state

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// Root returns $RALPH_STATE_DIR, or ralph-box in $XDG_STATE_HOME. It may not
// exist yet.
func Root() (folder.Dir, error) {
	dir := os.Getenv("RALPH_STATE_DIR")
	if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil && os.Getenv("XDG_STATE_HOME") == "" {
			return "", problem.Usage("there is no home folder to keep state in").WithFix("set RALPH_STATE_DIR")
		}
		dir = filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")), "ralph-box")
	}
	dir, err := filepath.Abs(dir)
	return folder.Dir(dir), err
}

// Make creates a state folder, for its owner alone.
func Make(dir folder.Dir) error {
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return problem.Usage("the state folder cannot be made: %v", err).WithFix("set RALPH_STATE_DIR to a folder that you can write")
	}
	return nil
}

// Project is one project's state folder.
type Project struct {
	folder.Dir
	project string
	forRun  bool
}

// ForProject returns the state folder of the project at an absolute path.
func ForProject(root folder.Dir, project string) Project {
	name := fmt.Sprintf("%.40s-%.6x", filepath.Base(project), sha256.Sum256([]byte(project)))
	return Project{Dir: folder.Dir(root.Path("projects/" + name)), project: project}
}

// Ledger returns the path of the database.
func (p Project) Ledger() string { return p.Path("ledger.db") }

// Memory returns the path of the memory's database.
func (p Project) Memory() string { return p.Path("memory.db") }

// Logs returns the folder for the gates' output, with a folder for each run.
func (p Project) Logs() folder.Dir { return folder.Dir(p.Path("logs")) }

// CommandLogs is Logs for the commands other than run.
func (p Project) CommandLogs() folder.Dir { return folder.Dir(p.Path("command-logs")) }

// Spool returns a file without a name, for what is too large to hold in memory.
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

// ID tells this project's containers from all others on an engine. It is
// random, since CI jobs that share an engine often share a path.
func (p Project) ID() (string, error) {
	lock := flock.New(p.Path("id.lock")) // two commands may be the first at once
	if !p.HasID() && lock.Lock() == nil {
		defer lock.Close()
	}
	file, err := p.Read("id")
	if errors.Is(err, fs.ErrNotExist) {
		file = folder.File{Name: "id", Data: []byte(strings.ToLower(rand.Text()))}
		err = p.Write(file)
	}
	return string(file.Data), err
}

// HasID reports whether ID has ever been called.
func (p Project) HasID() bool {
	_, err := os.Lstat(p.Path("id"))
	return err == nil
}

// IsLocked reports whether a run or `clean` holds the project.
func (p Project) IsLocked(gitDir string) bool {
	for _, name := range []string{gitDir, p.Path("lock")} {
		lock := flock.New(name, flock.SetFlag(os.O_RDONLY))
		free, err := lock.TryRLock()
		if lock.Close(); err == nil {
			return !free
		}
	}
	return false
}

// Lock claims the project until unlock is called or the process ends. The lock
// is on the git directory, so it holds against runs with other state folders.
func (p Project) Lock(ctx context.Context, gitDir string) (unlock func(), err error) {
	if err := Make(p.Dir); err != nil {
		return nil, err
	}
	// A run that was just killed takes a moment to let go.
	ctx, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
	defer cancel()
	lock := flock.New(gitDir, flock.SetFlag(os.O_RDONLY))
	held, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	if err != nil && ctx.Err() == nil { // NFS cannot lock a directory
		lock = flock.New(p.Path("lock"))
		held, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	if !held {
		if !errors.Is(err, context.DeadlineExceeded) {
			return nil, fmt.Errorf("lock the project: %w", err)
		}
		if holder, running := p.Holder(); running {
			return nil, problem.Usage("another run (process %d) holds this project", holder.PID).
				WithFix("wait for it, or end it with `ralph-box stop`")
		}
		return nil, problem.Usage("another run or command holds this project").WithFix("wait for it, or stop it with Ctrl-C or kill")
	}
	if err := errors.Join(p.Temp().Empty(), Make(p.Temp())); err != nil {
		lock.Close()
		return nil, err
	}
	announced := p.announce()
	return func() {
		_ = lock.Close() // first, so that whoever waits for the holder finds the project free
		_ = announced.Close()
	}, nil
}
