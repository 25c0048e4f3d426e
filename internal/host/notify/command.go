package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/secret"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
)

// A command is the user's shell script for notifications. It runs outside the project's folder, since an
// agent can write the scripts in there.
type command struct {
	script, dir string
	secrets     secret.Set // masked in its error output
}

func (c command) send(ctx context.Context, m Message) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	stderr := text.NewExcerpt(8 << 10)
	cmd := exec.CommandContext(ctx, "sh", "-c", c.script)
	cmd.Dir = c.dir
	cmd.Stdin = bytes.NewReader(append(data, '\n'))
	cmd.Stderr = stderr
	cmd.Env = append(credential.Scrub(cmd.Environ()),
		"RALPH_EVENT="+m.Type,
		"RALPH_RUN="+m.Run,
		"RALPH_PROJECT="+m.Project,
		"RALPH_TITLE="+m.Title,
		"RALPH_MESSAGE="+m.Message,
	)
	if m.ExitCode != nil {
		cmd.Env = append(cmd.Env, fmt.Sprint("RALPH_EXIT_CODE=", *m.ExitCode))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 200 * time.Millisecond // a process that it leaves in the background may hold the pipe
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("failed (%w) %s", err, text.Line(string(c.secrets.Mask([]byte(stderr.String()))), 300))
	}
	return nil
}
