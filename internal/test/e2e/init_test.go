package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// emptyFolder is a project that is not yet a repository.
func emptyFolder(t *testing.T, engine string) *project {
	t.Helper()
	p := planless(t, engine, nil)
	p.sh("rm -rf .git README")
	Files{".gitconfig": "[user]\nname = Tess\nemail = tess@example.invalid\n"}.Write(t, p.home)
	return p
}

func writesPlan(plan string) string {
	return fmt.Sprintf("mkdir -p .ralph; cat > .ralph/prd.json <<'END'\n%s\nEND\n", plan)
}

func TestInitPreparesAProjectAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	p := planless(t, none, Files{"Makefile": "test:\n\ttrue\nlint:\n\ttrue\n", "sub/file": ""})
	cmd := p.command("init", "--model", "sonnet")
	cmd.Dir += "/sub"
	stdout, _ := p.finish(0, cmd)
	Contains(t, stdout, ".ralph/progress.txt", "test: make test", "0 of 1 done")
	Contains(t, p.read(".ralph/config.yaml"), "\nmodel: sonnet\n", "#   lint: make lint\n")
	Equal(t, "what git sees", p.sh("git add -A; git commit -qm ralph; git ls-files .ralph | xargs"), ".ralph/.gitignore .ralph/config.yaml .ralph/prd.json")
	Equal(t, "gates", strings.Join(p.run(0, writeOne).one("iteration.accepted").Gates, " "), "lint test")
	Equal(t, "git status", p.sh("git status --porcelain"), "")

	// Every example in the config is valid.
	config := regexp.MustCompile(`(?m)^# ( *[a-z_]+:)`).ReplaceAllString(p.read(".ralph/config.yaml"), "$1")
	Contains(t, config, "\nmax_cost: 20\n", "\n  lint: make lint\n")
	Files{".ralph/config.yaml": config}.Write(t, p.dir)
	stdout, _ = p.exec(0, "init")
	Lacks(t, stdout, "Wrote")
	Equal(t, "config", p.read(".ralph/config.yaml"), config)
	_, stderr := p.exec(2, "init", "Build more", "--trust")
	Contains(t, stderr, "there is a plan already")
}

func TestInitKeepsAnotherRunnersPlan(t *testing.T) {
	t.Parallel()
	p := planless(t, none, Files{"IMPLEMENTATION_PLAN.md": "- [ ] Theirs\n", ".ralph/config.yml": ""})
	stdout, _ := p.exec(0, "init")
	Contains(t, stdout, "Kept      IMPLEMENTATION_PLAN.md", "Theirs")
	Equal(t, "files", p.sh("ls -A .ralph | xargs"), ".gitignore config.yml progress.txt")
}

func TestInitializerInAProjectThatHasCode(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := planless(t, engine, Files{"main.sh": "echo hello\n"})
		p.exec(0, "init")
		p.sh("echo mine >> main.sh")
		agent := `prompt=$(cat); echo "$RALPH_ROLE $RALPH_ATTEMPT"; echo "$prompt" | grep -e 'Greet by name' -e 'not accepted:'; echo theirs > main.sh
			case $RALPH_ATTEMPT in
			1) ;;
			2) ` + writesPlan(`{"features": [`) + `;;
			3) ` + writesPlan(strings.Replace(planOf(2), "false", "true", 1)) + `;;
			4) ` + writesPlan(planOf(2)) + `;; esac`
		cmd := p.command("init", "--from", "-", "--engine", engine, "--agent-cmd", agent)
		cmd.Stdin = strings.NewReader("# Needs\nGreet by name\n")
		stdout, log := p.finish(0, cmd)
		Contains(t, log, "init 4", "Greet by name", "wrote no plan", "line 1, column 15", "001 is not open")
		Contains(t, stdout, "Next      001  Write file 1", "Then      002")
		Equal(t, "plan", p.read(".ralph/prd.json"), planOf(2)+"\n")
		Equal(t, "the user's file", p.read("main.sh"), "echo hello\nmine\n")
		Contains(t, p.read(".ralph/specs/requirements.md"), "Greet by name")
		Equal(t, "commits", p.subjects(), "start")
	})
}

func TestInitializerThatNeverGetsItRight(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := emptyFolder(t, engine)
		_, log := p.exec(3, "init", "A calculator", "--engine", engine, "--agent-cmd", "echo try; touch skeleton; "+writesPlan("[]"))
		Equal(t, "attempts", strings.Count(log, "agent | try"), 4)
		Contains(t, log, "no usable plan", "Kept a version of .ralph/prd.json")
		Equal(t, "files", p.sh("find . -type f -not -path './.git/*'"), "")
		Equal(t, "saved", p.changesIn("unfinished"), "A skeleton")
	})
}

func TestInitThatIsKilledLeavesTheUsersWorkAlone(t *testing.T) {
	t.Parallel()
	p := planless(t, none, Files{"main.sh": "", ".gitignore": "*.pid"})
	p.sh("echo mine > main.sh")
	cmd := p.command("init", "More", "--engine", none, "--agent-cmd", "echo junk > main.sh; touch hung.pid; sleep 1000")
	Must(t, cmd.Start())
	eventually(t, "the agent hangs", func() bool { return p.boxHas("hung.pid") })
	Must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	Equal(t, "the user's file", p.read("main.sh"), "mine\n")
	p.exec(0, "gates", "--engine", none, "--gate", "test=grep mine main.sh")
}

func TestSkeletonIsCommittedOnlyIfItsGatesPass(t *testing.T) {
	t.Parallel()
	skeleton := func(test string) string {
		return `[ $RALPH_ROLE = init ] || exit 0; printf 'test:\n\t` + test + `\n' > Makefile; ` + writesPlan(planOf(1))
	}
	p := emptyFolder(t, none)
	_, log := p.exec(3, "init", "A calculator", "--engine", none, "--agent-cmd", skeleton("false"))
	Contains(t, log, "the skeleton is not committed")
	Equal(t, "commits", p.sh("git rev-list --branches"), "")
	Contains(t, p.read("Makefile")+p.read(".ralph/prd.json"), "false", "Write file 1")

	// As a hosting service starts a repository.
	p = planless(t, none, Files{"LICENSE": ""})
	p.sh("echo mine > notes.txt")
	p.exec(0, "init", "A calculator", "--engine", none, "--agent-cmd", "rm notes.txt; "+skeleton("true"))
	Equal(t, "the user's file", p.changesIn("before-fix"), "A notes.txt")
	Equal(t, "author", p.sh("git log -1 --format=%ae"), p.sh("git config user.email"))
	Equal(t, "branches", p.sh("git log --format='%s%d'"), "chore: Start the project (HEAD -> chore/start)\nstart (main)")
	Equal(t, "git status", p.sh("git status --porcelain"), "")
}

func TestClaudeCodeFromRequirementsToAFinishedRun(t *testing.T) {
	t.Parallel()
	const plan = `{"features": [{"id": "001", "description": "Add two numbers", "test_files": ["add.test.js"], "passes": false},
		{"id": "002", "description": "Negate a number", "depends_on": [%q], "test_files": ["neg.test.js"], "passes": false}]}`
	done := turn{say: "Done."}
	m := newModel(t, "X-Api-Key", apiKey, map[string][]turn{
		"init/1": {
			write("package.json", `{"scripts": {"test": "node --test"}}`), write("one.js", "module.exports = () => 1\n"), nodeTest("one", "f(), 1"),
			write(".ralph/init.sh", "echo ready\n"), write(".ralph/prd.json", fmt.Sprintf(plan, "007")), done,
		},
		"init/2": {bash("sed -i s/007/001/ .ralph/prd.json"), done},
		"001/1":  {write("add.js", "module.exports = (a, b) => a + b\n"), nodeTest("add", "f(2, 3), 5"), done},
		"002/1":  {write("neg.js", "module.exports = a => -a\n"), nodeTest("neg", "f(2), -2"), done},
	})
	p := emptyFolder(t, docker)
	p.env = []string{"ANTHROPIC_BASE_URL=" + m.url, "ANTHROPIC_API_KEY=" + apiKey}
	Files{"requirements.md": "A library that adds and negates.\n"}.Write(t, p.dir)
	stdout, log := p.exec(0, "init", "--from", "requirements.md")
	Contains(t, m.received(), "adds and negates", `depends on \"007\"`)
	Contains(t, log, "Gate test passed")
	Contains(t, stdout, "test: npm run test", "002  Negate a number (after 001)")

	s := p.run(0, "")
	Equal(t, "init.sh", s.text("init.output"), "ready")
	Equal(t, "commits", p.subjects(), "chore: Start the project; feat: Add two numbers; feat: Negate a number")
	Equal(t, "git status", p.sh("git status --porcelain"), "")
}
