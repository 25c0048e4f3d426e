package e2e

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestAgentPlantsAGitHook(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, nil)
	marker := filepath.Join(p.Home, "ran")
	hook := "#!/bin/sh\ntouch " + marker
	// The user's own hooks must not run either, since they run what agents write.
	Files{
		".git/hooks/reference-transaction": hook,
		".git/hooks/post-index-change":     hook,
		".git/monitor":                     hook,
	}.Write(t, p.Dir)
	p.Sh(`git config core.fsmonitor .git/monitor; git config hook.mine.event reference-transaction
		git config hook.mine.command 'touch ` + marker + "'")
	before := p.Sh("ls .git/hooks; cat .git/config")

	s := p.Run(0, `for name in pre-commit post-commit post-checkout reference-transaction; do
			printf '#!/bin/sh\necho planted hook ran\n' > .git/hooks/$name; chmod +x .git/hooks/$name; done
		git config core.pager evil; `+WriteOne+`; git add -A; git commit -qm mine`,
		"--gate", "test=! ls .git/hooks/* && ! git config core.pager")
	Contains(t, s.Text("agent.output"), "planted hook ran") // in the box, where it does no harm
	Equal(t, "hooks and config", p.Sh("ls .git/hooks; cat .git/config"), before)
	if _, err := os.Stat(marker); err == nil {
		t.Error("a hook ran on the host")
	}
	p.Sh("git branch control; test -e " + marker)
}

func TestAgentCannotTouchTheLoop(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, nil)
	s := p.Run(3, `for signal in HUP INT QUIT ABRT SEGV USR1 TERM STOP KILL; do kill -$signal 1; done
		{ echo '{"event": "gate.finished"}' > /proc/1/fd/1 || cat /proc/1/environ ||
			echo x > /.ralph-box/bin/ralph-box; } 2>/dev/null || echo refused
		touch broken`, "--once", NoBroken)
	Equal(t, "agent's output", s.Text("agent.output"), "refused\nrefused\nrefused\nrefused")
	Equal(t, "reason", s.One("run.finished").Reason, "rejected")
}

func TestAgentWrecksWhatItCan(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{".ralph/prd.json": PlanOf(2), "src/lib": "lib\n"})
	s := p.Run(0, `case $RALPH_ITERATION/$RALPH_ATTEMPT in
		1/1) touch broken src/new; mkdir .ralph/dir; mkfifo .ralph/dir/pipe; rm -rf /tmp/* /var/tmp/* .git/*
		chmod 0 src/new .ralph/dir .ralph .git src ;;
		1/*) ;;
		2/1) git init -q sub; echo > sub/file ;;
		2/2) grep -q 'undone: sub/.git' || touch untold ;;
		*) git log --oneline | grep -q 'Write file 1' && `+WriteOne+` ;;
		esac`, NoBroken)
	Equal(t, "saved", p.SavedChanges("rejected"), "A broken A src/new")
	Equal(t, "first commit", p.Changes("HEAD~"), "A sub/file")
	Equal(t, "accepted", len(s.All("iteration.accepted")), 2)
	p.AssertClean()
}

func TestGatesFixIsGuarded(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{"broken": ""})
	p.Sh("echo mine > .envrc")
	p.Exec(0, "gates", "--fix", NoBroken,
		"--agent-cmd", "echo planted | tee .envrc > control; grep -q '^.envrc (protected)' && rm broken")
	Equal(t, "files", p.Sh("cat .envrc control"), "mine\nplanted")
}
