package plugin

import (
	"os"
	"os/exec"
	"path/filepath"
)

// ProgramPath returns the path by which the plugin is to call this program. It keeps the symbolic link by which the
// program was started, because a package manager's link outlasts an upgrade and its target does not.
func ProgramPath() (string, error) {
	own, err := os.Executable()
	called, _ := exec.LookPath(os.Args[0])
	ownInfo, _ := os.Stat(own)
	calledInfo, _ := os.Stat(called)
	if os.SameFile(ownInfo, calledInfo) {
		return filepath.Abs(called)
	}
	return own, err
}
