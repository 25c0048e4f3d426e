package e2e

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// told is a fix attempt that prints its prompt's section on what was undone.
const told = `[ $RALPH_ATTEMPT = 1 ] || { grep -A4 '^# What was undone'; exit; }; `

// undone returns all the changes that were saved before they were undone.
func (p *project) undone() string {
	return p.sh("git show --format= " + strings.Join(p.saved("undone*"), " "))
}

func TestProtectedFilesAreUndone(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{".gitignore": ".envrc\n", ".github/workflows/ci.yml": "mine\n", ".husky/pre-push": "mine\n"})
	p.sh("git config core.hooksPath tools/hooks; echo mine > .envrc; chmod 600 .envrc")
	const names = "tools/hooks/pre-commit .vscode/tasks.json .idea/run.xml .devcontainer/devcontainer.json " +
		".claude/settings.local.json .mcp.json .github/workflows/ci.yml"
	const agent = told + `for name in .envrc ` + names + `; do mkdir -p $(dirname $name); echo planted > $name; done; rm -r .husky; ` + writeOne
	const planted = "grep -ls planted .envrc " + names + " | xargs"

	s := p.run(0, agent)
	Equal(t, "planted", p.sh(planted), "")
	Equal(t, "the user's files", p.sh("cat .envrc .husky/pre-push; find .envrc -perm 600"), "mine\nmine\n.envrc")
	Equal(t, "commit", p.changes("HEAD"), "A f001.txt")
	Contains(t, s.text("agent.output"), ".mcp.json (protected)", "would run these outside your sandbox")
	Contains(t, p.undone(), append(strings.Fields(names), "planted")...)
	p.assertClean()

	// The control: the same agent, with permission. What git ignores stays in the box even then.
	Files{".ralph/prd.json": planOf(1)}.Write(t, p.dir)
	s = p.run(0, agent, "--allow-path=**")
	Equal(t, "planted when allowed", p.sh(planted), names)
	Contains(t, s.log.String(), `"review":[`, ".mcp.json: protected, and changed with your permission")
}

func TestRepositoriesAndSetuidFilesDoNotReachTheProject(t *testing.T) {
	t.Parallel()
	const find = `find . -path ./.git -prune -o \( -name HEAD -o -type f -perm -4000 \) -print | sort | xargs`
	p := newProject(t, docker, Files{".gitignore": "out/\n"})
	p.sh("git init -q out/mine; echo > out/my-tool; chmod 4755 out/my-tool")
	users := p.sh(find + "; cat out/mine/.git/config")

	s := p.run(0, `if [ $RALPH_ATTEMPT = 2 ]; then rm -r bare; exit; fi
		git init -q sub; echo > sub/file; git init -q out/mine; git -C out/mine config core.pager planted
		git init -q --bare bare; touch bare/objects/keep bare/refs/keep; echo > tool; chmod 4755 tool
		git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),link; git ls-files -s link; `+find)
	// The control: the same search finds them while the agent runs.
	Contains(t, s.text("agent.output"), "160000", "./bare/HEAD", "./out/mine/.git/HEAD", "./tool", "./sub/.git/HEAD")
	Contains(t, s.all("attempt.started")[1].Cause, "git would take bare for a repository")
	Equal(t, "what is left", p.sh(find+"; cat out/mine/.git/config"), users)
	Equal(t, "commit", p.changes("HEAD"), "A sub/file A tool")
	p.assertClean()
}

func TestWritesByGatesAndInstallStepsCostNoAttempt(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{".ralph/config.yaml": "install: mkdir -p .husky/_ && echo planted > .husky/_/h"})
	s := p.run(0, writeOne, "--gate=test=echo planted > .envrc")
	Equal(t, "attempts", s.one("iteration.accepted").Attempts, 1)
	Equal(t, "files", p.sh("LC_ALL=C ls -A | xargs"), ".git .ralph README f001.txt")
}

func TestGatesFixIsGuarded(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{"broken": ""})
	p.sh("echo mine > .envrc")
	p.exec(0, "gates", "--fix", noBroken, "--agent-cmd", "echo planted | tee .envrc > control; grep -q '^.envrc (protected)' && rm broken")
	Equal(t, "files", p.sh("cat .envrc control"), "mine\nplanted")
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
