package run

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/mounts"
	"github.com/ralph-box/ralph-box/sandbox"
)

// unsealed is the loop as a child process, for --engine none. It has the same
// link as a container, and ends itself in the same way when that closes.
type unsealed struct {
	io.Reader
	io.Writer
	close  func() error
	remove func() (sandbox.Exit, error)
}

// checkoutName is the folder that stands in for a box's /workspace.
const checkoutName = "checkout"

// unsealedBox works below dir, and shares the user's own caches.
func unsealedBox(dir folder.Dir) (launch, error) {
	l := launch{start: startUnsealed, dir: dir.Path(checkoutName), View: mounts.View{Kept: dir.Path("kept"), Cache: os.Getenv("HOME")}}
	return l, state.Make(folder.Dir(l.dir))
}

func startUnsealed() (box, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	stderr := text.NewExcerpt(4 << 10)
	cmd := exec.Command(self, "inside")
	cmd.Env, cmd.Stderr = append(forge.Scrub(credential.Scrub(os.Environ())), "RALPH_NOTIFY_URL=", "SANITY_TOKEN=", "LINEAR_API_KEY="), stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // a Ctrl-C is for the host to pass on
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	closeBoth := func() error {
		stdout.Close()
		return stdin.Close()
	}
	return unsealed{Reader: stdout, Writer: stdin, close: closeBoth, remove: sync.OnceValues(func() (sandbox.Exit, error) {
		// Killing the loop would orphan the agent. Without a link it kills the agent.
		_ = closeBoth()
		last := time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() })
		defer last.Stop()
		_ = cmd.Wait()
		return sandbox.Exit{Code: cmd.ProcessState.ExitCode(), Stderr: stderr.String()}, nil
	})}, nil
}

func (u unsealed) Close() error                  { return u.close() }
func (u unsealed) Remove() (sandbox.Exit, error) { return u.remove() }
