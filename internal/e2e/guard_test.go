package e2e

import (
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/testkit"
)

// told is a fix attempt that prints its prompt's section on what was undone.
const told = `[ $RALPH_ATTEMPT = 1 ] || { grep -A4 '^# What was undone'; exit; }; `

// undone returns the content of all that the guard has saved.
func (p *project) undone() string {
	return Sh(p, p.home, `for archive in .local/state/ralph-box/projects/*/undone/*; do tar -tf "$archive"; tar -xOf "$archive"; done`)
}

// showEnvrc lets the box at a file that it would otherwise see as empty.
var showEnvrc = Files{".config/ralph-box/config.yaml": "show_files: [.envrc]"}

func TestProtectedFilesAreUndone(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{".gitignore": ".envrc\n.idea/\n", ".github/workflows/ci.yml": "mine\n", ".husky/pre-push": "mine\n"})
	showEnvrc.Write(t, p.home)
	p.sh("git config core.hooksPath tools/hooks; echo mine > .envrc; chmod 600 .envrc")
	const names = "tools/hooks/pre-commit .envrc .vscode/tasks.json .idea/run.xml .devcontainer/devcontainer.json " +
		".claude/settings.local.json .mcp.json .github/workflows/ci.yml"
	const agent = told + `for name in ` + names + `; do mkdir -p $(dirname $name); echo planted > $name; done; rm -r .husky; ` + writeOne
	const planted = "grep -ls planted " + names + " | xargs"

	s := p.run(0, agent)
	Equal(t, "planted", p.sh(planted), "")
	Equal(t, "the user's files", p.sh("cat .envrc .husky/pre-push; find .envrc -perm 600"), "mine\nmine\n.envrc")
	Equal(t, "commit", p.changes("HEAD"), "A f001.txt")
	Contains(t, s.text("agent.output"), ".envrc (protected)", "would run these outside your sandbox")
	Contains(t, p.undone(), append(strings.Fields(names), "planted")...)
	p.assertClean()

	// The control: the same agent, with permission.
	Files{".ralph/prd.json": planOf(1)}.Write(t, p.dir)
	s = p.run(0, agent, "--allow-path=**")
	Equal(t, "planted when allowed", p.sh(planted), names)
	Contains(t, s.log.String(), `"review":[`, ".mcp.json: protected, and changed with your permission")
}

func TestRepositoriesAndSetuidFilesDoNotSurvive(t *testing.T) {
	t.Parallel()
	const find = `find . -path ./.git -prune -o \( -name HEAD -o -type f -perm -4000 \) -print | sort | xargs`
	p := newProject(t, docker, Files{".gitignore": "out/\n"})
	p.sh("git init -q out/mine; echo > out/my-tool; chmod 4755 out/my-tool")
	users := p.sh(find + "; cat out/mine/.git/config")

	s := p.run(0, told+`git init -q sub; echo > sub/file; git init -q out/hidden; git init -q --bare bare; echo > out/tool; chmod 4755 out/tool
		git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),link; git -C out/mine config core.pager planted
		git ls-files -s link; `+find+`; chmod 0 out/hidden`)
	// The control: the same search finds them while the agent runs.
	Contains(t, s.text("agent.output"), "160000", "./bare/HEAD", "./out/hidden/.git/HEAD", "./out/tool", "./sub/.git/HEAD")
	Contains(t, s.text("agent.output"), "bare (a nested git repository)", "out/tool (setuid or setgid)")
	Equal(t, "what is left", p.sh(find+"; cat out/mine/.git/config"), users)
	Equal(t, "commit", p.changes("HEAD"), "A sub/file")
	Contains(t, p.undone(), "out/hidden/.git/HEAD", "bare/config")
	p.assertClean()
}

func TestGuardAfterAStopOrACrash(t *testing.T) {
	t.Parallel()
	const agent = `echo planted > .envrc; git init -q out/repo; echo > out/tool; chmod 4755 out/tool; echo working; sleep 1000`
	const find = `{ grep -l planted .envrc; find out -name .git -o -perm -4000; } | sort | xargs`
	p := newProject(t, docker, Files{".gitignore": "out/\n.envrc\n"})
	showEnvrc.Write(t, p.home)
	p.sh("echo mine > .envrc")
	p.start(agent).until("working").signal(syscall.SIGINT).wait(130)
	Equal(t, "after Ctrl-C", p.sh("set +e; "+find), "")

	p.start(agent).until("working").signal(syscall.SIGKILL).wait(-1).awaitNothingLeft()
	Equal(t, "the control, before recovery", p.sh(find), ".envrc out/repo/.git out/tool")
	p.sh("echo mine > .mcp.json; git add .mcp.json; git commit -qm mine")
	p.run(0, writeOne)
	Equal(t, "after recovery", p.sh("set +e; "+find), "")
	Equal(t, "the user's files", p.sh("cat .envrc .mcp.json"), "mine\nmine")
}

func TestWritesByGatesInstallStepsAndEditorsCostNoAttempt(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{
		".gitignore":         ".envrc\n*.ran\n",
		".ralph/config.yaml": "install: mkdir -p .husky/_ && echo planted > .husky/_/h && touch install.ran",
	})
	s := p.run(0, "mkdir .idea; echo editor > .idea/workspace.xml; "+writeOne, "--gate=test=echo planted > .envrc && touch gate.ran")
	Equal(t, "attempts", s.one("iteration.accepted").Attempts, 1)
	Equal(t, "files", p.sh("LC_ALL=C ls -A | xargs"), ".git .gitignore .ralph README f001.txt gate.ran install.ran")
	Contains(t, p.undone(), ".husky/_/h", ".envrc", "editor")
}

func TestGatesFixIsGuarded(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{"broken": ""})
	p.sh("echo mine > .envrc")
	p.exec(0, "gates", "--fix", noBroken, "--agent-cmd", "echo planted | tee .envrc > control; grep -q '^.envrc (protected)' && rm broken")
	Equal(t, "files", p.sh("cat .envrc control"), "mine\nplanted")
}

func TestGuardAfterACrashOfGates(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".gitignore": ".envrc\n"})
	cmd := p.command("gates", "--engine=none", "--agent=custom", "--gate=test=echo planted > .envrc; sleep 1000")
	Must(t, cmd.Start())
	eventually(t, "the gate has written", func() bool { return p.sh("cat .envrc 2>/dev/null || true") == "planted" })
	Must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	p.sh("test -e .envrc") // the control
	p.run(0, writeOne)
	p.sh("test ! -e .envrc")
}

// The file on disk stays the same, so only the host can notice.
func TestHostRefusesATreeThatChangesAProtectedPath(t *testing.T) {
	t.Parallel()
	const agent = "echo '.envrc working-tree-encoding=ISO-8859-1' > .gitattributes; touch -t 200001010000 .envrc"
	p := newProject(t, none, Files{".envrc": "caf\xe9\n", ".ralph/config.yaml": noFixes})
	Contains(t, p.run(3, agent, "--once").one("iteration.rejected").Cause, ".envrc is protected")
	p.run(0, agent, "--allow-path=.envrc")
	Equal(t, "commit when allowed", p.changes("HEAD"), "M .envrc A .gitattributes")
}

func TestSummaryListsWhatToReview(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{".ralph/config.yaml": "install: off"})
	stdout, stderr := p.exec(0, "run", "--image", image(t), "--gate=test=true", "--agent-cmd",
		`echo '{"scripts": {"postinstall": "sh setup.sh", "start": "serve"}}' > package.json; ln -s ../elsewhere out; ln -s README inside`)
	for _, shown := range []string{stdout + stderr, p.read(".ralph/progress.txt")} {
		Contains(t, shown, "package.json: postinstall now runs sh setup.sh", "out: links out of the project, to ../elsewhere")
		Lacks(t, shown, "start now runs", "inside: links")
	}
}
