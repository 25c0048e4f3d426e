package scenario

import (
	"os"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const testFirstPlan = `# Sums

**Goal:** Whole numbers only.

### Task 1: Add

- [ ] **Step 1: Write the failing test of add**
- [ ] **Step 2: Write add**

### Task 2: Subtract

- [ ] **Step 1: Write the failing test of sub**

Expected: FAIL, since sub does not exist

- [ ] **Step 2: Write sub**

## Success criteria

- [ ] It is fast
`

// followsSteps is an agent that does each step which its prompt has, and no other.
const followsSteps = `for name in add sub; do
	if grep -q "failing test of $name" "$prompt"; then
		printf 'import unittest, %s\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(%s.f(2), 3)\n' \
			$name $name > test_$name.py
	fi
	if grep -q "Write $name" "$prompt"; then printf 'def f(n):\n    return n + 1\n' > $name.py; fi
done`

func TestTestFirstPlanCommitsEachTestWithItsCode(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, Files{
		"docs/plans/sums.md":        testFirstPlan,
		"docs/plans/sums-design.md": "Plain functions.\n",
		"test_base.py":              "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n",
		".gitignore":                "__pycache__\n",
	})
	_, log := p.Exec(0, "run", "--engine=none", "--gate=test=python3 -m unittest -v", "--agent-cmd",
		inRoles(followsSteps, "false"))

	Contains(t, log, "Plan from docs/plans/sums.md: 0 of 2 done", "its boxes are its steps", "--plan-unit boxes")
	Equal(t, "the first commit", p.Changes("HEAD~"), "A add.py M docs/plans/sums.md A test_add.py")
	Equal(t, "the second", p.Changes("HEAD"), "M docs/plans/sums.md A sub.py A test_sub.py")
	Equal(t, "the plan", p.Read("docs/plans/sums.md"), strings.ReplaceAll(testFirstPlan, "[ ] **", "[x] **"))
	Contains(t, promptOf(p, "build-2-1"), "Whole numbers only.", "Expected: FAIL, since sub", "It is fast",
		"- docs/plans/sums-design.md")
	Contains(t, p.OutputOf("plan", "--all"), "Add (proven", "Subtract (proven")
}

func TestPlansOfToolsAreFoundAndBuilt(t *testing.T) {
	t.Parallel()
	for sample, c := range map[string]struct {
		exit             int
		subjects, prompt string
		changes          string // in the last feature's commit
	}{
		"beads": {
			3, "feat: Mark a plot as given up; feat: Offer a free plot; fix: Half plots show as whole",
			"Offer free plots in the order", "M .beads/issues.jsonl",
		},
		"bmad": {
			0, "feat: Log a climb; feat: Show my hardest climb; feat: Retire old routes",
			"A second tick on the same day", "M _bmad-output/implementation-artifacts/sprint-status.yaml",
		},
		"backlog-md": {
			0, "feat: Record a recapture; feat: Chart returns by year; feat: Print the day sheet",
			"An unknown ring is refused", "M backlog/tasks/task-4 - Print-the-day-sheet.md",
		},
		"task-master": {
			3, "feat: Work out the fee; feat: Send the fee notice", "Cap the fee", "M .taskmaster/tasks/tasks.json",
		},
	} {
		for _, workspace := range []string{"mount", "copy"} {
			t.Run(sample+"/"+workspace, func(t *testing.T) {
				t.Parallel()
				p := NewPlanlessProject(t, nil)
				Must(t, os.CopyFS(p.Dir, os.DirFS("../../shared/plan/testdata/plans/"+sample)))
				p.Sh("git add -A; git commit -q --amend --no-edit")
				const agent = `cat >> ~/prompts; ` + WriteOne
				p.Run(0, agent, "--once", "--workspace", workspace)
				Contains(t, promptOf(p, "prompts"), c.prompt)

				s := p.Run(c.exit, agent, "--workspace", workspace)
				p.AssertClean()
				p.Sh("git merge -q " + s.Last().Branch)
				Equal(t, "commits", p.Subjects(), "start; "+c.subjects)
				Contains(t, p.Changes("HEAD"), c.changes)
				Equal(t, "iterations of a further run", len(p.Run(c.exit, agent).All("iteration.started")), 0)
			})
		}
	}
}

func TestEditsOfAFolderOfTasksLastThroughARun(t *testing.T) {
	t.Parallel()
	card := func(n string) string { return "---\nid: task-" + n + "\ntitle: Job " + n + "\nstatus: To Do\n---\n" }
	p := NewPlanlessProject(t, Files{"backlog/tasks/task-1.md": card("1"), "backlog/tasks/task-2.md": card("2")})
	// The agent's edits are dropped, and meanwhile the user adds a task and removes another.
	agent := WriteOne + `; sed -i 's/To Do/Done/' backlog/tasks/*; echo mine > backlog/tasks/task-9.md
		if [ $RALPH_FEATURE_ID = task-1 ]; then
			cd ` + p.Dir + `/backlog/tasks; sed 's/2/3/' task-2.md > task-3.md; rm task-2.md
		fi`
	p.Run(0, agent)
	Equal(t, "commits", p.Subjects(), "start; feat: Job 1; feat: Job 3")
	Equal(t, "the folder", p.Sh("cd backlog/tasks; grep status *"), "task-1.md:status: Done\ntask-3.md:status: Done")
	p.AssertClean()
}

func TestSeveralOpenPlansAreListedAndNoneIsGuessed(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, Files{
		"specs/001-old/tasks.md":                "- [x] T001 Old\n",
		"specs/002-new/tasks.md":                "- [ ] T001 New\n",
		".kiro/specs/other/tasks.md":            "- [ ] 1. Other\n",
		"openspec/changes/archive/x/tasks.md":   "- [ ] 1.1 Archived\n",
		"docs/plans/completed/finished-plan.md": "- [ ] Moved\n",
		"TODO.md":                               "Nothing here.\n",
	})
	for _, args := range [][]string{{"run", "--engine=none", "--agent-cmd=true"}, {"plan"}, {"plan", "add", "More"}} {
		_, stderr := p.Exec(2, args...)
		Contains(t, stderr, "2 plans have open work", "specs/002-new/tasks.md", ".kiro/specs/other/tasks.md")
		Lacks(t, stderr, "001-old", "archive", "completed", "TODO")
	}

	// A plan that was named stays the plan when it is finished.
	p.Run(0, WriteOne, "--plan", "specs/002-new/tasks.md")
	_, log := p.Exec(0, "run", "--engine=none", "--agent-cmd=false")
	Contains(t, log, "Going on with specs/002-new/tasks.md", "There is open work in .kiro/specs/other/tasks.md")
}

func TestAFoundPlanMakesWayForTheNext(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, Files{"specs/001/tasks.md": "- [ ] T001 First\n"})
	p.Run(0, WriteOne)
	p.WriteFile("specs/002/tasks.md", "- [ ] T002 Second\n")
	p.Sh("git add -A; git commit -qm specify")
	p.Run(0, WriteOne)
	Equal(t, "commits", p.Subjects(), "start; feat: First; specify; feat: Second")
}

func TestAPackagesPlanComesBeforeTheRoots(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, Files{
		"fix_plan.md":           "- [ ] Of the root\n",
		"packages/a/TODO.md":    "- [ ] One of a\n- [ ] Two of a\n",
		"packages/a/src/keep":   "",
		"packages/b/README.txt": "",
	})
	in := func(dir string, args ...string) string {
		cmd := p.Command(args...)
		cmd.Dir += "/" + dir
		stdout, _ := p.ExecCommand(0, cmd)
		return stdout
	}
	Contains(t, in("packages/b", "plan"), "Of the root")
	in("packages/a/src", "run", "--once", "--engine=none", "--agent-cmd", WriteOne)
	Equal(t, "commits", p.Subjects(), "start; feat: One of a")
	Contains(t, in("packages/a", "plan"), "Two of a")
	Contains(t, in(".", "plan"), "Of the root")
}

func TestAnAgentCanEditATodoFileThatIsNotThePlan(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, Files{"TODO.md": "- [ ] Some day\n"})
	p.Run(0, "echo '- [ ] Another day' >> TODO.md", "Add a line to TODO.md")
	Equal(t, "committed", p.Changes("HEAD"), "M TODO.md")
}

func TestAMovedPlanLeavesOneCopy(t *testing.T) {
	t.Parallel()
	const name, archived = "docs/plans/sums.md", "docs/plans/completed/sums.md"
	const move = `mkdir -p docs/plans/completed; git mv ` + name + " " + archived
	const source = "### Task 1: Add\n- [ ] Write it\n### Task 2: Move the plan to docs/plans/completed/\n"
	for _, workspace := range []string{"mount", "copy"} {
		t.Run(workspace, func(t *testing.T) {
			t.Parallel()
			p := NewPlanlessProject(t, Files{name: source})
			// A plan that is not finished stays.
			first := p.Run(0, WriteOne+"; "+move, "--once", "--workspace", workspace).Last().Branch
			Equal(t, "the copies", p.Sh("git ls-tree -r --name-only "+first+" docs"), name)

			branch := p.Run(0, move, "--workspace", workspace).Last().Branch
			further := p.Run(0, move, "--workspace", workspace)
			Equal(t, "iterations of a further run", len(further.All("iteration.started")), 0)
			p.AssertClean()
			p.Sh("git merge -q " + branch)
			Equal(t, "the copies", p.Sh("find docs -type f"), archived)
			Contains(t, p.Read(archived), "- [x] Write it", "**Status:** Done")
			Contains(t, p.OutputOf("plan"), archived+": 2 of 2 done")
			Lacks(t, p.OutputOf("report", "--json"), "there is no plan")
		})
	}
}

func TestBranchNameOfThePlan(t *testing.T) {
	t.Parallel()
	named := func(name string) Files {
		return Files{"prd.json": `{"branchName": "` + name + `", "userStories": [{"title": "a"}, {"title": "b"}]}`}
	}
	p := NewPlanlessProject(t, named("ralph/sums"))
	Equal(t, "the branch", p.Run(0, WriteOne, "--once", "--workspace=copy").Last().Branch, "ralph/sums")
	Equal(t, "the next run's", p.Run(0, WriteOne).Last().Branch, "ralph/sums")
	Equal(t, "commits", p.Subjects(), "start; feat: a; feat: b")

	// Once that branch is merged, further work starts from the main one.
	p.Sh("git switch -q main; git merge -q --squash ralph/sums; git commit -qm squashed")
	p.OutputOf("plan", "add", "c")
	Equal(t, "the branch after a merge", p.Run(0, WriteOne).Last().Branch, "ralph/sums-2")
	Equal(t, "commits", p.Subjects(), "start; squashed; feat: c")

	Equal(t, "with the flag", NewPlanlessProject(t, named("a")).Run(0, WriteOne, "--branch-name=b").Last().Branch, "b")
	for _, unusable := range []string{"main", "ralph/x y"} {
		_, log := NewPlanlessProject(t, named(unusable)).Exec(0, "run", "--engine=none", "--agent-cmd", WriteOne)
		Contains(t, log, `branchName "`+unusable+`" is passed over`)
	}
}

func TestParallelRunKeepsTheAuthorsOrder(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, Files{"fix_plan.md": "## Phase 1\n- [ ] T1 a\n- [ ] T2 [P] b\n- [ ] T3 [P] c\n" +
		"## Phase 2\n- [ ] T4 [P] d\n- [ ] T5 e\n"})
	// Each agent lists the work that it starts from. T2 and T3 wait for each other, and so must run at once.
	const agent = `echo $RALPH_FEATURE_ID: $(ls | grep ^fT) >> ~/seen; touch ~/$RALPH_FEATURE_ID
		case $RALPH_FEATURE_ID in T2|T3) until [ -e ~/T2 -a -e ~/T3 ]; do sleep 0.05; done; esac; ` + WriteOne
	p.Run(0, agent, "--parallel=4")
	Equal(t, "what each started from", Sh(t, p.Home, "sort seen | sed s/.txt//g"),
		"T1:\nT2: fT1\nT3: fT1\nT4: fT1 fT2 fT3\nT5: fT1 fT2 fT3 fT4")
}

func TestPlanKeepsItsMarksAndHistoryWhenItsUnitChanges(t *testing.T) {
	t.Parallel()
	const source = "### Task 1: a\n- [ ] s1\n- [ ] s2\n### Task 2: b\n- [ ] s3\n- [ ] s4\n"
	for _, isTracked := range []bool{true, false} {
		p := NewPlanlessProject(t, Files{".gitignore": "/ignored.md\n", "tracked.md": source})
		name := map[bool]string{true: "tracked.md", false: "ignored.md"}[isTracked]
		p.WriteFile(name, source)
		const agent = `cat > ~/prompt; date +%N > "f$RALPH_ITERATION$RALPH_FEATURE_ID"`
		p.Run(4, agent, "--plan", name, "--plan-unit=boxes", "--workspace=copy", "--max-iterations=3")
		Contains(t, p.OutputOf("plan", "--all"), "1 of 2 done", "1  a (")

		branch := p.Run(0, agent, "--workspace=copy").Last().Branch
		Contains(t, promptOf(p, "prompt"), "- [x] s3\n    - [ ] s4")
		p.Sh("git merge -q " + branch)
		Equal(t, "commits", p.Subjects(), "start; feat: s1; feat: s2; feat: s3; feat: b")
		Equal(t, "the plan", p.Read(name), strings.ReplaceAll(source, "[ ]", "[x]"))
	}
}

func TestRunRefusesAPlanWhoseOpenWorkItCannotRead(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, Files{"fix_plan.md": "- [x] Start\n\n| Task | Status |\n|-|-|\n| Export | TODO |\n"})
	for _, args := range [][]string{{"run", "--engine=none", "--agent-cmd=true"}, {"plan", "check"}} {
		_, stderr := p.Exec(2, args...)
		Contains(t, stderr, "fix_plan.md", "line 5", "not understood")
	}
}
