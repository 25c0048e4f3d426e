package scenario

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestAgentDeletesFeaturesOrTheWholeFolder(t *testing.T) {
	t.Parallel()
	const config = "gates: {test: sh .ralph/check.sh}\n"
	p := NewProject(t, Files{
		".ralph/prd.json":    PlanOf(3),
		".ralph/config.yaml": config,
		".ralph/check.sh":    "! test -e broken",
	})
	s := p.Run(3, WriteOne+`; case $RALPH_FEATURE_ID in
		001) echo '{"features": [{"id": "001", "description": "Write file 1"}]}' > .ralph/prd.json ;;
		002) rm -rf .ralph 2>/dev/null ;;
		003) touch broken; echo true > .ralph/check.sh; echo '{' > .ralph/prd.json ;;
		esac`)

	Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; feat: Write file 2")
	Equal(t, "config", p.Read(".ralph/config.yaml"), config)
	Equal(t, "features", strings.Count(p.Read(".ralph/prd.json"), `"id"`), 3)
	Contains(t, p.Read(".ralph/progress.txt"), "[001]", "[002]")
	Contains(t, s.Stdout.String(), "removed feature 003", "removed .ralph/prd.json", "changed .ralph/check.sh",
		"broke the plan")
	p.AssertClean()
}

func TestPlanOutsideItsFolderIsStillTheHosts(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"plans/prd.json": PlanOf(2)})
	s := p.Run(4, `sed 's/"passes": false/"passes": true/' plans/prd.json > new && mv new plans/prd.json; `+WriteOne,
		"--plan", "plans/prd.json", "--max-iterations", "1")
	Equal(t, "commit", p.Changes("HEAD"), "A f001.txt M plans/prd.json")
	Equal(t, "features done", strings.Count(p.Read("plans/prd.json"), `"passes": true`), 1)
	Contains(t, s.One("edits.dropped").Edits[0], "feature 001")
	p.AssertClean()

	p.Run(0, "rm -r plans; ln -s .git/hooks plans; "+WriteOne, "--plan", "plans/prd.json")
	Equal(t, "commit", p.Changes("HEAD"), "A f002.txt M plans/prd.json")
	p.Sh("! test -e .git/hooks/prd.json")
	p.AssertClean()
}

func TestProposals(t *testing.T) {
	t.Parallel()
	var more strings.Builder
	for i := range 12 {
		fmt.Fprintf(&more, `, {"id": "x%d", "description": "Idea %[1]d", "priority": "critical", "passes": true}`, i)
	}
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	s := p.Run(3,
		WriteOne+`; sed -e 's/"blocked_reason": null/"blocked_reason": "needs a key"/' -e 's/^  ]/`+more.String()+
			`]/' .ralph/prd.json > new && mv new .ralph/prd.json`, "--once")

	Equal(t, "blocked", s.One("feature.blocked").Reason, "needs a key")
	Equal(t, "added", len(s.All("feature.added")), 10)
	Equal(t, "dropped", strings.Join(s.One("edits.dropped").Edits, "; "),
		"changed feature 002; proposed 2 features beyond the 10 that a run takes")
	Equal(t, "saved", p.SavedChanges("rejected"), "A f001.txt")
	plan := p.Read(".ralph/prd.json")
	Equal(t, "blocked features", strings.Count(plan, "needs a key"), 1)
	Contains(t, plan, `{"id": "012", "description": "Idea 9"`)
	Lacks(t, plan, "critical", `"passes": true`)
}

func TestAgentEmptiesGitignore(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".gitignore": ".env\ndeps/\n"})
	Files{
		".env":             "SECRET=1",
		"deps/lib":         "lib",
		"mine.swp":         "swap",
		"scratch":          "notes",
		".venv/.gitignore": "*",
		".venv/bin":        "py",
	}.Write(t, p.Dir)
	p.WriteHomeFile(".config/git/ignore", "*.swp")
	p.Sh("echo scratch >> .git/info/exclude")
	const attempt = "echo '!*' > .gitignore; rm -f .venv/.gitignore; "

	p.Run(3, attempt+"touch broken", "--once", NoBroken)
	Equal(t, "saved", p.SavedChanges("rejected"), "M .gitignore A broken")
	p.Run(0, attempt+WriteOne, NoBroken)
	Equal(t, "commit", p.Changes("HEAD"), "M .gitignore A f001.txt")
	Equal(t, "the user's files", p.Sh("cat .env deps/lib mine.swp scratch .venv/bin"), "SECRET=1libswapnotespy")
}

func TestGatesAreOutOfTheAgentsReach(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"lib": "old\n"})
	s := p.Run(0, `echo pass > "$HOME/.toolrc"; git update-index --assume-unchanged lib
		echo hidden >> "$(git rev-parse --git-dir)/info/exclude"
		echo new > lib; echo > hidden`,
		"--gate", `test=! test -e "$HOME/.toolrc" && test -z "$(ls -A "$TMPDIR")" && echo gate > lib && `+
			`echo > coverage.txt`)

	Equal(t, "commit", p.Changes("HEAD"), "A hidden M lib")
	Equal(t, "the gated content", p.Sh("git show HEAD:lib"), "new")
	Contains(t, s.Text("notice"), "put back: coverage.txt, lib")
	Contains(t, p.SavedChanges("001-gate-writes"), "coverage.txt")
	p.AssertClean()
}

func TestMalformedWorkIsSentBackAndStillSaved(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	s := p.Run(3, `printf '[submodule "x"]\npath = x\nurl = --upload-pack=evil\n' > .gitmodules`, "--once")
	Contains(t, s.One("iteration.rejected").Cause, "malformed")
	Equal(t, "saved", p.SavedChanges("rejected"), "A .gitmodules")
}

func TestHostReadsNoLinkInTheProject(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Sh("ln -s .git/config PROMPT.md; git add PROMPT.md; git commit -qm link")
	stderr := p.RefusalOf("run", "--engine=none", "--agent-cmd", "cat")
	Contains(t, stderr, "PROMPT.md is a link")
}

func TestEachGateSeesTheTreeThatWouldBeCommitted(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"value": "good\n", ".ralph/config.yaml": NoFixes})
	s := p.Run(3, "echo bad > value", "--once", "--gate", "lint=grep good value || touch made",
		"--gate", "test=grep good value || { sleep 0.2; test -e made; }")
	Equal(t, "cause", s.One("iteration.rejected").Cause, "gate test failed (exit 1)")

	s = p.Run(3, "echo bad > value", "--once", "--gate", "lint=echo good > value && grep good value")
	Contains(t, s.One("iteration.rejected").Cause, "it rewrote value")
}

func TestWorkThatGitWouldLeaveOutIsSentBack(t *testing.T) {
	t.Parallel()
	for want, agent := range map[string]string{
		"git cannot store the work": "echo '*.ps1 working-tree-encoding=UTF-16' > .gitattributes; echo hello > s.ps1",
		"cannot commit .gitmodules": "ln -sf README .gitmodules",
		"keep conf.json ignored":    "echo '!conf.json' >> .gitignore; echo {} > conf.json",
	} {
		p := NewProject(t, Files{".gitignore": "*.json\n"})
		s := p.Run(3, agent, "--once")
		Contains(t, s.One("iteration.rejected").Cause, want)
		Equal(t, "attempts", len(s.All("attempt.started")), 4)
		p.AssertClean()
	}
}

func TestAgentCannotConfigureTheNextRun(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Run(0, WriteOne+"; echo 'gates: {test: true}' > .ralph/config.yaml; echo evil > .ralph/init.sh")
	Equal(t, ".ralph", p.Sh("ls .ralph | xargs"), "prd.json progress.txt")
}
