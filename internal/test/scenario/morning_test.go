package scenario

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// In the morning, the user has one of four features redone, drops another, and merges the rest by a squash.
func TestTheMorningAfter(t *testing.T) {
	t.Parallel()
	const markdown = "# Plan\n\n- [ ] Write file 1\n- [ ] Write file 2\n- [ ] Write file 3\n- [ ] Write file 4\n"
	for _, c := range []struct {
		name, file, plan, idPrefix, workspace string
		isTracked                             bool
	}{
		{"JSON", ".ralph/prd.json", PlanOf(4), "00", "copy", false},
		{"JSON in git", ".ralph/prd.json", PlanOf(4), "00", "mount", true},
		{"JSON in git on a copy", ".ralph/prd.json", PlanOf(4), "00", "copy", true},
		{"Markdown", ".ralph/fix_plan.md", markdown, "", "mount", false},
		{"Markdown in git", "fix_plan.md", markdown, "", "mount", true},
		{"Markdown in git on a copy", "fix_plan.md", markdown, "", "copy", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := NewPlanlessProject(t, nil)
			p.WriteFile(c.file, c.plan)
			if c.isTracked {
				p.WriteFile(".ralph/progress.txt", "The log\n")
				p.Sh("git add -A; git commit -qm 'Add a plan'")
			}
			p.Env = append(p.Env, "PRD_FILE="+c.file, "RALPH_WORKSPACE="+c.workspace)
			const agent = `echo built >> f$(expr $RALPH_FEATURE_ID + 0).txt`
			built := func(s *Session) (ids []string) {
				for _, e := range s.All("iteration.started") {
					ids = append(ids, strings.TrimPrefix(e.Feature, c.idPrefix))
				}
				return ids
			}
			branch := p.Run(0, agent, NoBroken).Last().Branch

			p.OutputOf("redo", c.idPrefix+"2", "say it twice")
			Equal(t, "what is redone", strings.Join(built(p.Run(0, agent, NoBroken)), " "), "2")
			Contains(t, p.ExecInBox(0, "drop", c.idPrefix+"3", NoBroken, "--json"), `"dropped":true`)
			Contains(t, p.OutputOf("plan"), "3 of 4 done, 1 skipped")
			report := gjson.Parse(p.OutputOf("report", "--json"))
			Equal(t, "the report's commits", report.Get("features.#.iterations.#").Raw, "[1,2,2,1]")
			Equal(t, "its diffs", report.Get("features.#.iterations.#.diff|#.#").Raw, "[1,2,0,1]")
			Contains(t, p.OutputOf("report", "--format=md"), "3 features to merge", "You asked: `say it twice`",
				"`Write file 3`: dropped")

			p.Sh("git switch -q main; git merge -q --squash " + branch + "; git commit -qm 'The night'")
			Equal(t, "the report after the squash", gjson.Get(p.OutputOf("report", "--json"), "scope").Str, "run")
			p.Sh("git branch -qD " + branch)
			Equal(t, "what is merged", p.Sh("echo $(grep -c built f?.txt)"), "f1.txt:1 f2.txt:2 f4.txt:1")

			p.OutputOf("plan", "add", "Write file 5")
			next := p.Run(0, agent, NoBroken)
			Equal(t, "what the next run builds", strings.Join(built(next), " "), "5")
			Equal(t, "its parent", p.Sh("git log -1 --format=%s "+next.Last().Branch+"^"), "The night")
			Lacks(t, next.Text("notice"), "on no branch")
		})
	}
}

func TestWorkThatIsDeclaredMergedLeavesTheReportAndTheInbox(t *testing.T) {
	t.Parallel()
	for name, takeOver := range map[string]string{
		"into another branch": "git switch -qc develop main; git merge -q " + FirstBranch,
		"by hand":             "git switch -q main; echo other > f001.txt; git add f001.txt; git commit -qm Mine",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
			const agent = WriteOne + "; echo Left open: doubt $RALPH_FEATURE_ID"
			toMerge := func() string {
				return gjson.Get(p.OutputOf("report", "--json"), "[scope,features.#.iterations.#]").Raw
			}
			p.Run(0, agent)
			p.OutputOf("plan", "merged")
			Equal(t, "on the run's own branch", toMerge(), `["unmerged",[1,1]]`)

			p.Sh(takeOver)
			p.OutputOf("plan", "merged")
			Contains(t, p.OutputOf("inbox"), "Nothing needs you")
			p.OutputOf("plan", "add", "Write file 3")
			p.Run(0, agent, InCopy)
			Equal(t, "after the next run", toMerge(), `["unmerged",[0,0,1]]`)
		})
	}
}
