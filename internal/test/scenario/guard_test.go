package scenario

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// printsWhatWasUndone starts an agent whose fix attempt only prints its prompt's section on what was undone.
const printsWhatWasUndone = `[ $RALPH_ATTEMPT = 1 ] || { grep -A4 '^# What was undone'; exit; }; `

// undoneChanges returns all the changes that were saved before they were undone.
func undoneChanges(p *Project) string {
	return p.Sh("git show --format= " + strings.Join(p.SavedRefs("undone*"), " "))
}

func TestProtectedFilesAreUndone(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{
		".gitignore":               ".envrc\n",
		".github/workflows/ci.yml": "mine\n",
		".husky/pre-push":          "mine\n",
	})
	p.Sh("git config core.hooksPath tools/hooks; echo mine > .envrc; chmod 600 .envrc")
	const names = "tools/hooks/pre-commit .vscode/tasks.json .idea/run.xml .devcontainer/devcontainer.json " +
		".claude/settings.local.json .mcp.json .github/workflows/ci.yml"
	const agent = printsWhatWasUndone + `for name in .envrc ` + names + `; do mkdir -p $(dirname $name)
		echo planted > $name; done; rm -r .husky; ` + WriteOne
	const planted = "grep -ls planted .envrc " + names + " | xargs"

	s := p.Run(0, agent)
	Equal(t, "planted", p.Sh(planted), "")
	Equal(t, "the user's files", p.Sh("cat .envrc .husky/pre-push; find .envrc -perm 600"), "mine\nmine\n.envrc")
	Equal(t, "commit", p.Changes("HEAD"), "A f001.txt")
	Contains(t, s.Text("agent.output"), ".mcp.json (protected)", "would run these outside your sandbox")
	Contains(t, undoneChanges(p), append(strings.Fields(names), "planted")...)
	p.AssertClean()

	// The control: the same agent, with permission. What git ignores stays in the box even then.
	p.WriteFile(".ralph/prd.json", PlanOf(1))
	s = p.Run(0, agent, "--allow-path=**")
	Equal(t, "planted when allowed", p.Sh(planted), names)
	Contains(t, s.Stdout.String(), `"review":[`, ".mcp.json: protected, and changed with your permission")
}

func TestRepositoriesAndSetuidFilesDoNotReachTheProject(t *testing.T) {
	t.Parallel()
	const find = `find . -path ./.git -prune -o \( -name HEAD -o -type f -perm -4000 \) -print | sort | xargs`
	p := NewProject(t, Files{".gitignore": "out/\n"})
	p.Sh("git init -q out/mine; echo > out/my-tool; chmod 4755 out/my-tool")
	users := p.Sh(find + "; cat out/mine/.git/config")

	s := p.Run(0, `if [ $RALPH_ATTEMPT = 2 ]; then rm -r bare; exit; fi
		git init -q sub; echo > sub/file; git init -q out/mine; git -C out/mine config core.pager planted
		git init -q --bare bare; touch bare/objects/keep bare/refs/keep; echo > tool; chmod 4755 tool
		git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),link; git ls-files -s link; `+find)
	// The control: the same search finds them while the agent runs.
	Contains(t, s.Text("agent.output"), "160000", "./bare/HEAD", "./out/mine/.git/HEAD", "./tool", "./sub/.git/HEAD")
	Contains(t, s.All("attempt.started")[1].Cause, "git would take bare for a repository")
	Equal(t, "what is left", p.Sh(find+"; cat out/mine/.git/config"), users)
	Equal(t, "commit", p.Changes("HEAD"), "A sub/file A tool")
	p.AssertClean()
}

func TestWritesByGatesAndInstallStepsCostNoAttempt(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/config.yaml": "install: mkdir -p .husky/_ && echo planted > .husky/_/h"})
	s := p.Run(0, WriteOne, "--gate=test=echo planted > .envrc")
	Equal(t, "attempts", s.One("iteration.accepted").Attempts, 1)
	Equal(t, "files", p.Sh("LC_ALL=C ls -A | xargs"), ".git .ralph README f001.txt")
}

// The file on disk stays the same while its blob changes.
func TestAProtectedFileCannotChangeThroughItsAttributes(t *testing.T) {
	t.Parallel()
	const agent = "echo '.envrc working-tree-encoding=ISO-8859-1' > .gitattributes; touch -t 200001010000 .envrc"
	p := NewProject(t, Files{".envrc": "caf\xe9\n", ".ralph/config.yaml": NoFixes})
	Contains(t, p.Run(3, agent, "--once").One("iteration.rejected").Cause, ".envrc (protected)")
	p.Run(0, agent, "--allow-path=.envrc")
	Equal(t, "commit when allowed", p.Changes("HEAD"), "M .envrc A .gitattributes")
}

func TestSummaryListsWhatToReview(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/config.yaml": "install: off"})
	stdout, stderr := p.Exec(0, "run", "--engine=none", "--gate=test=true", "--agent-cmd",
		`echo '{"scripts": {"postinstall": "sh setup.sh", "start": "serve"}}' > package.json; ln -s ../elsewhere out
			ln -s README inside`)
	for _, shown := range []string{stdout + stderr, p.Read(".ralph/progress.txt")} {
		Contains(t, shown, "package.json: postinstall now runs sh setup.sh",
			"out: links out of the project, to ../elsewhere")
		Lacks(t, shown, "start now runs", "inside: links")
	}
}
