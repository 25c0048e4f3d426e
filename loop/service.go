package loop

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// serviceCommand is the argument of `ralph-box inside` that selects runService.
const serviceCommand = "service"

// runService is PID 1 of a container that runs a service, such as a database, beside a box. It returns
// when the program ends or standard input closes, and the kernel then kills all else in the container.
func runService(args []string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout = os.Stderr // one stream keeps the order
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 2)
	go func() { ended <- reapUntil(cmd.Process.Pid, args[0]) }()
	go func() {
		_, err := io.Copy(io.Discard, os.Stdin)
		ended <- err
	}()
	return <-ended
}

// reapUntil waits for a child, and collects orphans meanwhile. A database's entrypoint starts a
// server in the background for its first set-up, and waits for it to be gone.
func reapUntil(pid int, name string) error {
	for {
		var status syscall.WaitStatus
		reaped, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return err
		case reaped != pid:
		case status.Signaled():
			return fmt.Errorf("%s was ended by a signal: %v", name, status.Signal())
		case status.ExitStatus() != 0:
			return fmt.Errorf("%s exited with %d", name, status.ExitStatus())
		default:
			return nil
		}
	}
}
