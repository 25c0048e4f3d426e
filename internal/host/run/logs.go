package run

import (
	"fmt"
	"io"
	"os"
	"path"

	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

const (
	// keptRuns is how many runs' gate logs and output stay, and how many other commands' logs.
	keptRuns = 20
	// maxRunLogs bounds them for one run, in bytes.
	maxRunLogs = 1 << 30
)

// keepLog stores a gate's output. A log that cannot be kept stops no run.
func (r *run) keepLog(name string, log io.Reader) (string, error) {
	r.logging.Lock()
	defer r.logging.Unlock()
	dir := r.logDir
	if r.logs++; r.logs == 1 {
		runs, _ := os.ReadDir(string(dir)) // by name, and so by time
		for _, old := range runs[:max(len(runs)-keptRuns+1, 0)] {
			_ = dir.Delete(old.Name())
		}
	}
	if r.logBytes >= maxRunLogs {
		return "", nil
	}
	name = path.Join(r.id, fmt.Sprintf("%04d-%s.log", r.logs, repo.Slug(name, 60)))
	err := os.MkdirAll(dir.Path(r.id), 0o700)
	if err == nil {
		var f *os.File
		if f, err = dir.Open(name, os.O_WRONLY|os.O_CREATE); err == nil {
			defer f.Close()
			var size int64
			size, err = r.secrets.Copy(f, io.LimitReader(log, maxRunLogs-r.logBytes))
			r.logBytes += size
		}
	}
	if err != nil {
		r.noticef(event.Warning, "A gate's log could not be kept: %v", err)
		return "", nil
	}
	if r.logBytes >= maxRunLogs {
		r.noticef(event.Warning, "This run's gate logs have reached 1 GB, and no more are kept")
	}
	return dir.Path(name), nil
}
