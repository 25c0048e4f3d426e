package loop

import (
	"os"
	"path/filepath"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

// unsealedVariables stand in for what a container provides.
func (l *loop) unsealedVariables() ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	kept := folder.Dir(l.Kept)
	env := []string{
		"PATH=" + kept.Path("bin") + ":" + proc.Getenv(l.ownEnv, "PATH"),
		// If the agent removes .git, its git must not find a repository above the checkout.
		"GIT_CEILING_DIRECTORIES=" + filepath.Dir(l.Dir),
	}
	// Gates get another HOME, and rustup finds its toolchains by that.
	rustup := filepath.Join(proc.Getenv(l.ownEnv, "HOME"), ".rustup")
	if _, err := os.Stat(rustup); err == nil && proc.Getenv(l.ownEnv, "RUSTUP_HOME") == "" {
		env = append(env, "RUSTUP_HOME="+rustup)
	}
	if err := os.MkdirAll(l.Kept, 0o755); err != nil {
		return nil, err
	}
	script := "#!/bin/sh\nexec " + gate.Quote(self) + ` "$@"`
	return env, kept.Restore(folder.File{Name: "bin/ralph-box", Data: []byte(script), Executable: true})
}
