package scenario

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestPlanCommandOnEverySample(t *testing.T) {
	t.Parallel()
	p := NewFolder(t)
	Must(t, os.CopyFS(p.Dir, os.DirFS("../../../internal/shared/plan/testdata/plans")))
	for _, row := range strings.Split(strings.TrimSpace(p.Read("expected.tsv")), "\n")[1:] {
		want := strings.Split(row, "\t")
		if want[1] == "0" {
			stdout, stderr := p.Exec(2, "plan", "--plan", want[0])
			Contains(t, stderr, want[0], "Fix:")
			Equal(t, "output", stdout, "")
			continue
		}
		stdout := p.OutputOf("plan", "--json", "--plan", want[0])
		var got struct {
			Total, Done, Blocked, Skipped int
			Next                          *struct {
				ID       string
				Position int
			}
			Features []struct{ State string }
		}
		Must(t, json.Unmarshal([]byte(stdout), &got))
		next := "-"
		if got.Next != nil {
			next = got.Next.ID
			if fmt.Sprint(got.Next.Position) == want[4] {
				next = want[4]
			}
			Equal(t, "the next one's state", got.Features[got.Next.Position-1].State, "ready")
		}
		counts := fmt.Sprint(got.Total, got.Done, got.Blocked+got.Skipped)
		Equal(t, want[0], counts+" "+next, strings.Join(want[1:5], " "))
	}
}

func TestPlansOfOtherRunnersRunAsTheyAre(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, after string }{
		"@fix_plan.md": {
			"\ufeff## Low\r\n- [ ] Second\r\n## High Priority\r\n- [ ] First\r\n  - [ ] a step\r\n- [ ] ~~Never~~\r\n",
			"\ufeff## Low\r\n- [x] Second\r\n## High Priority\r\n- [x] First\r\n  - [x] a step\r\n- [ ] ~~Never~~\r\n",
		},
		"scripts/ralph/prd.json": {
			`{"userStories": [ // ours` + "\n" + `{"id": "US-2", "title": "Second", "dependsOn": ["US-1"], ` +
				`"passes": "false"}, {"id": "US-1", "title": "First", "passes": "false"},]}`,
			`{"userStories": [ // ours` + "\n" + `{"id": "US-2", "title": "Second", "dependsOn": ["US-1"], ` +
				`"passes": "true"}, {"id": "US-1", "title": "First", "passes": "true"},]}`,
		},
		"prd.yaml": {
			"tasks:\n  - title: First # at once\n    status: todo\n  - {title: Second, status: todo}\n",
			"tasks:\n  - title: First # at once\n    status: done\n  - {title: Second, status: done}\n",
		},
	} {
		p := NewPlanlessProject(t, Files{name: c.before})
		_, log := p.Exec(0, "run", "--engine=none", "--agent-cmd", WriteOne)
		Contains(t, log, "Plan from "+name)
		Equal(t, "commits", p.Subjects(), "start; feat: First; feat: Second")
		Equal(t, "plan", p.Read(name), c.after)
		Contains(t, p.Changes("HEAD"), "M "+name)
		p.AssertClean()
	}
}

func TestAgentOnAMarkdownPlan(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, Files{"fix_plan.md": "- [ ] Hard\n- [ ] Easy\n"})
	s := p.Run(3, `if grep -q 'Feature 1 (feature): Hard'
		then sed -i 's/Hard$/Hard BLOCKED: no key/; s/\[ \] Easy/[x] Easy/' fix_plan.md
		else `+WriteOne+`; echo '[]' > prd.json; [ $RALPH_ATTEMPT = 1 ] || rm prd.json; fi`)
	Equal(t, "plan", p.Read("fix_plan.md"), "- [!] Hard - BLOCKED: no key\n- [x] Easy\n")
	Contains(t, s.All("attempt.started")[2].Cause, "prd.json would be taken for the plan")
	Equal(t, "committed", p.Changes("HEAD"), "A f2.txt M fix_plan.md")
}

func TestEditingThePlan(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2), "fix_plan.md": "- [ ] Another plan\n"})
	say := func(exit int, args ...string) string {
		stdout, stderr := p.Exec(exit, append([]string{"plan"}, args...)...)
		return stdout + stderr
	}
	Contains(t, say(0, "add", "Mend the sum", "--type", "bug", "--depends-on", "002", "--step", "one, two"),
		"Added 003", "waiting")
	Contains(t, say(0, "block", "002", "needs a key"), "Blocked 002")
	Contains(t, say(0), "0 of 3 done, 1 blocked", "Next      001", "002  Write file 2 (needs a key)",
		"Held up   003  Mend the sum (after 002)", "not fix_plan.md")
	Contains(t, say(0, "convert", "--to", "markdown"), "- [!] **002**", "BLOCKED: needs a key", "one, two")
	Contains(t, say(0, "convert", "copy.yaml"), "Copied 3 features")
	Contains(t, say(0, "check", "--plan", "copy.yaml"), "can be run")
	Contains(t, say(0, "unblock", "#2"), "ready")
	Contains(t, say(0, "reopen", "001"), "Nothing to change")
	Contains(t, p.Read(".ralph/prd.json"), strings.TrimSuffix(PlanOf(2), "\n  ]\n}\n")+",\n")

	before := p.Read(".ralph/prd.json")
	Contains(t, say(2, "add", "Never", "--depends-on", "404"), `"404"`)
	Contains(t, say(2, "block", "404"), "no feature")
	Contains(t, say(2, "convert", "copy.yaml"), "overwrites nothing")
	Equal(t, "the plan after those", p.Read(".ralph/prd.json"), before)

	p.WriteFile("prose.md", "# Plan\n")
	for _, name := range []string{"prose.md", "new.json"} {
		Contains(t, say(0, "add", "The first", "--plan", name), "Added 001", "ready")
	}

	p.WriteFile("circle.json",
		`[{"id": "a", "description": "A", "depends_on": "b"}, {"id": "b", "description": "B", "depends_on": "a"}]`)
	Contains(t, say(2, "check", "--plan", "circle.json"), "a -> b -> a")
}

func TestEditingThePlanDuringARun(t *testing.T) {
	t.Parallel()
	for _, name := range []string{".ralph/prd.json", "todo.json"} {
		p := NewProject(t, Files{".gitignore": "*.pid\n", name: PlanOf(2)})
		s := p.Start(WaitsForUser, "--plan", name).Until("working")
		p.Exec(0, "plan", "block", "002", "not tonight")
		p.Exec(0, "plan", "add", "Added meanwhile")
		p.InBox("touch go.pid")
		Equal(t, "edits taken for the agent's", len(s.Wait(3).All("edits.dropped")), 0)
		Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; feat: Added meanwhile")
		Equal(t, "plan", gjson.Get(p.Read(name), "features.#.[passes,blocked_reason]|@ugly").Raw,
			`[[true,null],[false,"not tonight"],[true,null]]`)
		p.AssertClean()
	}
}

func TestManyEditsAtOnceLoseNone(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	var adding sync.WaitGroup
	for i := range 8 {
		adding.Go(func() { _ = p.Command("plan", "add", fmt.Sprint("Feature ", i)).Run() })
	}
	adding.Wait()
	Equal(t, "ids", gjson.Get(p.Read(".ralph/prd.json"), "features.#.id").Raw,
		`["001","002","003","004","005","006","007","008","009"]`)
}

func TestOneTaskNeedsNoPlan(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, nil)
	const task = "Add a greeting\nIt is to be polite."
	for range 2 {
		p.Run(0, "grep 'to be polite' >> greetings", task)
	}
	Equal(t, "commits", p.Subjects(), "start; feat: Add a greeting; feat: Add a greeting")
	Equal(t, "git status", p.Sh("git status --porcelain"), "")
	_, err := os.Stat(p.Dir + "/.ralph/prd.json")
	Equal(t, "no plan in the project", os.IsNotExist(err), true)

	for arg, fix := range map[string]string{
		"README":     "--plan README",
		"tasks.json": "--plan tasks.json",
		"status":     "`ralph-box status`",
	} {
		Contains(t, p.Run(2, "true", arg).Stderr.String(), fix)
	}
}

func TestOneTaskLeavesTheProjectsPlanAlone(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, Files{"feature_list.json": PlanOf(2)})
	p.Run(0, WriteOne+`; sed -i s/false/true/ feature_list.json; echo '[]' > prd.json
		[ $RALPH_ATTEMPT = 1 ] || rm prd.json`, "Do a thing")
	Equal(t, "committed", p.Changes("HEAD"), "A ftask.txt")
	Equal(t, "plan", p.Read("feature_list.json"), PlanOf(2))
	Contains(t, p.Run(3, "true", "Do nothing").One("run.finished").Message, "the task is blocked: rolled back 3 times")
}
