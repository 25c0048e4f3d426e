package proc

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// Keep runs a program, reports its exit code, and returns only when all its descendants have ended.
// Even those that leave its session thus stay below this process, and can be told from an agent's.
func Keep(args []string, exited func(code int)) error {
	if err := adoptOrphans(); err != nil {
		return err
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stdout
	if err := cmd.Start(); err != nil {
		return err
	}
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.ECHILD):
			return nil
		case pid == cmd.Process.Pid:
			exited(exitCode(status))
		}
	}
}
