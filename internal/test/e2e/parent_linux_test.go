package e2e

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// parentsStderr returns the go command's own standard error.
func parentsStderr() (*os.File, error) {
	if parent, err := unix.PidfdOpen(os.Getppid(), 0); err == nil {
		defer unix.Close(parent)
		if fd, err := unix.PidfdGetfd(parent, unix.Stderr, 0); err == nil {
			return os.NewFile(uintptr(fd), "stderr"), nil
		}
	}
	// Opened anew, a plain file has its own position, and go would write over it.
	name := fmt.Sprintf("/proc/%d/fd/2", os.Getppid())
	if info, err := os.Stat(name); err != nil || info.Mode().IsRegular() {
		return nil, errors.ErrUnsupported
	}
	return os.OpenFile(name, os.O_WRONLY, 0)
}
