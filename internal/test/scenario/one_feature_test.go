package scenario

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// keepsPrompts is WriteOne, and copies each prompt to the home folder as prompt-001 and so on.
const keepsPrompts = `cat > ~/prompt-$RALPH_FEATURE_ID; ` + WriteOne

func TestRunBuildsOnlyTheNamedFeature(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": `{"features": [
		{"id": "001", "description": "One"},
		{"id": "002", "description": "Two", "priority": "optional"},
		{"id": "003", "description": "Three", "depends_on": ["001"]},
		{"id": "004", "description": "Four", "blocked_reason": "needs a key"},
		{"id": "005", "description": "Five", "status": "skipped"}]}`})
	s := p.Run(0, WriteOne, "--feature=002", "--parallel=2")
	Equal(t, "the files", p.FilesOn(s.Last().Branch), "f002.txt")
	Equal(t, "the ending", s.Last().Message, "feature 002 is done")

	for id, want := range map[string]string{
		"009": `there is no feature "009"`,
		"002": "ralph-box redo 002",
		"003": "feature 003 waits for 001",
		"004": "is blocked: needs a key",
		"005": "ralph-box plan reopen 005",
		"":    "--feature is empty",
	} {
		Contains(t, p.RefusalOf("run", "--engine=none", "--agent-cmd", WriteOne, "--feature="+id), want)
	}

	s = p.Run(3, "true", "--feature=001")
	Contains(t, s.Last().Message, "feature 001 is blocked")
}

func TestNoteForOneFeatureReachesNoOther(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(3)})
	Contains(t, p.OutputOf("tell", "--feature=002", "--json", "use tabs"), `"feature":"002"`, `"waiting":1`)
	p.Run(0, keepsPrompts)
	Contains(t, promptOf(p, "prompt-002"), "use tabs")
	Lacks(t, promptOf(p, "prompt-001")+promptOf(p, "prompt-003"), "use tabs")
	Contains(t, p.RefusalOf("tell", "--feature=002", "too late"), "ralph-box redo 002")
	Contains(t, p.RefusalOf("tell", "--feature=9", "hello"), `there is no feature "9"`)
}

func TestDryRunRefusesWhatTheRunWould(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	p.Sh("git add -Af; git commit -qm 'Track the plan' --allow-empty")
	Contains(t, p.OutputOf("run", "--dry-run", "--feature=#2"), "Builds    002: Write file 2")
	Contains(t, p.RefusalOf("run", "--dry-run", "--feature=009"), `there is no feature "009"`)
	p.Run(0, WriteOne, "--once", InCopy)
	Contains(t, p.RefusalOf("run", "--dry-run", "--feature=001"), "feature 001 is done")

	p.Env = append(p.Env, "CURSOR_API_KEY=key_of_the_test")
	cursor := []string{"run", "--dry-run", "--engine=docker", "--agent=cursor"}
	Contains(t, p.RefusalOf(cursor...), "--env CURSOR_API_KEY")
	cursor = append(cursor, "--env=CURSOR_API_KEY")
	Contains(t, p.OutputOf(cursor...), "Can read")
	Contains(t, p.RefusalOf(append(cursor, "--max-cost=5")...), "no cap on cost")
}
