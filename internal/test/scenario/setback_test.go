package scenario

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	// leansAt002 is an agent whose second feature passes readsUses only thanks to an ignored file. It repairs nothing.
	leansAt002 = `case $RALPH_FEATURE_ID in repair) exit ;; 002) echo data.local > uses; touch data.local ;; esac; ` +
		WriteOne
	readsUses = "--gate=test=xargs cat < uses"
)

func leaningFiles(features int) Files {
	return Files{".gitignore": "*.local\n", "uses": "README\n", ".ralph/prd.json": PlanOf(features)}
}

// states returns how each feature of the plan stands, as in "done ready".
func states(p *Project) string {
	var all []string
	shown := p.OutputOf("plan", "--json")
	for _, state := range gjson.Get(shown, "features.#.state").Array() {
		all = append(all, state.Str)
	}
	return strings.Join(all, " ")
}

func TestBranchIsSetBackToTheLastCommitThatPassesClean(t *testing.T) {
	t.Parallel()
	p := NewProject(t, leaningFiles(3))
	stdout, _ := p.Exec(3, "run", "--engine=none", "--agent-cmd", leansAt002, readsUses)
	_, summary, _ := strings.Cut(stdout, "Finished with exit code 3")
	accepted, setBack, _ := strings.Cut(summary, "Set back")
	Contains(t, accepted, "is set back by 2 commits", "1 of 3 done", "feat: Write file 1", "; after it,")
	Lacks(t, accepted, "feat: Write file 2")
	Contains(t, setBack, "feat: Write file 2", "feat: Write file 3", "git branch set-back")

	Equal(t, "commits", p.Subjects(), "start; feat: Write file 1")
	Equal(t, "plan", states(p), "done ready ready")
	p.AssertClean()
	Equal(t, "saved", p.FilesOn(p.SavedRefs("set-back")[1]), ".gitignore f001.txt f002.txt f003.txt uses")
	Contains(t, p.OutputOf("attempts"), "set-back", "003", "fails in a clean box", "f002.txt")
	status := gjson.Get(p.OutputOf("status", "--json"), "[plan.done,owes_clean_run,gates.passed]")
	Equal(t, "status", status.Raw, "[1,false,true]")
	report := gjson.Get(p.OutputOf("report", "--json"), "[timeline.#.outcome,ending.accepted,ending.set_back]")
	Equal(t, "report", strings.Join(strings.Fields(report.Raw), ""),
		`[["accepted","set-back","set-back","rejected"],1,2]`)

	// The next agent hears why, from the progress file and from memory.
	s := p.Run(0, `grep -e 'SET BACK' -e 'was set back' -e 'data.local'; `+WriteOne, readsUses)
	Contains(t, s.Text("agent.output"), "--- SET BACK", "data.local: No such file", "with that of feature 002")
	Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; feat: Write file 2; feat: Write file 3")
}

func TestEveryEndingSetsTheBranchBack(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ repair, flag string }{
		"repairs are used up":   {"touch data.local; echo $RALPH_ITERATION > tried", "--max-iterations=9"},
		"no iteration is left":  {"", "--max-iterations=2"},
		"the agent stops a run": {"echo '<fatal>no way</fatal>'", "--max-iterations=9"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, leaningFiles(2))
			agent := "[ $RALPH_FEATURE_ID != repair ] || { :\n" + c.repair + "\n}; " + leansAt002
			Equal(t, "reason", p.Run(3, agent, readsUses, c.flag).Last().Reason, "gates_failed")
			Equal(t, "commits", p.Subjects(), "start; feat: Write file 1")
		})
	}
}

func TestSetBackOpensFeaturesInEveryStore(t *testing.T) {
	t.Parallel()
	t.Run("tracked", func(t *testing.T) {
		t.Parallel()
		files := leaningFiles(0)
		files["fix_plan.md"] = "- [ ] 001 One\n- [ ] 002 Two\n"
		p := NewPlanlessProject(t, files)
		const agent = "[ -e f*.txt ] && [ $RALPH_FEATURE_ID != repair ] && RALPH_FEATURE_ID=002; " + leansAt002
		p.Run(3, agent, readsUses, InCopy)
		Equal(t, "plan", states(p), "done ready")
		p.OutputOf("attempts", "restore", p.SavedRefs("set-back")[0])
		Equal(t, "restored without its tick", p.Sh("git diff --name-only; git stash -qu"), "uses")
		p.Run(0, WriteOne, readsUses, InCopy)
		Equal(t, "plan", states(p), "done done")
		Equal(t, "commits", p.Sh("git log --branches --reverse --format=%s | grep -c ."), "3")
	})
	t.Run("Sanity", func(t *testing.T) {
		t.Parallel()
		p, server := NewSanityProject(t, 2)
		p.Sh("echo '*.local' > .gitignore; echo README > uses; git add -A; git commit -qm uses")
		p.Run(3, leansAt002, readsUses)
		Equal(t, "results", server.Feature("001", "passes")+" "+server.Feature("002", "passes"), "true false")
	})
	t.Run("parallel", func(t *testing.T) {
		t.Parallel()
		p := NewProject(t, leaningFiles(3))
		// Only the box of feature 002 has the ignored file, so that feature lands last.
		p.Env = append(p.Env, "PROJECT="+p.Dir)
		const wait = `[ $RALPH_FEATURE_ID != 002 ] ||
			until [ $(git -C "$PROJECT" log --branches --format=%s | grep -c Write) = 2 ]; do sleep 0.05; done; `
		p.Run(3, wait+leansAt002, readsUses, "--parallel=2")
		Equal(t, "plan", states(p), "done ready done")
		Equal(t, "files", p.FilesOn(FirstBranch), ".gitignore f001.txt f003.txt uses")
	})
}

func TestRequestHasOnlyWhatPassesClean(t *testing.T) {
	t.Parallel()
	p := NewProject(t, leaningFiles(2))
	p.Sh("git add .ralph; git commit -qm plan")
	f := NewForge(p, "github")
	f.Checkout().Run(3, leansAt002, readsUses, "--pr", "--max-iterations=2")
	request := f.State()
	Equal(t, "a draft", request.Draft, true)
	Equal(t, "pushed", f.History(request.Branch),
		"start; plan; feat: Write file 1; chore: Record the state of the plan")
	Contains(t, request.Body, "- `001` `feat: Write file 1`: `checked", "1 feature left", "- `test` passed")
	Lacks(t, request.Body, "`002`")
}

func TestFeatureThatIsSetBackThreeTimesIsBlocked(t *testing.T) {
	t.Parallel()
	p := NewProject(t, leaningFiles(3))
	p.Run(3, leansAt002, readsUses, "--max-iterations=3")
	p.Run(3, leansAt002, readsUses, "--once")
	blocked := p.Run(3, leansAt002, readsUses, "--max-iterations=2").One("feature.blocked")
	Contains(t, blocked.Feature+" "+blocked.Reason, "002 set back 3 times")
	Equal(t, "plan", states(p), "done blocked ready")
}

func TestSetBackAllowsEachCommitItsKnownFailures(t *testing.T) {
	t.Parallel()
	files := leaningFiles(2)
	files["tap.sh"] = `echo 1..2; code=0
		if [ -e f002.txt ]; then echo ok 1 - old; else echo not ok 1 - old; code=1; fi
		if xargs cat < uses > /dev/null; then echo ok 2 - uses; else echo not ok 2 - uses; code=1; fi; exit $code`
	p := NewProject(t, files)
	p.Run(3, leansAt002, "--gate=test=sh tap.sh", "--baseline=allow", "--max-iterations=2")
	Equal(t, "commits", p.Subjects(), "start; feat: Write file 1")
}

func TestOutageUndoesNothing(t *testing.T) {
	t.Parallel()
	const both = "start; feat: Write file 1; feat: Write file 2"
	// The first install is the builder's, the second the last commit's, and the third the starting commit's.
	for name, c := range map[string]struct {
		fails   string
		exit    int
		message string
	}{
		"it lasts":                    {"[ $n -ge 2 ]", 3, "nothing is set back, since the starting commit"},
		"it is over":                  {"[ $n = 2 ]", 0, "every feature is done"},
		"it comes back in the search": {"[ $n = 2 -o $n -ge 4 ]", 3, "fails there too"},
		"the start needs no registry": {"[ -e f001.txt ] && echo npm error code E503", 3, "could not reach a registry"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			install := `echo >> "$SHARED/installs"; n=$(wc -l < "$SHARED/installs"); ! { ` + c.fails + `; }`
			p := NewHeldProject(t, Files{".ralph/prd.json": PlanOf(2)})
			p.WriteFile(".ralph/config.yaml", "install: |\n  "+install)
			Contains(t, p.Run(c.exit, WriteOne, NoBroken, "--max-iterations=2").Last().Message, c.message)
			Equal(t, "commits", p.Subjects(), both)
			Equal(t, "plan", states(p), "done done")
			owes := gjson.Get(p.OutputOf("status", "--json"), "owes_clean_run").Bool()
			Equal(t, "owes a clean run", owes, c.exit != 0)
		})
	}
}

func TestPushedCommitsAreNotSetBack(t *testing.T) {
	t.Parallel()
	p := NewHeldProject(t, leaningFiles(3))
	p.Env = append(p.Env, "PROJECT="+p.Dir)
	p.Sh("git init -q --bare " + p.Home + "/remote; git remote add origin " + p.Home + "/remote")
	const push = `[ $RALPH_FEATURE_ID != 003 ] || git -C "$PROJECT" push -q origin ` + FirstBranch + "; "
	Contains(t, p.Run(3, push+leansAt002, readsUses).Last().Message, "nothing is set back", "that is pushed")
	Equal(t, "plan", states(p), "done done done")
	// A later run leaves them too. Its gate passes once, for the baseline.
	const gate = `--gate=test=test -e "$SHARED/baseline" && exec xargs cat < uses; touch "$SHARED/baseline"`
	Contains(t, p.Run(3, leansAt002, gate).Last().Message, "this run has made none of the branch's commits")
	Equal(t, "files", p.FilesOn("HEAD"), ".gitignore f001.txt f002.txt f003.txt uses")
}

func TestSignalDuringTheSearchChangesNothing(t *testing.T) {
	t.Parallel()
	p := NewHeldProject(t, leaningFiles(2))
	// The gate hangs on the first feature's commit, once the last has failed.
	const gate = `--gate=test=xargs cat < uses || { touch "$SHARED/failed"; exit 1; }
		if [ -e "$SHARED/failed" -a -e f001.txt ]; then sleep 60; fi`
	s := p.Start(leansAt002, gate, "--max-iterations=2")
	first := s.UntilType("iteration.accepted").Last().Commit
	s.Until("Checking " + first[:10] + " in a clean box")
	s.Signal(syscall.SIGINT).Wait(130)
	Equal(t, "files", p.FilesOn("HEAD"), ".gitignore f001.txt f002.txt uses")
	Equal(t, "status", gjson.Get(p.OutputOf("status", "--json"), "[plan.done,owes_clean_run]").Raw, "[2,true]")
}

func TestRecoveryFinishesASetBack(t *testing.T) {
	t.Parallel()
	const rewind = "git branch -f " + FirstBranch + " " + FirstBranch + "~"
	for name, c := range map[string]struct{ script, files, plan string }{
		"before the branch moves":  {"true", "f001.txt", "done ready"},
		"after it has moved":       {rewind, "f001.txt", "done ready"},
		"if the user has taken it": {"git switch -q " + FirstBranch, "f001.txt f002.txt", "done done"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
			p.Run(0, WriteOne, InCopy)
			// The ledger is as a run leaves it that is killed once it has recorded its intent.
			from, to := p.Sh("git rev-parse "+FirstBranch), p.Sh("git rev-parse "+FirstBranch+"~")
			intent := fmt.Sprintf(`{"set_back": {"count": 1, "entry": "--- SET BACK ---\n",
				"features": [{"position": 2, "id": "002", "description": "Write file 2"}],
				"event": {"from": %q, "to": %q, "commits": [{"commit": %[1]q, "ref": "refs/ralph/r/1-set-back"}]}}}`,
				from, to)
			const terms = `{"layout": {"plan": ".ralph/prd.json", "progress": ".ralph/progress.txt"}}`
			p.EditLedger("INSERT INTO open_run (id, terms, branch, tip, held, intent) VALUES (1, ?, ?, ?, 'null', ?)",
				terms, FirstBranch, from, intent)
			p.Sh(c.script)

			// This run recovers, and then stops at its baseline or has nothing to do.
			s := p.Start(WriteOne, InCopy, "--gate=test=false")
			s.Drain()
			Equal(t, "files", p.FilesOn(FirstBranch), c.files)
			Equal(t, "plan", states(p), c.plan)
			wasSetBack := c.plan != "done done"
			Equal(t, "saved", len(p.SavedRefs("set-back")) == 1, wasSetBack)
			Equal(t, "event", len(s.All("branch.set_back")) == 1, wasSetBack)
		})
	}
}
