package control

import (
	"os/exec"
	"runtime"
	"syscall"
)

// PreventSleep keeps the machine awake until release is called or this process ends, however it ends.
// Where the system offers no way to do that, it does nothing.
func PreventSleep() (release func()) {
	// Both tools last as long as their command. cat ends when its input closes, which this process's end ensures.
	cmd := exec.Command("systemd-inhibit", "--what=idle", "--who=ralph-box", "--why=A run is under way", "cat")
	if runtime.GOOS == "darwin" {
		cmd = exec.Command("caffeinate", "-i", "cat")
	}
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // so that it has no terminal on which to ask for a password
	if _, err := cmd.StdinPipe(); err != nil {
		return func() {}
	}
	if err := cmd.Start(); err != nil {
		return func() {}
	}
	return func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	}
}
