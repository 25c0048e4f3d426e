package scenario

import (
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

var elixirProject = Files{"mix.exs": "", "lib/main.ex": "defmodule Main do end\n"}

const writesNonsense = `echo "this is not elixir" > lib/main.ex`

func TestSourceThatNothingCanTestStopsTheRun(t *testing.T) {
	t.Parallel()
	p := NewProject(t, elixirProject)
	const fix = "--gate test='mix test'"
	s := p.Run(3, writesNonsense, "--gate=lint=true")
	Equal(t, "reason", s.Reason(), "no_test_gate")
	Equal(t, "boxes", len(s.All("box.started")), 0)
	Contains(t, s.Last().Message+s.Last().Fix, "lib/main.ex", fix, "TEST_REQUIRED_FOR_FEATURES=false")
	Contains(t, p.Doctor(3, "--quick", "--agent-cmd=true"), "no test gate", fix)
	Contains(t, p.OutputOf("run", "--dry-run", "--agent-cmd=true"), "no test gate", fix)
	p.AssertClean()

	p.WriteFile(".ralph/config.yaml", "gates: {test: {run: 'false', optional: true}}")
	Contains(t, p.Run(3, writesNonsense).Last().Message, "no test gate: the settings make it optional")

	p.WriteFile(".ralph/prd.json", DonePlan("[]"))
	p.Run(0, writesNonsense)
}

func TestUnprovenWorkIsShownEverywhereAndWaitsInTheInbox(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(3)})
	p.Env = append(p.Env, "VERIFY_BEFORE_COMPLETE=false")
	p.Run(0, WriteOne)
	const why = "the gates were skipped"
	Equal(t, "the run's count", gjson.Get(p.OutputOf("status", "--json"), "run_finished.grades.unproven").Int(), 3)
	Contains(t, p.Sh("git log -1 --format=%B"), "Ralph-Proof: unproven\nRalph-Proof-Note: "+why)
	Contains(t, p.Read(".ralph/progress.txt"), "Proof: unproven: "+why)
	Contains(t, p.OutputOf("plan", "--all"), "Write file 2 (unproven: "+why+")")
	status := p.OutputOf("status")
	Contains(t, status, "3 unproven", "002: unproven: "+why, "3 items for you")
	Lacks(t, status, "Verified")

	listed := func(field string) string { return gjson.Get(p.OutputOf("inbox", "--json"), "#."+field).Raw }
	first := gjson.Parse(listed("id")).Get("0").Str
	Contains(t, p.OutputOf("inbox", "show", first), why, "git show "+p.Sh("git rev-parse --short=10 HEAD~2"))
	p.OutputOf("inbox", "resolve", first, "--note", "it works")
	Contains(t, p.OutputOf("inbox", "show", first), "it works")
	Equal(t, "after resolving one", listed("spec"), `["002","003"]`)

	p.Sh("GIT_COMMITTER_DATE='2001-01-01 00:00' git rebase -q --force-rebase main")
	Contains(t, listed("unproven_work.commit"), p.Sh("git rev-parse HEAD"))
	p.Sh("git branch -f main HEAD~1")
	Equal(t, "after merging another", listed("spec"), `["003"]`)
	p.Sh("git checkout -q main && git branch -D " + FirstBranch)
	Equal(t, "after deleting the branch", listed("spec"), `[]`)
}

func TestUnprovenWorkThatARunCommitsToMainIsNotMerged(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Env = append(p.Env, "VERIFY_BEFORE_COMPLETE=false", "PROTECTED_BRANCHES=release")
	p.Run(0, WriteOne)
	Contains(t, p.OutputOf("inbox"), "unproven  001: "+p.Sh("git rev-parse --short=10 main"))
}
