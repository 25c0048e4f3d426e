package lessons

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestFind(t *testing.T) {
	const commit = "; git add -A; git commit -qm more"
	for _, c := range []struct{ script, name, want string }{
		{"", "", agentsFile},
		{"", "CLAUDE.md", "CLAUDE.md"},
		{"touch CLAUDE.md AGENTS.md" + commit, "", "CLAUDE.md"},
		{"echo 'See @AGENTS.md' > CLAUDE.md; touch AGENTS.md" + commit, "", agentsFile},
		{"echo @AGENTS.md > CLAUDE.md" + commit, "", "CLAUDE.md"},
		{"echo @CLAUDE.md > AGENTS.md; touch CLAUDE.md" + commit, "", "CLAUDE.md"},
		{"touch CLAUDE.md; echo '" + heading + "' > AGENTS.md" + commit, "", agentsFile},
		{
			"mkdir docs; touch docs/a.md; ln -s docs/a.md AGENTS.md; ln -s AGENTS.md CLAUDE.md" + commit,
			"CLAUDE.md", "docs/a.md",
		},
		{"ln -s ../outside CLAUDE.md" + commit, "", "CLAUDE.md is neither a committed file nor a link to one"},
		{"ln -s CLAUDE.md CLAUDE.md" + commit, "", "CLAUDE.md is neither a committed file nor a link to one"},
		{"mkdir docs; touch docs/a.md" + commit, "docs", "docs is neither a committed file nor a link to one"},
		{"touch CLAUDE.md", "", "CLAUDE.md is not committed"},
		{"", "CLAUD.md", "CLAUD.md is not committed"},
		{
			"touch CLAUDE.md; echo '*.md filter=crypt' > .gitattributes" + commit,
			"", "git stores CLAUDE.md through a filter",
		},
	} {
		dir := NewRepo(t, nil)
		Sh(t, dir, c.script)
		r, err := repo.Open(t.Context(), dir)
		Must(t, err)
		d, err := Find(t.Context(), r, "HEAD", c.name)
		got := fmt.Sprint(err)
		if err == nil {
			got = d.File.Name
		}
		Equal(t, c.script, got, c.want)
	}
}

func TestGather(t *testing.T) {
	dir := NewRepo(t, nil)
	Sh(t, dir, `at() { GIT_COMMITTER_DATE="$1T12:00:00Z" git commit -q --allow-empty -m "$2" $3; }
		at 2020-01-01 ancient --amend; at 2020-02-01 older; at 2020-02-02 attempt
		git update-ref refs/ralph/run/1-001-rejected HEAD; git update-ref refs/ralph/run/1-001-shelved HEAD
		git reset -q HEAD^
		at 2020-02-03 "`+Subject+`"; at 2020-03-01 "$(printf 'newest\n\nabcdef0123 poses %0999d' 0)"`)
	r, err := repo.Open(t.Context(), dir)
	Must(t, err)
	project := state.ForProject(folder.Dir(t.TempDir()), dir)
	Must(t, os.MkdirAll(project.Path(""), 0o700))
	db, err := memory.Open(project.Memory())
	Must(t, err)
	for n := range 30 {
		Must(t, db.AddIteration(memory.Iteration{
			Number: n, Feature: fmt.Sprint(n), Cause: "lint failed", Failures: strings.Repeat("long ", 500),
		}))
	}
	_, err = db.Observe(memory.Observation{Type: memory.Decision, Title: "Money is in cents"})
	Must(t, err, db.Close())

	gather := func(commits int, since time.Time) (Evidence, string) {
		warn := func(warning string) { t.Error(warning) }
		sources := Sources{Repo: r, State: project, Tip: "HEAD", Commits: commits, Since: since, Warn: warn}
		e, err := Gather(t.Context(), sources, &Document{})
		Must(t, err)
		return e, fmt.Sprint(len(e.Commits), len(e.Rollbacks), e.CanRecur())
	}
	e, counts := gather(50, time.Time{})
	Equal(t, "all", counts, "3 1 true")
	Equal(t, "lines of commits", strings.Count(e.Study.Commits, "\n"), 3)
	Equal(t, "the lines are bounded", len(e.Study.Commits) < 2*entryBudget, true)
	Contains(t, e.Study.Memory, "feature 29: lint failed", "decision: Money is in cents")
	Lacks(t, e.Study.Memory, "feature 0:")
	_, counts = gather(50, time.Date(2020, 1, 15, 0, 0, 0, 0, time.UTC))
	Equal(t, "since a date", counts, "2 1 true")
	_, counts = gather(1, time.Time{})
	Equal(t, "of one commit", counts, "1 0 false")
	e, _ = gather(50, time.Now().AddDate(1, 0, 0))
	Equal(t, "memory from before", e.Study.Memory, "")
}
