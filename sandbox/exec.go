package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"
	"github.com/moby/term"
)

// A Session is a command to run in a running box, such as the user's shell.
type Session struct {
	Command        []string
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Exec runs a session and returns its exit code. If the session's input and
// output are a terminal, the command gets one too, and the terminal is in raw
// mode until Exec returns.
func (b *Box) Exec(ctx context.Context, s Session) (int, error) {
	in, inIsTerminal := term.GetFdInfo(s.Stdin)
	out, outIsTerminal := term.GetFdInfo(s.Stdout)
	tty := inIsTerminal && outIsTerminal

	api := b.engine.client
	created, err := api.ContainerExecCreate(ctx, b.ID, container.ExecOptions{
		Cmd:          s.Command,
		Env:          s.Env,
		Tty:          tty,
		AttachStdin:  true,
		AttachStdout: true,
		AttachStderr: true,
		// The engine holds back the first of its detach keys. By default that
		// is Ctrl-P, the shell's "previous command".
		DetachKeys: "ctrl-^,ctrl-^,ctrl-^",
	})
	if err != nil {
		return 0, fmt.Errorf("start the command: %w", err)
	}
	stream, err := api.ContainerExecAttach(ctx, created.ID, container.ExecAttachOptions{Tty: tty})
	if err != nil {
		return 0, fmt.Errorf("attach to the command: %w", err)
	}
	defer stream.Close()
	stopWatching := context.AfterFunc(ctx, stream.Close)
	defer stopWatching()

	if tty {
		saved, err := term.SetRawTerminal(in)
		if err != nil {
			return 0, err
		}
		defer func() { _ = term.RestoreTerminal(in, saved) }()
		stopFollowing := b.followSize(ctx, created.ID, out)
		defer stopFollowing()
	}
	go func() { // a read of the terminal cannot be interrupted, so nothing waits for this
		_, _ = io.Copy(stream.Conn, s.Stdin)
		_ = stream.CloseWrite()
	}()
	if tty {
		_, err = io.Copy(s.Stdout, stream.Reader)
	} else {
		_, err = stdcopy.StdCopy(s.Stdout, s.Stderr, stream.Reader)
	}
	if err != nil {
		return 0, err
	}

	for { // the output can end a moment before the engine has the exit code
		result, err := api.ContainerExecInspect(ctx, created.ID)
		if err != nil || !result.Running {
			return result.ExitCode, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// followSize keeps the box's terminal the same size as the user's, until stop is called.
func (b *Box) followSize(ctx context.Context, execID string, terminal uintptr) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)

	var following sync.WaitGroup
	following.Go(func() {
		for {
			var retry <-chan time.Time
			if size, err := term.GetWinsize(terminal); err == nil && size.Width > 0 {
				options := container.ResizeOptions{Height: uint(size.Height), Width: uint(size.Width)}
				if err := b.engine.client.ContainerExecResize(ctx, execID, options); err != nil {
					retry = time.After(50 * time.Millisecond) // the command may not have started yet
				}
			}
			select {
			case <-resized:
			case <-retry:
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		signal.Stop(resized)
		cancel()
		following.Wait()
	}
}
