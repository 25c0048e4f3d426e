package scenario

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func writesPlan(plan string) string {
	return fmt.Sprintf("mkdir -p .ralph; cat > .ralph/prd.json <<'END'\n%s\nEND\n", plan)
}

func TestInitPreparesAProjectAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, Files{"Makefile": "test:\n\ttrue\nlint:\n\ttrue\n", "sub/file": ""})
	cmd := p.Command("init", "--model", "sonnet")
	cmd.Dir += "/sub"
	stdout, _ := p.ExecCommand(0, cmd)
	Contains(t, stdout, ".ralph/progress.txt", "test: make test", "0 of 1 done")
	Contains(t, p.Read(".ralph/config.yaml"), "\nmodel: sonnet\n", "#   lint: make lint\n")
	Equal(t, "what git sees", p.Sh("git add -A; git commit -qm ralph; git ls-files .ralph | xargs"),
		".ralph/.gitignore .ralph/config.yaml .ralph/prd.json")
	Equal(t, "gates", strings.Join(p.Run(0, WriteOne).One("iteration.accepted").Gates, " "), "lint test")
	Equal(t, "git status", p.Sh("git status --porcelain"), "")

	// Every example in the config is valid.
	config := regexp.MustCompile(`(?m)^# ( *[a-z_]+:)`).ReplaceAllString(p.Read(".ralph/config.yaml"), "$1")
	Contains(t, config, "\nmax_cost: 20\n", "\n  lint: make lint\n")
	p.WriteFile(".ralph/config.yaml", config)
	stdout = p.OutputOf("init")
	Lacks(t, stdout, "Wrote")
	Equal(t, "config", p.Read(".ralph/config.yaml"), config)
	stderr := p.RefusalOf("init", "Build more", "--trust")
	Contains(t, stderr, "there is a plan already")
}

func TestInitKeepsAnotherRunnersPlan(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, Files{"IMPLEMENTATION_PLAN.md": "- [ ] Theirs\n", ".ralph/config.yml": ""})
	stdout := p.OutputOf("init")
	Contains(t, stdout, "Kept      IMPLEMENTATION_PLAN.md", "Theirs")
	Equal(t, "files", p.Sh("ls -A .ralph | xargs"), ".gitignore config.yml progress.txt")
}

func TestInitializerInAProjectThatHasCode(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, Files{"main.sh": "echo hello\n"})
	p.Exec(0, "init")
	p.Sh("echo mine >> main.sh")
	agent := `prompt=$(cat); echo "$RALPH_ROLE $RALPH_ATTEMPT"
		echo "$prompt" | grep -e 'Greet by name' -e 'not accepted:'; echo theirs > main.sh
		case $RALPH_ATTEMPT in
		1) ;;
		2) ` + writesPlan(`{"features": [`) + `;;
		3) ` + writesPlan(strings.Replace(PlanOf(2), "false", "true", 1)) + `;;
		4) ` + writesPlan(PlanOf(2)) + `;; esac`
	cmd := p.Command("init", "--from", "-", "--engine=none", "--agent-cmd", agent)
	cmd.Stdin = strings.NewReader("# Needs\nGreet by name\n")
	stdout, log := p.ExecCommand(0, cmd)
	Contains(t, log, "init 4", "Greet by name", "wrote no plan", "line 1, column 15", "001 is not open")
	Contains(t, stdout, "Next      001  Write file 1", "Then      002")
	Equal(t, "plan", p.Read(".ralph/prd.json"), PlanOf(2)+"\n")
	Equal(t, "the user's file", p.Read("main.sh"), "echo hello\nmine\n")
	Contains(t, p.Read(".ralph/specs/requirements.md"), "Greet by name")
	Equal(t, "commits", p.Subjects(), "start")
}

func TestInitializerThatNeverGetsItRight(t *testing.T) {
	t.Parallel()
	p := NewEmptyProject(t)
	_, log := p.Exec(3, "init", "A calculator", "--engine=none",
		"--agent-cmd", "echo try; touch skeleton; "+writesPlan("[]"))
	Equal(t, "attempts", strings.Count(log, "agent | try"), 4)
	Contains(t, log, "no usable plan", "Kept a version of .ralph/prd.json")
	Equal(t, "files", p.Sh("find . -type f -not -path './.git/*'"), "")
	Equal(t, "saved", p.SavedChanges("unfinished"), "A skeleton")
}

func TestSkeletonIsCommittedOnlyIfItsGatesPass(t *testing.T) {
	t.Parallel()
	skeleton := func(test string) string {
		return `[ $RALPH_ROLE = init ] || exit 0; printf 'test:\n\t` + test + `\n' > Makefile; ` + writesPlan(PlanOf(1))
	}
	p := NewEmptyProject(t)
	_, log := p.Exec(3, "init", "A calculator", "--engine=none", "--agent-cmd", skeleton("false"))
	Contains(t, log, "the skeleton is not committed")
	Equal(t, "commits", p.Sh("git rev-list --branches"), "")
	Contains(t, p.Read("Makefile")+p.Read(".ralph/prd.json"), "false", "Write file 1")

	// As a hosting service starts a repository.
	p = NewPlanlessProject(t, Files{"LICENSE": ""})
	p.Sh("echo mine > notes.txt")
	p.Exec(0, "init", "A calculator", "--engine=none", "--agent-cmd", "rm notes.txt; "+skeleton("true"))
	Equal(t, "the user's file", p.SavedChanges("before-fix"), "A notes.txt")
	Equal(t, "author", p.Sh("git log -1 --format=%ae"), p.Sh("git config user.email"))
	Equal(t, "branches", p.Sh("git log --format='%s%d'"),
		"chore: Start the project (HEAD -> chore/start)\nstart (main)")
	Equal(t, "git status", p.Sh("git status --porcelain"), "")
}
