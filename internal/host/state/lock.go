package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// IsLocked reports whether a run or `clean` holds the project.
func (p Project) IsLocked(gitDir string) bool {
	for _, name := range []string{gitDir, p.Path("lock")} {
		lock := flock.New(name, flock.SetFlag(os.O_RDONLY))
		free, err := lock.TryRLock()
		lock.Close()
		if err == nil {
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
	// A run that was just killed takes a moment to release the lock.
	ctx, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
	defer cancel()
	lock := flock.New(gitDir, flock.SetFlag(os.O_RDONLY))
	held, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	if err != nil && ctx.Err() == nil { // NFS cannot lock a directory.
		lock = flock.New(p.Path("lock"))
		held, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	if !held {
		if !errors.Is(err, context.DeadlineExceeded) {
			return nil, fmt.Errorf("lock the project: %w", err)
		}
		return nil, p.busyError()
	}
	if err := p.resetTemp(); err != nil {
		lock.Close()
		return nil, err
	}
	holderLock := p.recordHolder()
	return func() {
		_ = lock.Close() // This comes first, so that whoever waits for the holder finds the project free.
		_ = holderLock.Close()
	}, nil
}

// busyError tells the user who holds the project.
func (p Project) busyError() error {
	if holder, running := p.LockHolder(); running {
		return problem.Usage("another run (process %d) holds this project", holder.PID).
			WithFix("wait for it, or end it with `ralph-box stop`")
	}
	return problem.Usage("another run or command holds this project").
		WithFix("wait for it, or stop it with Ctrl-C or kill")
}

func (p Project) resetTemp() error {
	emptyErr := p.Temp().Empty()
	makeErr := Make(p.Temp())
	return errors.Join(emptyErr, makeErr)
}
