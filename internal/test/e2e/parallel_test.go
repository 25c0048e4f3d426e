package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// showTree is a gate that says which files it ran on.
const showTree = `--gate=test=echo "tree $(git write-tree)"; ! test -e broken`

func (p *project) showGateOutput() { p.env = append(p.env, "TEST_OUTPUT_MODE=full") }

// untilAll reads events until so many agents wait.
func (s *session) untilAll(waiting int) *session {
	s.Helper()
	for range waiting {
		s.until("waiting")
	}
	return s
}

// assertGated checks that a branch is a line with one commit for each feature,
// and that showTree passed on each commit's very tree.
func (s *session) assertGated(features int) {
	const branch = firstBranch
	s.Helper()
	commits := strings.Split(s.sh("git log --format='%T %(trailers:key=Ralph-Feature,valueonly,separator=%x2C) %P' HEAD.."+branch), "\n")
	Equal(s, "commits", len(commits), features)
	seen := map[string]bool{}
	for _, commit := range commits {
		fields := strings.Fields(commit)
		Equal(s, "fields of a commit with one parent", len(fields), 3)
		Equal(s, "feature "+fields[1]+" is repeated", seen[fields[1]], false)
		seen[fields[1]] = true
		Equal(s, "feature "+fields[1]+" was gated on its tree", slices.ContainsFunc(s.all("gate.finished"), func(e event) bool {
			return e.Passed && e.Feature == fields[1] && strings.Contains(e.Output, "tree "+fields[0])
		}), true)
	}
}

func TestParallelBoxesLandInALine(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		plan := strings.Replace(planOf(5), `"id": "002",`, `"id": "002", "depends_on": ["001", "004"],`, 1)
		p := newProject(t, engine, Files{".ralph/prd.json": plan})
		p.showGateOutput()
		s := p.start(`set -e; `+awaitNote+`[ $RALPH_FEATURE_ID != 002 ] || cat f001.txt f004.txt; `+writeOne, showTree, "--parallel=3", "--clean-run=always")
		s.untilAll(3)
		status, _ := p.exec(0, "status")
		Contains(t, status, ": 001, ", ": 003, ", ": 004, ")
		p.letProceed()
		s.wait(0)

		s.assertGated(5)
		Equal(t, "rejected", len(s.all("iteration.rejected")), 0)
		Equal(t, "at least the second and the third were merged", len(s.all("iteration.merged")) >= 2, true)
		Equal(t, "the baseline", s.gates("baseline"), "test")
		Equal(t, "the clean box", s.gates("clean"), "test")
		Equal(t, "refs", p.sh("git for-each-ref refs/ralph"), "")
		Equal(t, "volumes", p.lastingVolumes(), map[string]int{docker: 6}[engine])
		p.assertClean()
	})
}

// Every feature conflicts with every other, and the project has no fix attempt to spare.
func TestParallelConflictsGoBackToTheAgent(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{"prd.json": planOf(5), "list": "start\n", ".ralph/config.yaml": "fix_attempts: 0\n"})
	s := p.start(`set -e; if [ $RALPH_ATTEMPT = 1 ]; then `+awaitNote+`echo $RALPH_FEATURE_ID >> list
		else grep -q 'conflicts with them in list'; sed -i '/^[<=>]\{7\}/d' list; fi`, "--gate=test=true", "--parallel=5", "--plan=prd.json").untilAll(5)
	p.letProceed()
	s.wait(0)
	Equal(t, "the list", p.sh("echo $(git show "+firstBranch+":list | sort)"), "001 002 003 004 005 start")
	Equal(t, "marks", p.sh("git show "+firstBranch+`:prd.json | grep -c '"passes": true'`), "5")
	Equal(t, "rejected", len(s.all("iteration.rejected")), 0)
	for _, e := range s.all("iteration.accepted") {
		Equal(t, fmt.Sprint("feature ", e.Feature, " took ", e.Attempts, " attempts, at most 3"), e.Attempts <= 3, true)
	}
}

func TestParallelCommitsNoClash(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ work, gate, cause string }{
		"markers":       {`echo $RALPH_FEATURE_ID > README`, "true", "conflict markers are left in README"},
		"only together": {writeOne, "! cat f001.txt f002.txt", "gate test failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, none, Files{".ralph/prd.json": planOf(2)})
			s := p.start(`[ $RALPH_ATTEMPT = 1 ] || exit 0; `+awaitNote+c.work, "--gate=test="+c.gate, "--parallel=2", "--max-iterations=2").untilAll(2)
			p.letProceed()
			s.wait(4)
			Contains(t, s.one("iteration.rejected").Cause, c.cause)
			Equal(t, "the tip", p.sh("git rev-parse "+firstBranch), s.one("iteration.accepted").Commit)
			Equal(t, "the saved attempt's parent", p.sh("git rev-parse "+p.saved("rejected")[0]+"^"), s.one("iteration.accepted").Commit)
		})
	}
}

// The counts that one box has seen hold for a box that never ran the gates before.
func TestParallelMeasuresAgainstTheTip(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/prd.json": planOf(2), "cases": "a\nb\n"})
	s := p.start(`[ $RALPH_ATTEMPT = 1 ] || exit 0; `+awaitNote+writeOne+`; [ $RALPH_FEATURE_ID = 001 ] || echo a > cases`,
		`--gate=test=echo TAP version 13; awk '{ print "ok " NR " - " $0 } END { print "1.." NR }' cases`, "--parallel=2", "--max-iterations=2").untilAll(2)
	p.letProceed()
	Contains(t, s.wait(4).one("iteration.rejected").Cause, "no longer run")
}

func TestParallelTakesADeadBoxsFeatureAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{".ralph/prd.json": planOf(3)})
	p.showGateOutput()
	s := p.start(awaitNote+writeOne, showTree, "--parallel=3").untilAll(3)
	p.sh("docker kill " + s.all("box.started")[1].Container)
	s.untilType("box.lost")
	p.letProceed()
	s.wait(0).assertGated(3)
	Equal(t, "lost", len(s.all("box.lost")), 1)
	Equal(t, "iterations", len(s.all("iteration.started")), 4)
}

func TestParallelStopsAtOneCtrlC(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{".ralph/prd.json": planOf(3)})
	p.start(writeOne+`; echo waiting; sleep 600`, "--parallel=3").untilAll(3).signal(syscall.SIGINT).wait(130)
	var saved []string
	for _, ref := range p.saved("unfinished") {
		saved = append(saved, p.changes(ref))
	}
	Equal(t, "saved", strings.Join(saved, ", "), "A f001.txt, A f002.txt, A f003.txt")
}

func TestParallelRepairsAloneAndStartsNoIdleBox(t *testing.T) {
	t.Parallel()
	plan := strings.Replace(planOf(2), `"id": "002",`, `"id": "002", "depends_on": ["001"],`, 1)
	p := newProject(t, none, Files{".ralph/prd.json": plan, "broken": "red\n"})
	s := p.run(0, `rm -f broken; `+writeOne, noBroken, "--parallel=8", "--repair")
	for _, e := range s.all("iteration.started") {
		Equal(t, "the box of "+e.Feature, e.Box, 1)
	}
	Equal(t, "accepted", len(s.all("iteration.accepted")), 3)
}

func TestParallelSharesItsBudget(t *testing.T) {
	t.Parallel()
	p := pricedProject(t, none, 6)
	requests := p.withService(answer{})
	s := p.start(ask+"; "+awaitNote+writeOne, "--parallel=3", "--max-cost=1.25").untilAll(3)
	p.letProceed()
	Equal(t, "reason", s.wait(4).reason(), "max_cost")
	Equal(t, "requests", requests.Load(), 3)
	Equal(t, "cost", s.one("run.finished").CostUSD, 1.5)
	for _, e := range s.all("iteration.accepted") {
		Equal(t, "the cost of "+e.Feature, e.CostUSD, 0.5)
	}
	Equal(t, "accepted", len(s.all("iteration.accepted")), 3)
}

func TestParallelSharesAUsageLimit(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/prd.json": planOf(3)})
	requests := p.withService(answer{status: 429, retryAfter: "3600"})
	s := p.start(`if [ $RALPH_FEATURE_ID = 001 ]; then `+ask+`; else `+awaitNote+writeOne+`; fi`, "--parallel=2")
	for len(s.all("wait.started")) == 0 || s.text("agent.output") == "" && len(s.all("wait.started")) < 2 {
		Equal(t, "the run goes on", s.next(), true)
	}
	p.letProceed()
	for len(s.all("wait.started")) < 2 {
		Equal(t, "the run goes on", s.next(), true)
	}
	Equal(t, "the other box waits too", s.last().Box, 2)
	Equal(t, "requests", requests.Load(), 1)
	s.signal(syscall.SIGINT).wait(130)
}

// In each case both features pass alone, and the second to land must be told what is wrong.
func TestParallelMergeDropsNothingInSilence(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ first, second, told, mend, want string }{
		"ignored":        {"echo '*.dat' > .gitignore", "touch a.dat", "keeps a.dat out", "echo '!a.dat' >> .gitignore", "a.dat"},
		"deleted":        {"rm README", "echo more >> README", "modify/delete", "touch kept", "kept"},
		"a folder's way": {"touch x", "mkdir x; touch x/y", "x~landed-meanwhile", "mv x~* z", "z"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, none, Files{".ralph/prd.json": planOf(2)})
			s := p.start(fmt.Sprintf(`set -e; case $RALPH_FEATURE_ID$RALPH_ATTEMPT in 0011) sleep 1; %s;; 0021) %s %s;; *) grep -qF '%s'; %s;; esac`,
				c.first, awaitNote, c.second, c.told, c.mend), "--gate=test=true", "--parallel=2").until("waiting")
			eventually(t, "the first has landed", func() bool { return p.sh("git rev-list --count main.."+firstBranch) == "1" })
			p.letProceed()
			s.wait(0)
			Contains(t, p.sh("git ls-tree --name-only "+firstBranch), c.want)
			Equal(t, "rejected", len(s.all("iteration.rejected")), 0)
		})
	}
}

func TestParallelHasNoConflictOverInitsFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/prd.json": planOf(2), ".ralph/init.sh": "echo $$ > server.pid"})
	s := p.start(`set -e; test $RALPH_ATTEMPT = 1; `+awaitNote+writeOne, "--gate=test=true", "--parallel=2").untilAll(2)
	p.letProceed()
	Equal(t, "iterations", len(s.wait(0).all("iteration.started")), 2)
}
