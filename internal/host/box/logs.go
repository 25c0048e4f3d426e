package box

import (
	"fmt"
	"io"
	"os"
	"path"
	"sync"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/secret"
)

const (
	// KeptRuns is how many runs keep their gate logs and their output, and how many other commands their logs.
	KeptRuns = 20
	// maxLogBytes bounds the gate logs of one command.
	maxLogBytes = 1 << 30
)

// gateLogs stores the whole output of a command's gates in the state folder. It is safe for concurrent use.
type gateLogs struct {
	dir folder.Dir // has a folder for each command

	mu    sync.Mutex
	count int
	bytes int64
}

// keep stores one gate's output, and returns its path. A log that cannot be kept stops no command,
// and has the path "".
func (l *gateLogs) keep(cmd *command.Command, gateName string, log io.Reader) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count++
	if l.count == 1 {
		l.removeOldest()
	}
	if l.bytes >= maxLogBytes {
		return ""
	}
	name := path.Join(cmd.ID, fmt.Sprintf("%04d-%s.log", l.count, repo.Slug(gateName, 60)))
	if err := l.write(name, log, cmd.Secrets.Set()); err != nil {
		cmd.Warnf("A gate's log could not be kept: %v", err)
		return ""
	}
	if l.bytes >= maxLogBytes {
		cmd.Warnf("This run's gate logs have reached 1 GB, and no more are kept")
	}
	return l.dir.Path(name)
}

func (l *gateLogs) removeOldest() {
	commands, _ := os.ReadDir(string(l.dir)) // in the order of their names, which start with the time
	for _, old := range commands[:max(len(commands)-KeptRuns+1, 0)] {
		_ = l.dir.Delete(old.Name())
	}
}

func (l *gateLogs) write(name string, log io.Reader, secrets secret.Set) error {
	if err := os.MkdirAll(l.dir.Path(path.Dir(name)), 0o700); err != nil {
		return err
	}
	file, err := l.dir.Open(name, os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := secrets.Copy(file, io.LimitReader(log, maxLogBytes-l.bytes))
	l.bytes += size
	return err
}
