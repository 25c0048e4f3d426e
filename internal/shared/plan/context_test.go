package plan

import (
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// contextOfNext returns the context of a sample's next feature.
func contextOfNext(t *testing.T, name string) Context {
	p, err := readingOf(name).Parse(name, []byte(sample(t, name)))
	Must(t, err)
	next, _ := p.Next()
	return p.Context(next, Place{samples, name})
}

func TestContextOfATaskHeading(t *testing.T) {
	c := contextOfNext(t, "task-headings-step-boxes.md")
	Contains(t, c.Section, "### Task 2: Turning points", "- [ ] **Step 1: Add a test for one crest**\n\n```python")
	Contains(t, c.Overview, "**Goal:** Print the day's", "**Architecture:**")
	Contains(t, c.Around, "Heights are whole centimetres.")
	Lacks(t, c.Section+c.Around+c.Overview, "Task 1", "Task 3", "gauge.py")
	Lacks(t, c.Around+c.Overview, "Task 2")
}

func TestContextOfABox(t *testing.T) {
	c := contextOfNext(t, "criteria-under-bold-labels.md")
	Contains(t, c.Around, "## Phase 1: Weigh the hives", "A keeper sees", "- [ ] Weights are in kilograms")
	Lacks(t, c.Section+c.Around+c.Overview, "Phase 2", "honey", "Read the scale's export", "Draw the weight chart")

	c = contextOfNext(t, "kiro-flat-subtasks.md")
	Contains(t, c.Overview, "2. Number the crossword")
	Lacks(t, c.Overview, "Print the clues", "across words")
}

func TestContextInJSON(t *testing.T) {
	p := mustParse(t, `{"project": "Tides", "branchName": "b", "rules": ["No floats"], "phases": [
		{"name": "One", "goal": "Read it", "tasks": [{"title": "a", "notes": "See the log"}, {"title": "other"}]},
		{"name": "Two", "tasks": [{"title": "later"}]}]}`)
	c := p.Context(p.Features[0], Place{folder.Dir(t.TempDir()), "p.json"})
	Equal(t, "overview", c.Overview, "project: Tides\n\"rules\": [\"No floats\"]")
	Equal(t, "around", c.Around, "name: One\ngoal: Read it\n\nnotes: See the log")
	Equal(t, "branch", p.BranchName(), "b")
}

func TestContextInTools(t *testing.T) {
	Contains(t, contextOfNext(t, "beads/.beads/issues.jsonl").Around, "Allotment waiting list", "in the order that")
	Contains(t, contextOfNext(t, "backlog-md/backlog/tasks").Section, "Add a sighting", "#2 The first record")
	Contains(t, contextOfNext(t, "task-master/.taskmaster/tasks/tasks.json").Around,
		"done already: Count the days late")

	const sprintName = "bmad/_bmad-output/implementation-artifacts/sprint-status.yaml"
	c := contextOfNext(t, sprintName)
	Contains(t, c.Section, "A second tick on the same day")
	Equal(t, "epic", c.Around, "## Epic 2: Logbook")
	Contains(t, strings.Join(c.Files, " "),
		"implementation-artifacts/2-1-log-a-climb.md", "planning-artifacts/epics.md")

	p := mustParse(t, sample(t, sprintName))
	Equal(t, "a story without a file", p.Context(p.Features[3], Place{samples, sprintName}).Section,
		"### Story 2.2: Show my hardest climb\n\nThe highest grade ticked, and the latest if several tie.")
}

func TestContextNamesTheFilesBesideThePlan(t *testing.T) {
	root := folder.Dir(t.TempDir())
	for _, name := range []string{"a/tasks.md", "a/design.md", "a/notes.md", "a/specs/x/spec.md", "b/spec.md"} {
		Must(t, root.Write(folder.File{Name: name, Data: []byte("- [ ] a")}))
	}
	p := mustParse(t, "- [ ] a")
	files := p.Context(p.Features[0], Place{root, "a/tasks.md"}).Files
	Equal(t, "files", strings.Join(files, " "), "a/design.md a/specs/x/spec.md")
}

func TestContextKeepsToItsSize(t *testing.T) {
	long := strings.Repeat("Some words of prose.\n", 5000)
	p := mustParse(t, "# Plan\n"+long+"## Phase 1\n"+long+"### Task 1: a\n"+long)
	c := p.Context(p.Features[0], Place{folder.Dir(t.TempDir()), "p.md"})
	budgets := map[string]int{c.Section: sectionBudget, c.Around: aroundBudget, c.Overview: overviewBudget}
	for part, budget := range budgets {
		Equal(t, "fills its budget", len(part) <= budget && len(part) > budget-100, true)
		Contains(t, part, "prose.\n[The rest is left out")
	}
}

func TestALongSectionPushesNoOtherOutOfTheOverview(t *testing.T) {
	long := strings.Repeat("Some words of prose.\n", 600)
	p := mustParse(t, "# Plan\n## Background\n"+long+"## History\n"+long+
		"## Global Constraints\nNo floats.\n## Task 1: a")
	overview := p.Context(p.Features[0], Place{folder.Dir(t.TempDir()), "p.md"}).Overview
	Contains(t, overview, "## Background\nSome", "## History\nSome", "file.]\n## Global Constraints\nNo floats.")
	Equal(t, "fills its budget", len(overview) <= overviewBudget && len(overview) > overviewBudget-100, true)
}
