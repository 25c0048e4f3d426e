package forgetest

import (
	"fmt"
	"os/exec"
	"strings"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// asReviewer starts a script whose commits are someone else's.
const asReviewer = `export GIT_AUTHOR_NAME=R GIT_AUTHOR_EMAIL=r@example.test
	export GIT_COMMITTER_NAME=R GIT_COMMITTER_EMAIL=r@example.test
	`

// Tip returns a branch's last commit, or "" if there is no such branch.
func (s *Server) Tip(branch string) string {
	out, _ := exec.Command("git", "--git-dir", s.Bare, "rev-parse", "-q", "--verify", "refs/heads/"+branch).Output()
	return strings.TrimSpace(string(out))
}

// Show returns a file on a branch, without the newlines at its end.
func (s *Server) Show(branch, file string) string {
	s.t.Helper()
	return Sh(s.t, s.Bare, "git show "+shellWord(branch+":"+file))
}

// History returns the subjects of a branch, the oldest first and parted by "; ".
func (s *Server) History(branch string) string {
	s.t.Helper()
	return strings.ReplaceAll(Sh(s.t, s.Bare, "git log --reverse --format=%s "+branch), "\n", "; ")
}

// Push adds someone else's commit to a branch. A new branch starts from main, if there is one.
func (s *Server) Push(branch, subject string, files Files) {
	s.t.Helper()
	dir := s.t.TempDir()
	Sh(s.t, dir, "git init -q")
	for _, from := range []string{branch, "main"} {
		if s.Tip(from) != "" {
			Sh(s.t, dir, fmt.Sprintf("git pull -q %s %s", shellWord(s.Bare), shellWord(from)))
			break
		}
	}
	files.Write(s.t, dir)
	Sh(s.t, dir, asReviewer+fmt.Sprintf("git add -Af; git commit -q --allow-empty -m %s; git push -q %s %s",
		shellWord(subject), shellWord(s.Bare), shellWord("HEAD:refs/heads/"+branch)))
}

// squash merges a commit into a branch as one new commit. A conflict ends the test.
func (s *Server) squash(commit, branch string) {
	s.t.Helper()
	const script = `tree=$(git merge-tree --write-tree %[1]s %[2]s) || { echo "$tree"; exit 1; }
		git update-ref %[1]s $(git commit-tree -p %[1]s -m Squashed $tree)`
	Sh(s.t, s.Bare, asReviewer+fmt.Sprintf(script, shellWord("refs/heads/"+branch), commit))
}

// RefusePushes makes the repository decline each push with a message, until AcceptPushes.
func (s *Server) RefusePushes(message string) {
	s.t.Helper()
	Files{"hooks/pre-receive": "#!/bin/sh\necho " + message + "; exit 1\n"}.Write(s.t, s.Bare)
}

// AcceptPushes undoes RefusePushes.
func (s *Server) AcceptPushes() {
	s.t.Helper()
	Sh(s.t, s.Bare, "rm hooks/pre-receive")
}

func shellWord(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
