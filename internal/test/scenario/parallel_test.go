package scenario

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestParallelBoxesLandInALine(t *testing.T) {
	t.Parallel()
	plan := strings.Replace(PlanOf(5), `"id": "002",`, `"id": "002", "depends_on": ["001", "004"],`, 1)
	p := NewProject(t, Files{".ralph/prd.json": plan})
	p.ShowGateOutput()
	s := p.Start(`set -e; `+AwaitNote+`[ $RALPH_FEATURE_ID != 002 ] || cat f001.txt f004.txt; `+WriteOne, ShowTree,
		"--parallel=3", "--clean-run=always")
	s.UntilWaiting(3)
	status := p.OutputOf("status")
	Contains(t, status, ": 001, ", ": 003, ", ": 004, ")
	p.LeaveNote()
	s.Wait(0)

	s.AssertGated(5)
	Equal(t, "rejected", len(s.All("iteration.rejected")), 0)
	Equal(t, "at least the second and the third were merged", len(s.All("iteration.merged")) >= 2, true)
	Equal(t, "the baseline", s.Gates("baseline"), "test")
	Equal(t, "the clean box", s.Gates("clean"), "test")
	Equal(t, "refs", p.Sh("git for-each-ref refs/ralph"), "")
	p.AssertClean()
}

// Every feature conflicts with every other, and the project has no fix attempt to spare.
func TestParallelConflictsGoBackToTheAgent(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"prd.json": PlanOf(5), "list": "start\n", ".ralph/config.yaml": NoFixes})
	s := p.Start(`set -e; if [ $RALPH_ATTEMPT = 1 ]; then `+AwaitNote+`echo $RALPH_FEATURE_ID >> list
		else grep -q 'conflicts with them in list'; sed -i '/^[<=>]\{7\}/d' list; fi`, "--gate=test=true",
		"--parallel=5", "--plan=prd.json").UntilWaiting(5)
	p.LeaveNote()
	s.Wait(0)
	Equal(t, "the list", p.Sh("echo $(git show "+FirstBranch+":list | sort)"), "001 002 003 004 005 start")
	Equal(t, "marks", p.Sh("git show "+FirstBranch+`:prd.json | grep -c '"passes": true'`), "5")
	Equal(t, "rejected", len(s.All("iteration.rejected")), 0)
	for _, e := range s.All("iteration.accepted") {
		Equal(t, fmt.Sprint("feature ", e.Feature, " took ", e.Attempts, " attempts, at most 3"), e.Attempts <= 3, true)
	}
}

func TestParallelCommitsNoClash(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ work, gate, cause string }{
		"markers":       {`echo $RALPH_FEATURE_ID > README`, "true", "conflict markers are left in README"},
		"only together": {WriteOne, "! cat f001.txt f002.txt", "gate test failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
			s := p.Start(`[ $RALPH_ATTEMPT = 1 ] || exit 0; `+AwaitNote+c.work, "--gate=test="+c.gate, "--parallel=2",
				"--max-iterations=2")
			s.UntilWaiting(2)
			p.LeaveNote()
			s.Wait(4)
			Contains(t, s.One("iteration.rejected").Cause, c.cause)
			Equal(t, "the tip", p.Sh("git rev-parse "+FirstBranch), s.One("iteration.accepted").Commit)
			Equal(t, "the saved attempt's parent", p.Sh("git rev-parse "+p.SavedRefs("rejected")[0]+"^"),
				s.One("iteration.accepted").Commit)
		})
	}
}

// The counts that one box has seen hold for a box that never ran the gates before.
func TestParallelMeasuresAgainstTheTip(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2), "cases": "a\nb\n"})
	s := p.Start(`[ $RALPH_ATTEMPT = 1 ] || exit 0; `+AwaitNote+WriteOne+
		`; [ $RALPH_FEATURE_ID = 001 ] || echo a > cases`,
		`--gate=test=echo TAP version 13; awk '{ print "ok " NR " - " $0 } END { print "1.." NR }' cases`,
		"--parallel=2", "--max-iterations=2").UntilWaiting(2)
	p.LeaveNote()
	Contains(t, s.Wait(4).One("iteration.rejected").Cause, "the test b was removed")
}

func TestParallelRepairsAloneAndStartsNoIdleBox(t *testing.T) {
	t.Parallel()
	plan := strings.Replace(PlanOf(2), `"id": "002",`, `"id": "002", "depends_on": ["001"],`, 1)
	p := NewProject(t, Files{".ralph/prd.json": plan, "broken": "red\n"})
	s := p.Run(0, `rm -f broken; `+WriteOne, NoBroken, "--parallel=8", "--repair")
	for _, e := range s.All("iteration.started") {
		Equal(t, "the box of "+e.Feature, e.Box, 1)
	}
	Equal(t, "accepted", len(s.All("iteration.accepted")), 3)
}

func TestParallelSharesItsBudget(t *testing.T) {
	t.Parallel()
	p := newPricedProject(t, 6)
	requests := p.ServeModel(Answer{})
	s := p.Start(AskModel+"; "+AwaitNote+WriteOne, "--parallel=3", "--max-cost=1.25").UntilWaiting(3)
	p.LeaveNote()
	Equal(t, "reason", s.Wait(4).Reason(), "max_cost")
	Equal(t, "requests", requests.Load(), 3)
	Equal(t, "cost", s.One("run.finished").CostUSD, 1.5)
	for _, e := range s.All("iteration.accepted") {
		Equal(t, "the cost of "+e.Feature, e.CostUSD, 0.5)
	}
	Equal(t, "accepted", len(s.All("iteration.accepted")), 3)
}

func TestParallelSharesAUsageLimit(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(3)})
	requests := p.ServeModel(Answer{Status: 429, RetryAfter: "3600"})
	s := p.Start(`if [ $RALPH_FEATURE_ID = 001 ]; then `+AskModel+`; else `+AwaitNote+WriteOne+`; fi`, "--parallel=2")
	for len(s.All("wait.started")) == 0 || s.Text("agent.output") == "" && len(s.All("wait.started")) < 2 {
		Equal(t, "the run goes on", s.Next(), true)
	}
	p.LeaveNote()
	for len(s.All("wait.started")) < 2 {
		Equal(t, "the run goes on", s.Next(), true)
	}
	waits := s.All("wait.started") // either box may have taken the first feature
	Equal(t, "the other box waits too", waits[0].Box != waits[1].Box, true)
	Equal(t, "requests", requests.Load(), 1)
	s.Signal(syscall.SIGINT).Wait(130)
}

// In each case both features pass alone, and the second to land must be told what is wrong.
func TestParallelMergeDropsNothingInSilence(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ first, second, told, mend, want string }{
		"ignored": {
			"echo '*.dat' > .gitignore", "touch a.dat", "keeps a.dat out", "echo '!a.dat' >> .gitignore", "a.dat",
		},
		"deleted":        {"rm README", "echo more >> README", "modify/delete", "touch kept", "kept"},
		"a folder's way": {"touch x", "mkdir x; touch x/y", "x~landed-meanwhile", "mv x~* z", "z"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
			const agent = `set -e; case $RALPH_FEATURE_ID/$RALPH_ATTEMPT in
				001/1) sleep 1; %s ;;
				002/1) %s %s ;;
				*) grep -qF '%s'; %s ;;
				esac`
			s := p.Start(fmt.Sprintf(agent, c.first, AwaitNote, c.second, c.told, c.mend),
				"--gate=test=true", "--parallel=2")
			s.Until("waiting")
			Eventually(t, "the first has landed", func() bool {
				return p.Sh("git rev-list --count main.."+FirstBranch) == "1"
			})
			p.LeaveNote()
			s.Wait(0)
			Contains(t, p.Sh("git ls-tree --name-only "+FirstBranch), c.want)
			Equal(t, "rejected", len(s.All("iteration.rejected")), 0)
		})
	}
}

func TestParallelHasNoConflictOverInitsFiles(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2), ".ralph/init.sh": "echo $$ > server.pid"})
	s := p.Start(`set -e; test $RALPH_ATTEMPT = 1; `+AwaitNote+WriteOne, "--gate=test=true", "--parallel=2")
	s.UntilWaiting(2)
	p.LeaveNote()
	Equal(t, "iterations", len(s.Wait(0).All("iteration.started")), 2)
}
