package loop

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

const (
	initScript = ralphDir + "/init.sh"
	// keepCommand is the mode in which this program is init.sh's parent.
	keepCommand = "keep"
	// maxInitLines keeps a dev server's request log from filling the ledger.
	maxInitLines = 500
	// writerWait is how long a file is watched to see whether a server writes it.
	writerWait = time.Second
)

// startInit starts init.sh, which lives as long as the box. It may be set-up
// that ends or a server that never does, so the wait for it is bounded.
func (l *loop) startInit(ctx context.Context) error {
	i := slices.IndexFunc(l.Files, func(f folder.File) bool { return f.Name == initScript })
	if i < 0 {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	l.noticef(event.Info, "Starting %s", initScript)
	if bytes.Contains(l.Files[i].Data, []byte("\r\n")) {
		l.noticef(event.Warning, "%s has Windows line endings, which a shell does not accept; save it with LF", initScript)
	}

	shown := 0
	ended := make(chan struct{}, 1)
	err = l.supervisor.StartService(proc.Command{
		Args: append([]string{self, "inside", keepCommand}, interpreter(l.Files[i])...), Dir: l.Dir, Env: append(slices.Clone(l.env), l.path()),
		Stdout: text.NewLines(2<<10, func(line []byte) {
			if shown++; shown <= maxInitLines {
				l.host.Emit(event.InitOutput{Text: text.Clean(string(line))})
			} else if shown == maxInitLines+1 {
				l.noticef(event.Info, "Further output of %s is not shown", initScript)
			}
		}),
		Stderr: text.NewLines(2<<10, func(line []byte) {
			if len(line) > 0 {
				l.noticef(event.Warning, "%s failed: %s", initScript, line)
			}
			select {
			case ended <- struct{}{}:
			default:
			}
		}),
	})
	if err != nil {
		return fmt.Errorf("start %s: %w", initScript, err)
	}
	select {
	case <-ended:
	case <-ctx.Done():
	case <-time.After(l.InitWait):
		l.noticef(event.Info, "%s is still running after %v (init_wait); going on beside it", initScript, l.InitWait)
	}

	if err := l.putInOrder(); err != nil {
		return err
	}
	if l.fromInit, err = l.noteInitsFiles(); err != nil || l.Job != link.JobLoop {
		return err
	}
	if l.fromInit, _, err = l.undoProtected(l.base, l.fromInit, initScript); err == nil && len(l.fromInit.Changed) > 0 {
		l.noticef(event.Warning, "%s wrote files that git does not ignore, and they will be committed with the first feature: %s",
			initScript, text.List(l.fromInit.Changed))
	}
	return err
}

// noteInitsFiles returns the files as an iteration finds them, and remembers
// those that were written while no agent ran.
func (l *loop) noteInitsFiles() (*worktree.Snapshot, error) {
	found, err := l.workspace.Take(l.linked, l.base)
	if err != nil {
		return nil, err
	}
	for _, name := range found.Changed {
		l.initWrote[name] = true
	}
	return found, nil
}

// isInitsWork reports whether the way from before to work needs no agent to
// explain it, as when a server writes its log: each changed file is one that
// init.sh has written before, and changes again while no agent runs.
func (l *loop) isInitsWork(before, work *worktree.Snapshot) (bool, error) {
	changed, err := l.workspace.Diff(l.linked, before, work)
	if err != nil || len(changed) == 0 || slices.ContainsFunc(changed, func(name string) bool { return !l.initWrote[name] }) {
		return err == nil && len(changed) == 0, err
	}
	time.Sleep(writerWait)
	later, err := l.workspace.Take(l.linked, l.base)
	if err != nil {
		return false, err
	}
	defer later.Close()
	again, err := l.workspace.Diff(l.linked, work, later)
	return !slices.ContainsFunc(changed, func(name string) bool { return !slices.Contains(again, name) }), err
}

// redoInit brings back what a rollback took of init.sh's files. Once a feature
// is accepted they are in its commit.
func (l *loop) redoInit() error {
	if l.fromInit == nil || l.advanced {
		return nil
	}
	return l.workspace.PutBack(l.linked, l.base, l.fromInit, func(found *worktree.Snapshot) error {
		if found.Tree == l.base.Tree {
			return nil
		}
		return l.keeper(event.WhyRejected)(found)
	})
}

// interpreter honours a "#!" line without needing the file to be executable.
func interpreter(script folder.File) []string {
	first, _, _ := bytes.Cut(script.Data, []byte("\n"))
	program, found := bytes.CutPrefix(first, []byte("#!"))
	var args []string
	for field := range bytes.FieldsSeq(program) {
		args = append(args, string(field))
	}
	if !found || len(args) == 0 {
		args = []string{"sh"}
	}
	return append(args, script.Name)
}

// keep is the process above init.sh. When the script ends it writes one line
// to standard error: what went wrong, or nothing.
func keep(args []string) error {
	return proc.Keep(args, func(code int) {
		if code != 0 {
			fmt.Fprintf(os.Stderr, "exit %d", code)
		}
		fmt.Fprintln(os.Stderr)
	})
}
