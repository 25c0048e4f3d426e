package control

import (
	"os/exec"
	"runtime"
	"syscall"
)

// PreventSleep holds it off until release is called or this process ends, however
// it ends. Where the system offers no way, it does nothing.
func PreventSleep() (release func()) {
	// Each lasts as long as its command, and cat as long as its input.
	cmd := exec.Command("systemd-inhibit", "--what=idle", "--who=ralph-box", "--why=A run is under way", "cat")
	if runtime.GOOS == "darwin" {
		cmd = exec.Command("caffeinate", "-i", "cat")
	}
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true} // no terminal to ask for a password on
	if _, err := cmd.StdinPipe(); err != nil || cmd.Start() != nil {
		return func() {}
	}
	return func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	}
}
