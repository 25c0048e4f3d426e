package loop

import (
	"cmp"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ralph-box/ralph-box/internal/folder"
)

//go:embed git-shim.sh
var gitShim string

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
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
	shim := strings.NewReplacer("@REAL@", quote(realGit), "@PROJECT@", quote(l.Dir), "@PRIVATE@", quote(l.GitDir)).Replace(gitShim)
	env := []string{"PATH=" + private.Path("bin") + ":" + os.Getenv("PATH")}
	// Gates get another HOME, and rustup finds its toolchains by that.
	rustup := filepath.Join(os.Getenv("HOME"), ".rustup")
	if _, err := os.Stat(rustup); err == nil && os.Getenv("RUSTUP_HOME") == "" {
		env = append(env, "RUSTUP_HOME="+rustup)
	}
	self, err := os.Executable()
	return env, cmp.Or(err,
		private.Restore(folder.File{Name: "bin/git", Data: []byte(shim), Executable: true}),
		private.Restore(folder.File{Name: "bin/ralph-box", Data: []byte("#!/bin/sh\nexec " + quote(self) + ` "$@"`), Executable: true}))
}
