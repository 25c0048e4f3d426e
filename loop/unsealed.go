package loop

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/ralph-box/ralph-box/internal/folder"
)

//go:embed git-shim.sh
var gitShim []byte

// unsealedVariables stand in for what a box provides by its mounts.
func (l *loop) unsealedVariables() ([]string, error) {
	realGit, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	// Plain GIT_DIR would also reach the repositories that a project's tests make.
	private := folder.Dir(filepath.Dir(l.GitDir))
	if err := os.MkdirAll(string(private), 0o700); err != nil {
		return nil, err
	}
	env := []string{
		"PATH=" + private.Path("bin") + ":" + os.Getenv("PATH"),
		"RALPH_REAL_GIT=" + realGit, "RALPH_GIT_DIR=" + l.GitDir, "RALPH_WORK_TREE=" + l.Dir,
	}
	// Gates get another HOME, and rustup finds its toolchains by that.
	rustup := filepath.Join(os.Getenv("HOME"), ".rustup")
	if _, err := os.Stat(rustup); err == nil && os.Getenv("RUSTUP_HOME") == "" {
		env = append(env, "RUSTUP_HOME="+rustup)
	}
	return env, private.Restore(folder.File{Name: "bin/git", Data: gitShim, Executable: true})
}
