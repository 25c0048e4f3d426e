package scenario

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	workflow      = ".github/workflows/ci.yml"
	editsWorkflow = "echo 22 > " + workflow + "; "
	allowWorkflow = "--allow-path " + workflow
	// thenNothing starts an agent that does nothing after its first attempt.
	thenNothing = "[ $RALPH_ATTEMPT = 1 ] || exit; "
)

// newWorkflowProject has a workflow, no fix attempt, and one feature with these JSON members.
func newWorkflowProject(t *testing.T, members string) *Project {
	return NewProject(t, Files{
		workflow:             "20\n",
		".ralph/config.yaml": NoFixes,
		".ralph/prd.json":    `{"features": [{"id": "001", ` + members + `}]}`,
	})
}

func TestFeatureThatNeedsAProtectedFileWaitsForTheFlag(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, Files{workflow: "20\n", "fix_plan.md": "- [ ] Move CI to Node 22\n"})
	const agent = thenNothing + editsWorkflow + "echo 22 > .nvmrc"
	stdout, _ := p.Exec(3, "run", "--engine=none", NoBroken, "--agent-cmd", agent)
	_, summary, _ := strings.Cut(stdout, "Finished with exit code 3")
	Contains(t, strings.Join(strings.Fields(summary), " "), "1 iteration, 1 rejected", allowWorkflow)
	Contains(t, p.OutputOf("inbox"), allowWorkflow)
	Equal(t, "saved", p.SavedChanges("rejected"), "M "+workflow+" A .nvmrc")
	Equal(t, "the workflow", p.Read(workflow), "20\n")

	Equal(t, "iterations with another path", len(p.Run(3, agent, "--allow-path=.envrc").All("iteration.started")), 0)
	Contains(t, p.Doctor(0, "--quick", "--agent-cmd=true", "--allow-path", workflow), "0 blocked; next is")
	p.Run(0, agent, NoBroken, "--allow-path", workflow)
	Equal(t, "commit", p.Changes("HEAD"), "M "+workflow+" A .nvmrc M fix_plan.md")
	Equal(t, "plan", p.Read("fix_plan.md"), "- [x] Move CI to Node 22\n")
}

func TestWaysToNeedAProtectedFile(t *testing.T) {
	t.Parallel()
	const plain = `"description": "Use Node 22"`
	for name, c := range map[string]struct {
		feature, agent string
		attempts       int
	}{
		"the agent says so":   {plain, WriteOne + "; echo '<needs>./" + workflow + "</needs>'", 1},
		"it edits it again":   {plain, editsWorkflow + WriteOne, 2},
		"it has nothing else": {plain, thenNothing + editsWorkflow, 2},
		"it gives up in the plan": {
			plain, `sed -i 's|"id"|"blocked_reason": "cannot edit ` + workflow + `.", &|' .ralph/prd.json`, 1,
		},
		"a step names it": {plain + `, "steps": ["Edit ci.yml"]`, thenNothing + editsWorkflow + WriteOne, 2},
		"the title outweighs the agent": {
			`"description": "Move CI to Node 22"`,
			"echo '<needs>nothing</needs>'; " + thenNothing + editsWorkflow + WriteOne, 2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newWorkflowProject(t, c.feature).Run(3, c.agent, NoBroken)
			Equal(t, "attempts", len(s.All("attempt.started")), c.attempts)
			Contains(t, s.One("feature.blocked").Reason, allowWorkflow)
			Contains(t, s.Last().Fix, allowWorkflow)
		})
	}
}

func TestIncidentalEditHoldsNothingUp(t *testing.T) {
	t.Parallel()
	const inPassing = `"description": "Add a useAuth hook", "steps": ["CI passes"]`
	const install = "mkdir -p .husky && echo made > .husky/pre-commit; "
	for name, c := range map[string]struct {
		config, agent string
		attempts      int
	}{
		"an editor's settings":   {"", "cat; mkdir -p .vscode; echo {} > .vscode/settings.json; " + WriteOne, 2},
		"an install step's hook": {"install: " + install + "true", install + WriteOne, 1},
		"the agent does without": {"", "echo '<needs>nothing</needs>'; " + thenNothing + editsWorkflow + WriteOne, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newWorkflowProject(t, inPassing)
			p.WriteFile(".ralph/config.yaml", NoFixes+"clean_run: never\n"+c.config)
			accepted := p.Run(0, c.agent, NoBroken).One("iteration.accepted")
			Equal(t, "attempts", accepted.Attempts, c.attempts)
			Contains(t, strings.Join(accepted.Warnings, "\n"), "accepted without what was undone")
			Equal(t, "commit", p.Changes("HEAD"), "A f001.txt")
		})
	}
}

func TestFeatureThatNeedsASubmoduleWaits(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	library := NewRepo(t, Files{"tool": "old\n"})
	p.Sh("git -c protocol.file.allow=always submodule add -q " + library + " sub; git commit -qm sub")
	s := p.Run(3, "echo new > sub/tool; "+WriteOne, NoBroken)
	Equal(t, "iterations", len(s.All("iteration.started")), 1)
	Contains(t, s.One("feature.blocked").Reason, "the submodule sub, which no flag allows")
}
