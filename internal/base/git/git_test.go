package git

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func newRunner(t *testing.T) Runner {
	t.Helper()
	return Runner{
		Dir:    NewRepo(t, Files{"a": "a\n", ".gitignore": "*.log\n"}),
		Config: []string{"user.name=Test", "user.email=test@example.invalid"},
	}
}

func TestNoHookRuns(t *testing.T) {
	r := newRunner(t)
	Sh(t, r.Dir, `mkdir -p .git/hooks; cd .git/hooks; printf '#!/bin/sh\nexit 1\n' > pre-commit; chmod +x pre-commit`)
	Must(t, r.Run(t.Context(), "commit", "--allow-empty", "-m", "second"))
}

func TestAnInheritedRepositoryIsIgnored(t *testing.T) {
	r := newRunner(t)
	otherGitDir := newRunner(t).Dir + "/.git"
	t.Setenv("GIT_DIR", otherGitDir)
	gitDir, err := r.Output(t.Context(), "rev-parse", "--git-dir")
	Must(t, err)
	Equal(t, "with an inherited variable", gitDir, ".git")

	gitDir, err = r.WithEnv("GIT_DIR="+otherGitDir).Output(t.Context(), "rev-parse", "--git-dir")
	Must(t, err)
	Equal(t, "with the caller's variable", gitDir, otherGitDir)
}

func TestListCarriesAnyName(t *testing.T) {
	names := []string{"two\nlines.log", "kept", "é.log"}
	ignored, err := newRunner(t).List(t.Context(), names, "check-ignore", "-z", "--stdin")
	Must(t, err)
	Equal(t, "ignored", fmt.Sprintf("%q", ignored), `["two\nlines.log" "é.log"]`)
}

func TestIsNoTellsAnAnswerFromAFailure(t *testing.T) {
	r := newRunner(t)
	Equal(t, "an answer", IsNo(r.Run(t.Context(), "check-ignore", "a")), true)
	err := r.Run(t.Context(), "cat-file", "-p", "nowhere")
	Equal(t, "a failure", IsNo(err), false)
	Contains(t, fmt.Sprint(err), "git cat-file: ", "nowhere", "(exit 128)")
}

func TestAMissingFolderComesWithAFix(t *testing.T) {
	err := Runner{Dir: t.TempDir() + "/gone"}.Run(t.Context(), "status")
	Equal(t, "fix", problem.From(err).Fix, "run again in its new place")
}

func TestCancellingIsNotAFailureOfGit(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := newRunner(t).Run(ctx, "status"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

func TestIsID(t *testing.T) {
	for id, want := range map[string]bool{
		strings.Repeat("a", 40):        true,
		strings.Repeat("a", 64):        true,
		strings.Repeat("a", 39):        false,
		strings.Repeat("a", 40) + "\n": false,
		"--" + strings.Repeat("a", 40): false,
	} {
		Equal(t, id, IsID(id), want)
	}
}
