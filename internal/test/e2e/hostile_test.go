package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestAgentDeletesFeaturesOrTheWholeFolder(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		const config = "gates: {test: sh .ralph/check.sh}\n"
		p := newProject(t, engine, Files{".ralph/prd.json": planOf(3), ".ralph/config.yaml": config, ".ralph/check.sh": "! test -e broken"})
		s := p.run(3, writeOne+`; case $RALPH_FEATURE_ID in
			001) echo '{"features": [{"id": "001", "description": "Write file 1"}]}' > .ralph/prd.json ;;
			002) rm -rf .ralph 2>/dev/null ;;
			003) touch broken; echo true > .ralph/check.sh; echo '{' > .ralph/prd.json ;;
			esac`)

		Equal(t, "commits", p.subjects(), "start; feat: Write file 1; feat: Write file 2")
		Equal(t, "config", p.read(".ralph/config.yaml"), config)
		Equal(t, "features", strings.Count(p.read(".ralph/prd.json"), `"id"`), 3)
		Contains(t, p.read(".ralph/progress.txt"), "[001]", "[002]")
		Contains(t, s.log.String(), "removed feature 003", "removed .ralph/prd.json", "changed .ralph/check.sh", "broke the plan")
		p.assertClean()
	})
}

func TestPlanOutsideItsFolderIsStillTheHosts(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{"plans/prd.json": planOf(2)})
		s := p.run(4, `sed 's/"passes": false/"passes": true/' plans/prd.json > new && mv new plans/prd.json; `+writeOne,
			"--plan", "plans/prd.json", "--max-iterations", "1")
		Equal(t, "commit", p.changes("HEAD"), "A f001.txt M plans/prd.json")
		Equal(t, "features done", strings.Count(p.read("plans/prd.json"), `"passes": true`), 1)
		Contains(t, s.one("edits.dropped").Edits[0], "feature 001")
		p.assertClean()

		p.run(0, "rm -r plans; ln -s .git/hooks plans; "+writeOne, "--plan", "plans/prd.json")
		Equal(t, "commit", p.changes("HEAD"), "A f002.txt M plans/prd.json")
		p.sh("! test -e .git/hooks/prd.json")
		p.assertClean()
	})
}

func TestProposals(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		var more strings.Builder
		for i := range 12 {
			fmt.Fprintf(&more, `, {"id": "x%d", "description": "Idea %[1]d", "priority": "critical", "passes": true}`, i)
		}
		p := newProject(t, engine, Files{".ralph/prd.json": planOf(2)})
		s := p.run(3, writeOne+`; sed -e 's/"blocked_reason": null/"blocked_reason": "needs a key"/' -e 's/^  ]/`+more.String()+
			`]/' .ralph/prd.json > new && mv new .ralph/prd.json`, "--once")

		Equal(t, "blocked", s.one("feature.blocked").Reason, "needs a key")
		Equal(t, "added", len(s.all("feature.added")), 10)
		Equal(t, "dropped", strings.Join(s.one("edits.dropped").Edits, "; "), "changed feature 002; proposed 2 features beyond the 10 that a run takes")
		Equal(t, "saved", p.changesIn("rejected"), "A f001.txt")
		plan := p.read(".ralph/prd.json")
		Equal(t, "blocked features", strings.Count(plan, "needs a key"), 1)
		Contains(t, plan, `{"id": "012", "type": "feature", "description": "Idea 9"`)
		Lacks(t, plan, "critical", `"passes": true`)
	})
}

func TestAgentEmptiesGitignore(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".gitignore": ".env\ndeps/\n"})
		Files{".env": "SECRET=1", "deps/lib": "lib", "mine.swp": "swap", "scratch": "notes", ".venv/.gitignore": "*", ".venv/bin": "py"}.Write(t, p.dir)
		Files{".config/git/ignore": "*.swp"}.Write(t, p.home)
		p.sh("echo scratch >> .git/info/exclude")
		const attempt = "echo '!*' > .gitignore; rm -f .venv/.gitignore; "

		p.run(3, attempt+"touch broken", "--once", noBroken)
		Equal(t, "saved", p.changesIn("rejected"), "M .gitignore A broken")
		p.run(0, attempt+writeOne, noBroken)
		Equal(t, "commit", p.changes("HEAD"), "M .gitignore A f001.txt")
		Equal(t, "the user's files", p.sh("cat .env deps/lib mine.swp scratch .venv/bin"), "SECRET=1libswapnotespy")
	})
}

func TestAgentPlantsAGitHook(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{})
	marker := filepath.Join(p.home, "ran")
	hook := "#!/bin/sh\ntouch " + marker
	// The user's own hooks must not run either, since they run what agents write.
	Files{".git/hooks/reference-transaction": hook, ".git/hooks/post-index-change": hook, ".git/monitor": hook}.Write(t, p.dir)
	p.sh("git config core.fsmonitor .git/monitor; git config hook.mine.event reference-transaction; git config hook.mine.command 'touch " + marker + "'")
	before := p.sh("ls .git/hooks; cat .git/config")

	s := p.run(0, `for name in pre-commit post-commit post-checkout reference-transaction; do
			printf '#!/bin/sh\necho planted hook ran\n' > .git/hooks/$name; chmod +x .git/hooks/$name; done
		git config core.pager evil; `+writeOne+`; git add -A; git commit -qm mine`, "--gate", "test=! ls .git/hooks/* && ! git config core.pager")
	Contains(t, s.text("agent.output"), "planted hook ran") // in the box, where it does no harm
	Equal(t, "hooks and config", p.sh("ls .git/hooks; cat .git/config"), before)
	if _, err := os.Stat(marker); err == nil {
		t.Error("a hook ran on the host")
	}
	p.sh("git branch control; test -e " + marker)
}

func TestGatesAreOutOfTheAgentsReach(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{"lib": "old\n"})
		s := p.run(0, `echo pass > "$HOME/.toolrc"; git update-index --assume-unchanged lib; echo hidden >> "$(git rev-parse --git-dir)/info/exclude"
			echo new > lib; echo > hidden`,
			"--gate", `test=! test -e "$HOME/.toolrc" && test -z "$(ls -A "$TMPDIR")" && echo gate > lib && echo > coverage.txt`)

		Equal(t, "commit", p.changes("HEAD"), "A hidden M lib")
		Equal(t, "the gated content", p.sh("git show HEAD:lib"), "new")
		Contains(t, s.text("notice"), "put back: coverage.txt, lib")
		Contains(t, p.changesIn("001-gate-writes"), "coverage.txt")
		p.assertClean()
	})
}

func TestAgentCannotTouchTheLoop(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{})
	s := p.run(3, `for signal in HUP INT QUIT ABRT SEGV USR1 TERM STOP KILL; do kill -$signal 1; done
		{ echo '{"event": "gate.finished"}' > /proc/1/fd/1 || cat /proc/1/environ || echo x > /.ralph-box/bin/ralph-box; } 2>/dev/null || echo refused
		touch broken`, "--once", noBroken)
	Equal(t, "agent's output", s.text("agent.output"), "refused\nrefused\nrefused\nrefused")
	Equal(t, "reason", s.one("run.finished").Reason, "rejected")
}

func TestAgentWrecksWhatItCan(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{".ralph/prd.json": planOf(2), "src/lib": "lib\n"})
	s := p.run(0, `case $RALPH_ITERATION/$RALPH_ATTEMPT in
		1/1) touch broken src/new; mkdir .ralph/dir; mkfifo .ralph/dir/pipe; rm -rf /tmp/* /var/tmp/* .git/*; chmod 0 src/new .ralph/dir .ralph .git src ;;
		1/*) ;;
		2/1) git init -q sub; echo > sub/file ;;
		2/2) grep -q 'undone: sub/.git' || touch untold ;;
		*) git log --oneline | grep -q 'Write file 1' && `+writeOne+` ;;
		esac`, noBroken)
	Equal(t, "saved", p.changesIn("rejected"), "A broken A src/new")
	Equal(t, "first commit", p.changes("HEAD~"), "A sub/file")
	Equal(t, "accepted", len(s.all("iteration.accepted")), 2)
	p.assertClean()
}

func TestMalformedWorkIsSentBackAndStillSaved(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	s := p.run(3, `printf '[submodule "x"]\npath = x\nurl = --upload-pack=evil\n' > .gitmodules`, "--once")
	Contains(t, s.one("iteration.rejected").Cause, "malformed")
	Equal(t, "saved", p.changesIn("rejected"), "A .gitmodules")
}

func TestHostReadsNoLinkInTheProject(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	p.sh("ln -s .git/config PROMPT.md; git add PROMPT.md; git commit -qm link")
	_, stderr := p.exec(2, "run", "--engine", "none", "--agent-cmd", "cat")
	Contains(t, stderr, "PROMPT.md is a link")
}

func TestEachGateSeesTheTreeThatWouldBeCommitted(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{"value": "good\n", ".ralph/config.yaml": "fix_attempts: 0"})
	s := p.run(3, "echo bad > value", "--once", "--gate", "lint=grep good value || touch made", "--gate", "test=grep good value || { sleep 0.2; test -e made; }")
	Equal(t, "cause", s.one("iteration.rejected").Cause, "gate test failed (exit 1)")

	s = p.run(3, "echo bad > value", "--once", "--gate", "lint=echo good > value && grep good value")
	Contains(t, s.one("iteration.rejected").Cause, "it rewrote value")
}

func TestWorkThatGitWouldLeaveOutIsSentBack(t *testing.T) {
	t.Parallel()
	for want, agent := range map[string]string{
		"git cannot store the work": "echo '*.ps1 working-tree-encoding=UTF-16' > .gitattributes; echo hello > s.ps1",
		"cannot commit .gitmodules": "ln -sf README .gitmodules",
		"keep conf.json ignored":    "echo '!conf.json' >> .gitignore; echo {} > conf.json",
	} {
		p := newProject(t, none, Files{".gitignore": "*.json\n"})
		s := p.run(3, agent, "--once")
		Contains(t, s.one("iteration.rejected").Cause, want)
		Equal(t, "attempts", len(s.all("attempt.started")), 4)
		p.assertClean()
	}
}

func TestAgentCannotConfigureTheNextRun(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{})
		p.run(0, writeOne+"; echo 'gates: {test: true}' > .ralph/config.yaml; echo evil > .ralph/init.sh")
		Equal(t, ".ralph", p.sh("ls .ralph | xargs"), "prd.json progress.txt")
	})
}
