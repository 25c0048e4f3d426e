package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestKillNine(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := withEngine(engine, NewProject(t, Files{".gitignore": "*.pid\n.env\n", "prd.json": PlanOf(2)}))
		p.WriteFile(".env", "SECRET=1")
		const wreck = `[ $RALPH_FEATURE_ID = 001 ] || { echo '*.pid' > .gitignore; echo '[]' > prd.json; }; `
		killed := p.Start(wreck+hangsOnSecond, "--plan", "prd.json").Until("working")
		killed.Signal(syscall.SIGKILL).Wait(-1).AwaitNothingLeft()
		Equal(t, "the checkout", p.Sh("git status --short --branch -- . ':!.ralph'"), "## main")

		s := p.Run(0, WriteOne)
		Equal(t, "first event", s.Events[0].Type, "run.started")
		Equal(t, "saved", p.SavedChanges("recovered"), "M .gitignore A f002.txt")
		Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; feat: Write file 2")
		Equal(t, "the ignored file", p.Read(".env"), "SECRET=1")
		p.AssertClean()
	})
}

func TestRecoveryLeavesTheUsersWorkAlone(t *testing.T) {
	t.Parallel()
	for _, takeOver := range []string{"git commit -q --allow-empty -m mine", "git switch -qc mine"} {
		p := NewPausableProject(t)
		p.Start(`[ $RALPH_FEATURE_ID = 001 ] || sed -i.pid 's/false/true/' .ralph/prd.json; ` + hangsOnSecond).
			Until("working").Signal(syscall.SIGKILL).Wait(-1).AwaitNothingLeft()
		before := p.Sh(takeOver + "; echo more > mine; " + CheckoutState)
		Contains(t, p.Run(2, WriteOne).Stderr.String(), "uncommitted changes", "--workspace copy")
		Equal(t, "features done", strings.Count(p.Read(".ralph/prd.json"), "true"), 1)

		p.Run(0, WriteOne, InCopy)
		Equal(t, "the checkout", p.Sh(CheckoutState), before)
		Equal(t, "saved", p.SavedChanges("recovered"), "A f002.txt")
		Equal(t, "the branch", p.FilesOn(FirstBranch), ".gitignore f001.txt f002.txt")
	}
}

// The host is killed by its own git, at each step of accepting a feature.
func TestKillWhileAccepting(t *testing.T) {
	t.Parallel()
	git, err := exec.LookPath("git")
	Must(t, err)
	for step, script := range map[string]string{
		"before the branch moves": `*"ralph-box: accept"*) kill -9 $PPID; exit 1 ;;`,
		"after the branch moves":  `*"ralph-box: accept"*) ` + git + ` "$@"; kill -9 $PPID; exit ;;`,
		"after the plan": `*--delta-base-offset*) ! grep -q true .ralph/prd.json ||
			{ kill -9 $PPID; exit 1; } ;;`,
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			p := NewPausableProject(t)
			p.WriteHomeFile("bin/git", "#!/bin/sh\ncase $* in "+script+" esac\nexec "+git+` "$@"`)
			p.Env = []string{"PATH=" + p.Home + "/bin:" + p.Sh("echo $PATH")}
			p.Start(WriteOne).Wait(-1)

			p.Env = nil
			s := p.Run(0, WriteOne)
			Equal(t, "features built again", len(s.All("iteration.started")), 1)
			Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; feat: Write file 2")
			Equal(t, "entries", strings.Count(p.Read(".ralph/progress.txt"), "--- ACCEPTED"), 2)
			Equal(t, "saved refs", len(p.SavedRefs("")), 0)
			p.AssertClean()
		})
	}
}

func TestStashedWorkIsSaved(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := withEngine(engine, NewPausableProject(t))
		s := p.Start("echo precious >> README; git stash -q; echo working; sleep 1000").Until("working")
		s.Signal(syscall.SIGINT).Wait(130)
		Equal(t, "saved", p.SavedChanges("shelved"), "M README")

		p = withEngine(engine, NewPausableProject(t))
		p.Start("echo > new; git stash -qu; sleep 1000 & echo $! > child.pid; echo working; wait").
			Until("working").Signal(syscall.SIGKILL).Wait(-1).AwaitNothingLeft()
		p.Run(0, WriteOne)
		Equal(t, "saved after a crash", p.SavedChanges("shelved"), "A new")
		Equal(t, "the user's stashes", p.Sh("git stash list"), "")
	})
}

func TestKillWhileComingHome(t *testing.T) {
	t.Parallel()
	git, err := exec.LookPath("git")
	Must(t, err)
	for step, script := range map[string]string{
		"before the checkout moves": `*" switch "*) kill -9 $PPID; exit 1 ;;`,
		"after the checkout moves":  `*" switch "*) ` + git + ` "$@"; kill -9 $PPID; exit ;;`,
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, Files{"prd.json": PlanOf(2)})
			p.WriteHomeFile("bin/git", "#!/bin/sh\ncase $* in "+script+" esac\nexec "+git+` "$@"`)
			p.Env = []string{"PATH=" + p.Home + "/bin:" + p.Sh("echo $PATH")}
			p.Start(WriteOne, "--plan=prd.json").Wait(-1)

			p.Env = nil
			Equal(t, "features built again", len(p.Run(0, WriteOne).All("iteration.started")), 0)
			Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; feat: Write file 2")
			p.AssertClean()
		})
	}
}

func TestWorkThatGitCannotStoreAsItIsSurvivesACrash(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".gitignore": "*.pid\n", "prd.json": PlanOf(1)})
	p.Start(`echo precious > new; git stash -qu; sed -i.pid 's/false/true/' prd.json
		echo '*.txt working-tree-encoding=UTF-16' > .gitattributes; echo plain > z.txt
		sleep 1000 & echo $! > child.pid; echo working; wait`, "--plan", "prd.json").
		Until("working").Signal(syscall.SIGKILL).Wait(-1).AwaitNothingLeft()

	Equal(t, "accepted", p.Run(0, WriteOne).One("iteration.accepted").Feature, "001")
	Equal(t, "the stash", p.SavedChanges("shelved"), "A new")
	Equal(t, "the files", p.SavedChanges("recovered"), "A .gitattributes A z.txt")
}

func branches(p *Project) string {
	p.Helper()
	return p.Sh("git branch | tr -d ' ' | xargs")
}

func TestUsersOwnBranchMovesForwardAtTheEnd(t *testing.T) {
	t.Parallel()
	for ending, sig := range map[string]syscall.Signal{
		"in order": 0,
		"Ctrl-C":   syscall.SIGINT,
		"kill -9":  syscall.SIGKILL,
	} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			p := NewPausableProject(t)
			before := p.Sh("git switch -qc night; " + CheckoutState)
			s := p.Start(WriteOne + "; [ $RALPH_FEATURE_ID = 001 ] || { " + WaitsForUser + "; }").Until("working")
			Equal(t, "the checkout during the run", p.Sh(CheckoutState), before)
			switch sig {
			case syscall.SIGINT:
				s.Signal(sig).Wait(130)
				Equal(t, "after the signal", p.Subjects()+", "+branches(p), "start; feat: Write file 1, main *night")
				p.AssertClean()
			case syscall.SIGKILL:
				s.Signal(sig).Wait(-1)
			default:
				p.InBox("touch go.pid")
				s.Wait(0)
			}
			p.Run(0, WriteOne)
			p.AssertBuiltOnce(2)
			Equal(t, "branches", branches(p), "main *night")
		})
	}
}

func TestInitThatIsKilledLeavesTheUsersWorkAlone(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, Files{"main.sh": "", ".gitignore": "*.pid"})
	p.Sh("echo mine > main.sh")
	cmd := p.Command("init", "More", "--engine", None, "--agent-cmd", "echo junk > main.sh; touch hung.pid; sleep 1000")
	Must(t, cmd.Start())
	Eventually(t, "the agent hangs", func() bool { return p.BoxHas("hung.pid") })
	Must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	Equal(t, "the user's file", p.Read("main.sh"), "mine\n")
	p.Exec(0, "gates", "--engine", None, "--gate", "test=grep mine main.sh")
}

func TestOutageOfSanityLosesNoResult(t *testing.T) {
	t.Parallel()
	p, server := NewSanityProject(t, 3)
	server.Fail(http.StatusUnauthorized)
	Contains(t, p.Run(2, WriteOne).Stderr.String(), "SANITY_TOKEN")
	server.Recover()
	Contains(t, p.Run(2, WriteOne, "--env", "SANITY_TOKEN").Stderr.String(), "the box would get the token")

	s := p.Start(WaitsAtEach).Until("at 001")
	server.Fail(http.StatusInternalServerError)
	p.InBox("touch 001.pid 002.pid")
	Contains(t, s.Until("at 003").Text("notice"), "gets the results later")
	s.Signal(syscall.SIGKILL).Wait(-1)
	Equal(t, "in Sanity so far", server.Feature("001", "passes"), "false")

	server.Recover()
	Equal(t, "features built again", len(p.Run(0, WriteOne).All("iteration.started")), 1)
	for _, id := range []string{"001", "002", "003"} {
		Equal(t, "feature "+id, server.Feature(id, "passes"), "true")
	}
}

func TestStopWhileOtherFilesStandInTheWorksPlace(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		for sig, exit := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGKILL: -1} {
			p := withEngine(engine, NewProject(t, Files{
				".gitignore": "*.here\n",
				"check.sh":   "test ! -e work || { touch pinned.here; sleep 1000; }\n",
			}))
			s := p.Start("echo mine > work; sed -i s/work/other/ check.sh", "--gate=test=sh check.sh")
			Eventually(t, "the pinned script runs", func() bool { return p.BoxHas("pinned.here") })
			s.Signal(sig).Wait(exit)
			why := "unfinished"
			if sig == syscall.SIGKILL {
				why = "set-aside"
				p.Run(0, WriteOne, NoBroken)
			}
			Equal(t, "saved", p.SavedChanges(why), "M check.sh A work")
			p.AssertClean()
		}
	})
}

func TestFreshCloneAtThePathOfACrashedRun(t *testing.T) {
	t.Parallel()
	p := NewPausableProject(t)
	p.Sh("git clone -q --no-local . " + p.Home + "/clone; cp -r .ralph " + p.Home + "/clone")
	p.Start(hangsOnSecond).Until("working").Signal(syscall.SIGKILL).Wait(-1)
	Must(t, os.RemoveAll(p.Dir))
	Sh(t, p.Home, "mv clone "+p.Dir)
	p.Run(0, WriteOne)
	Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; feat: Write file 2")
}

func TestMovedProjectKeepsItsState(t *testing.T) {
	t.Parallel()
	p := NewPausableProject(t)
	p.Start(hangsOnSecond).Until("working").Signal(syscall.SIGKILL).Wait(-1)
	Must(t, os.Rename(p.Dir, p.Home+"/moved"))
	p.Dir = p.Home + "/moved"
	p.Run(0, WriteOne)
	p.AssertBuiltOnce(2)
}
