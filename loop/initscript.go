package loop

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/checkout"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

const (
	initScriptName = checkout.RalphDir + "/init.sh"
	// maxInitLines keeps a dev server's request log from filling the ledger.
	maxInitLines = 500
	// writerWait is how long a file is watched to see whether a server writes it.
	writerWait = time.Second
)

// An initScript is the project's .ralph/init.sh, which may not exist. What it starts lives as long
// as the box and may write files at any time, so those have to be told from an agent's work.
type initScript struct {
	host       *link.Client
	supervisor *proc.Supervisor
	checkout   *checkout.Checkout
	hostFiles  *checkout.HostFiles
	wait       time.Duration // for the script to end
	// isCommitting means that the job makes commits, and the first will have the script's files.
	isCommitting bool

	files   *worktree.Snapshot // as the script left them; nil if it has not run
	written map[string]bool    // the files that have changed while no agent ran
}

func (s *initScript) hasRun() bool { return s.files != nil }

// start runs the script, if there is one. It may be set-up that ends or a server that never does,
// so the wait for it is bounded.
func (s *initScript) start(ctx context.Context, env []string) error {
	script, found := s.hostFiles.Find(initScriptName)
	if !found {
		return nil
	}
	noticef(s.host, event.Info, "Starting %s", initScriptName)
	if bytes.Contains(script.Data, []byte("\r\n")) {
		noticef(s.host, event.Warning, "%s has Windows line endings, which a shell does not accept; save it with LF",
			initScriptName)
	}

	ended := make(chan struct{}, 1)
	command := proc.Command{
		Args:   commandLine(script),
		Dir:    string(s.checkout.Workspace.Dir),
		Env:    env,
		Stdout: s.showOutput(),
	}
	err := startInBackground(s.supervisor, command, func(failure string) {
		if failure != "" {
			noticef(s.host, event.Warning, "%s failed: %s", initScriptName, failure)
		}
		select {
		case ended <- struct{}{}:
		default:
		}
	})
	if err != nil {
		return fmt.Errorf("start %s: %w", initScriptName, err)
	}
	select {
	case <-ended:
	case <-ctx.Done():
	case <-time.After(s.wait):
		noticef(s.host, event.Info, "%s is still running after %v (init_wait); going on beside it",
			initScriptName, s.wait)
	}
	return s.takeFiles()
}

// showOutput returns a writer that passes the script's first lines on to the user.
func (s *initScript) showOutput() io.Writer {
	count := 0
	return text.NewLines(2<<10, func(line []byte) {
		count++
		if count <= maxInitLines {
			s.host.Emit(event.InitOutput{Text: text.Clean(string(line))})
		} else if count == maxInitLines+1 {
			noticef(s.host, event.Info, "Further output of %s is not shown", initScriptName)
		}
	})
}

// takeFiles records the files as the script has left them.
func (s *initScript) takeFiles() (err error) {
	if err := s.checkout.CleanUp(); err != nil {
		return err
	}
	if s.files, err = s.noteFiles(); err != nil || !s.isCommitting {
		return err
	}
	if s.files, _, err = s.checkout.UndoProtected(s.checkout.Base(), s.files, initScriptName); err != nil {
		return err
	}
	if len(s.files.Changed) > 0 {
		noticef(s.host, event.Warning,
			"%s wrote files that git does not ignore, and they will be committed with the first feature: %s",
			initScriptName, text.List(s.files.Changed))
	}
	return nil
}

// noteFiles takes a snapshot while the checkout holds no agent's work, and remembers its changes as
// the script's. The caller closes it.
func (s *initScript) noteFiles() (*worktree.Snapshot, error) {
	found, err := s.checkout.Snapshot()
	if err != nil {
		return nil, err
	}
	if s.written == nil {
		s.written = map[string]bool{}
	}
	for _, name := range found.Changed {
		s.written[name] = true
	}
	return found, nil
}

// explains reports whether the script accounts for all the changes from before to work, as when a
// server writes its log. Each changed file must be one that the script has written before, and must
// change again while no agent runs.
func (s *initScript) explains(before, work *worktree.Snapshot) (bool, error) {
	changed, err := s.checkout.Diff(before, work)
	if err != nil {
		return false, err
	}
	if len(changed) == 0 {
		return true, nil
	}
	if slices.ContainsFunc(changed, func(name string) bool { return !s.written[name] }) {
		return false, nil
	}
	time.Sleep(writerWait)
	later, err := s.checkout.Snapshot()
	if err != nil {
		return false, err
	}
	defer later.Close()
	again, err := s.checkout.Diff(work, later)
	return !slices.ContainsFunc(changed, func(name string) bool { return !slices.Contains(again, name) }), err
}

// restoreFiles brings back the script's files after a rollback has removed them. Once a feature is
// accepted they are in its commit, and there is nothing to do.
func (s *initScript) restoreFiles() error {
	if !s.hasRun() || s.checkout.HasAdvanced() {
		return nil
	}
	return s.checkout.PutBack(s.files, func(found *worktree.Snapshot) error {
		if found.Tree == s.checkout.Base().Tree {
			return nil
		}
		return s.checkout.Saver(event.SaveRejected)(found)
	})
}

// commandLine returns what runs a script. It honours a "#!" line, so the file need not be executable.
func commandLine(script folder.File) []string {
	first, _, _ := strings.Cut(string(script.Data), "\n")
	interpreter, found := strings.CutPrefix(first, "#!")
	args := strings.Fields(interpreter)
	if !found || len(args) == 0 {
		args = []string{"sh"}
	}
	return append(args, script.Name)
}
