package scenario

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const repoState = "git branch; git rev-parse HEAD; git status --porcelain; git diff; git diff --cached"

func TestCommitTakesWhatTheGatesPassed(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".gitignore": "*.tmp\n", "old": "old\n"})
	p.Sh(`printf '#!/bin/sh\nexit 1\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit
		rm old; echo staged >> README; git add README; echo more >> README; touch new a.tmp .ralph/b.tmp`)
	out := p.ExecInBox(0, "commit", "-m", "feat(x): Add new\n\nBecause.", "--gate=test=test -e new && touch report")
	Contains(t, out, "Committed 4 files", "on feature/add-new: feat(x): Add new")
	Equal(t, "commit", p.Changes("HEAD"), "A .ralph/prd.json M README A new D old")
	Equal(t, "log", p.Sh("git log -1 --format='%an %b'; git log --format=%s main"), "Tester Because.\n\nstart")
	Equal(t, "status", p.Sh("git status --porcelain"), "")
	Equal(t, "again", p.ExecInBox(0, "commit", "-m", "x"), "Nothing to commit\n")
}

func TestCommitLeavesAllAsItWasWhenItRefuses(t *testing.T) {
	t.Parallel()
	const value = "a-long-value-of-a-secret"
	for name, c := range map[string]struct {
		setUp, env, gate string
		exit             int
		want             string
	}{
		"red":       {"touch broken", "", NoBroken, 3, "gate test failed"},
		"no gate":   {"", "", "--gate=test=off", 3, "no gate ran"},
		"rewritten": {"", "", "--gate=test=echo other > README", 3, "changed while the gates ran: README"},
		"init.sh":   {"echo 'touch made' > .ralph/init.sh", "", NoBroken, 3, "ran on other files"},
		"secret": {
			"echo API_KEY=" + value + " > .env; echo " + value + " > .ralph/notes", "", NoBroken, 3,
			"secret is in .ralph/notes",
		},
		"private":   {"echo KEY=1 > .env.local", "", NoBroken, 2, ".env.local is new"},
		"protected": {"", "AUTO_CREATE_BRANCH=false", NoBroken, 2, "main is protected"},
		"forced": {
			"echo '*.gen' >> .gitignore; touch a.gen; git add -f a.gen", "", NoBroken, 2,
			"adds a.gen, which git ignores",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, Files{".gitignore": ".env\n"})
			p.Env = []string{c.env}
			before := p.Sh("echo staged >> README; git add README; echo more >> README\n" + c.setUp + "\n" + repoState)
			Contains(t, p.ExecInBox(c.exit, "commit", "-m", "x", c.gate), c.want)
			Equal(t, "state", p.Sh(repoState), before)
		})
	}
}

func TestCommitStartsAHistory(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Sh("git update-ref -d HEAD")
	Contains(t, p.ExecInBox(2, "commit"), "needs a message")
	Contains(t, p.ExecInBox(0, "commit", "-m", "First", "--json", NoBroken), `"type":"commit.finished"`,
		`"files":[".ralph/prd.json","README"]`)
	Equal(t, "history", p.Subjects()+p.Sh("git status --porcelain"), "First")
}

func TestLintFixStagesWhatItFixed(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{
		"lint.txt": "var\n", "partly.txt": "a\n", "ugly.txt": "UGLY\n", "other.txt": "a\n",
		".ralph/config.yaml": `gates:
  test: "false"
  format: {run: '! grep UGLY {files}', fix: 'perl -pi -e s/UGLY/neat/ {files}'}
  lint: {run: '! grep -e var -e eval *.txt', fix: 'touch cache; perl -pi -e "s/var/let UGLY/" *.txt; false'}
`,
	})
	p.Sh(`echo var >> partly.txt; git add partly.txt; echo unready >> partly.txt; echo eval >> other.txt
		echo UGLY > new.txt`)
	Contains(t, p.ExecInBox(3, "lint-fix"),
		"Fixed and staged: lint.txt\nFixed and staged: new.txt\nFixed, and left for you to stage: partly.txt\n",
		"other.txt:eval", "not all could be fixed")
	Equal(t, "status", p.Sh("git status --porcelain"),
		"M  lint.txt\nA  new.txt\n M other.txt\nMM partly.txt\n?? .ralph/")
	Equal(t, "files", p.Sh("git show :lint.txt :partly.txt; cat partly.txt ugly.txt"),
		"let neat\na\nvar\na\nlet neat\nunready\nUGLY")
	Equal(t, "saved", p.Sh("git show "+p.SavedRefs("before-fix")[0]+":partly.txt"), "a\nvar\nunready")

	p.Sh("git checkout other.txt")
	Contains(t, p.ExecInBox(0, "lint-fix", "--all", "--json"), `"staged":["ugly.txt"],"unstaged":[],"remaining":[]`)
	Contains(t, p.ExecInBox(3, "lint-fix", "--gate=lint=off", "--gate=format=off"), "no format or lint gate")
}
