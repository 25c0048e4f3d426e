package repo

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func openAt(t *testing.T, dir string) (*Repo, Head) {
	t.Helper()
	r, err := Open(t.Context(), dir)
	Must(t, err)
	head, err := r.Head(t.Context())
	Must(t, err)
	return r, head
}

func TestFollowOverwritesNothingOfTheUsers(t *testing.T) {
	for name, c := range map[string]struct {
		user, content string
		follows       bool
	}{
		"a clean checkout":       {"true", "run run run", true},
		"an edit to a kept file": {"echo user > plan", "run run user", true},
		"an edit":                {"echo user > file", "user start", false},
		"an ignored file":        {"echo new > .git/info/exclude; echo user > new", "start user start", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := NewRepo(t, Files{"file": "start\n", "plan": "start\n"})
			tip := Sh(t, dir, `echo run | tee file new > plan; git add -A; git commit -qm run; git rev-parse HEAD
				git reset -q --hard HEAD^; mkdir -p .git/info; `+c.user)
			r, from := openAt(t, dir)
			to := Head{Branch: from.Branch, Commit: tip}
			isEdited := func(name string) bool { return name == "plan" && r.IsChanged(t.Context(), from.Commit, name) }
			err := r.Follow(t.Context(), from, to, isEdited)
			Equal(t, fmt.Sprint("succeeded: ", err), err == nil, c.follows)
			Equal(t, "HEAD has moved", Sh(t, dir, "git rev-parse HEAD") == tip, c.follows)
			Equal(t, "content", Sh(t, dir, "cat * | xargs"), c.content)
			Equal(t, "staged", Sh(t, dir, "git diff --cached"), "")
		})
	}
}

func TestSnapshotHasTheUsersFilesAndLeavesTheirIndex(t *testing.T) {
	dir := NewRepo(t, Files{".gitignore": "secret\n", "edited": "old\n", "removed": "", ".ralph/plan": "old\n"})
	Sh(t, dir, `echo new | tee edited added secret > .ralph/plan; rm removed; git add .ralph
		mkdir node_modules; touch node_modules/package; git init -q nested`)
	status := Sh(t, dir, "git status --porcelain")
	r, head := openAt(t, dir)
	survey, err := r.Survey(t.Context(), head.Commit, []string{".ralph"})
	Must(t, err)
	snapshot, err := r.Snapshot(t.Context(), head.Commit, &survey)
	Must(t, err)
	Equal(t, "changed", fmt.Sprint(snapshot.Changed), "[added edited removed]")
	Equal(t, "the user's status", Sh(t, dir, "git status --porcelain"), status)
}

func TestStageFixesLeavesAPartlyStagedFile(t *testing.T) {
	dir := NewRepo(t, Files{"whole": "", "part": ""})
	// trees are the working tree before and after the fixes.
	trees := strings.Fields(Sh(t, dir, `echo staged > part; git add part; echo unstaged >> part
		tree() { GIT_INDEX_FILE=.git/other git add -A; GIT_INDEX_FILE=.git/other git write-tree; }
		tree; echo fixed | tee whole >> part; tree`))
	r, head := openAt(t, dir)
	staged, left, err := r.StageFixes(t.Context(), head.Commit, trees[0], trees[1], nil)
	Must(t, err)
	Equal(t, "staged and left", fmt.Sprint(staged, left), "[whole] [part]")
	Equal(t, "the index", Sh(t, dir, "git show :whole :part"), "fixed\nstaged")
}

func TestASubmoduleIsArchivedWithoutItsConfig(t *testing.T) {
	dir := NewRepo(t, nil)
	Sh(t, dir, `git init -q sub; cd sub; git config remote.origin.url token-in-the-config
		echo library > file; git add -A; git -c user.name=T -c user.email=t@example.com commit -qm start
		cd ..; git add sub; git commit -qm sub`)
	r, head := openAt(t, dir)
	survey, err := r.Survey(t.Context(), head.Commit, nil)
	Must(t, err)
	var archive bytes.Buffer
	Must(t, r.ArchivePinned(t.Context(), &archive, head.Commit, survey.Rules, nil))
	Lacks(t, archive.String(), "token-in-the-config")

	var names []string
	reader := tar.NewReader(&archive)
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		Must(t, err)
		names = append(names, header.Name)
	}
	Contains(t, fmt.Sprint(names), "sub/file", "sub/.git/HEAD", "sub/.git/index", ".pack")
	Lacks(t, fmt.Sprint(names), "alternates")
}

func TestNewBranchTakesTheNearestFreeName(t *testing.T) {
	dir := NewRepo(t, nil)
	Sh(t, dir, "git branch test; git branch test-x; git branch docs/a")
	r, head := openAt(t, dir)
	for name, want := range map[string]string{
		"free":   "free",
		"main":   "main-2",
		"test/x": "test-x-2",
		"docs":   "docs-2",
	} {
		got, err := r.NewBranch(t.Context(), name, head.Commit)
		Must(t, err)
		Equal(t, name, got, want)
	}
}

func TestFilesThatAreNoLongerIgnoredAreFound(t *testing.T) {
	dir := NewRepo(t, Files{".gitignore": ".env\n*.log\n"})
	Sh(t, dir, "echo '*.log' > .gitignore; git commit -qam less")
	r, _ := openAt(t, dir)
	exposed, err := r.NoLongerIgnored(t.Context(), "HEAD^", "HEAD", []string{".env", "a.log", "plain"})
	Must(t, err)
	Equal(t, "exposed", fmt.Sprint(exposed), "[.env]")
}
