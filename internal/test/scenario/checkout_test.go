package scenario

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestComingHomeOverwritesNothing(t *testing.T) {
	t.Parallel()
	for kind, edit := range map[string]string{
		"changed":   "echo mine > README",
		"untracked": "echo mine > f001.txt",
		"ignored":   "echo mine > f001.txt; echo f001.txt >> .git/info/exclude",
		"a folder":  "mkdir f001.txt; echo mine > f001.txt/a.pid",
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p := NewPausableProject(t)
			s := p.Start("echo theirs >> README; " + WaitsForUser).Until("working")
			const state = CheckoutState + "; grep -rh mine --exclude-dir=.git ."
			before := p.Sh(edit + "; " + state)
			p.InBox("touch go.pid")
			merge := s.Wait(0).One("run.finished").Merge
			Contains(t, merge, "git merge ", FirstBranch)
			p.Sh("! " + merge + " 2>&1") // which overwrites nothing either
			Equal(t, "the checkout", p.Sh(state), before)
		})
	}
}

func TestEditsDuringARunStayTheUsers(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".gitignore": "*.pid\n", ".ralph/config.yaml": NoFixes})
	s := p.Start(WaitsForUser+"; [ $RALPH_ITERATION != 1 ] || touch broken", NoBroken).Until("working")
	p.Sh("echo mine >> README; echo staged > staged; git add staged; echo new > new; git gc -q --prune=now")
	p.InBox("touch go.pid")
	s.Wait(0)
	Equal(t, "the rejected attempt", p.SavedChanges("rejected"), "A broken A f001.txt")
	Equal(t, "the commit", p.Changes("HEAD"), "A f001.txt")
	Equal(t, "status", p.Sh("git branch --show-current; git status --porcelain -- . ':!.ralph'"),
		FirstBranch+"\n M README\nA  staged\n?? new")
}

func TestTrackedPlanComesHomeClean(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"prd.json": PlanOf(2), ".gitignore": "*.pid\n.ralph\n"})
	s := p.Start(`if [ $RALPH_FEATURE_ID != 002 ]; then `+WaitsForUser+`; fi`, "--plan=prd.json").Until("working")
	p.WriteFile("prd.json", PlanOf(3))
	p.InBox("touch go.pid")
	s.Wait(3)
	Equal(t, "status", p.Sh("git branch --show-current; git status --porcelain"), FirstBranch)
	Equal(t, "files", p.FilesOn("HEAD"), ".gitignore f001.txt f003.txt")
	Equal(t, "features done", strings.Count(p.Read("prd.json"), `"passes": true`), 2)
	Contains(t, p.Read("prd.json"), "rolled back 3 times")
}

func TestDirtyStartNamesTheCopy(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Sh("echo mine >> README")
	Contains(t, p.Run(2, WriteOne).Stderr.String(), "uncommitted changes", "README", "--workspace copy")
}

func TestFailedAttemptComesHomeIfAsked(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2), ".ralph/config.yaml": NoFixes})
	p.Env = []string{"ROLLBACK_ON_FAILURE=false"}
	p.Run(3, WriteOne+"; [ $RALPH_FEATURE_ID = 001 ] || { touch broken; rm README; }", NoBroken)
	Equal(t, "commits", p.Subjects(), "start; feat: Write file 1")
	Equal(t, "status", p.Sh("git status --porcelain -- . ':!.ralph'"), " D README\n?? broken\n?? f002.txt")
}

func TestManualAgentsCheckoutFollowsEachCommit(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	s := p.Start("", "--agent", "manual", NoBroken)
	for i, history := range []string{"start", "start; feat: Write file 1"} {
		s.UntilType("person.needed")
		Equal(t, "commits at the prompt", p.Subjects(), history)
		p.AssertClean()
		p.Sh(fmt.Sprintf("echo by hand > f00%d.txt", i+1))
		fmt.Fprintln(s.Keyboard)
	}
	s.Wait(0).AssertBuiltOnce(2)
}

func TestDefaultBranchOfTheRemoteIsProtected(t *testing.T) {
	t.Parallel()
	for setting, branch := range map[string]string{"": FirstBranch, "PROTECTED_BRANCHES=main": "develop"} {
		p := NewProject(t, nil)
		p.Sh("git branch -m develop; git clone -q . " + p.Home + "/clone; mv .ralph " + p.Home + "/clone")
		p.Dir = p.Home + "/clone"
		p.Env = []string{setting}
		p.Run(0, WriteOne)
		Equal(t, "the branch", p.Sh("git branch --contains HEAD --format='%(refname:short)'"), branch)
	}
}

func TestCommitThatTheUserDropsStaysDropped(t *testing.T) {
	t.Parallel()
	p := NewPausableProject(t)
	p.Sh("git switch -qc topic; echo oops > secret; git add secret; git commit -qm oops")
	s := p.Start(WaitsForUser, "--once").Until("working")
	p.Sh("git reset -q --hard HEAD^")
	p.InBox("touch go.pid")
	Contains(t, s.Wait(0).Text("notice"), "you have taken commits off topic")
	p.Run(0, WriteOne)
	Equal(t, "the user's branch", p.Sh("git log --format=%s topic"), "start")
}

func TestPersonCommitsAllOfTheWork(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Sh("git switch -qc topic")
	s := p.Start("", "--agent", "manual", NoBroken).UntilType("person.needed")
	p.Sh("echo by hand > mine; git add mine; git commit -qm mine")
	fmt.Fprintln(s.Keyboard)
	Equal(t, "the feature's commit", p.Changes(s.Wait(0).One("iteration.accepted").Commit), "A mine")
	Equal(t, "the person's", p.Sh("git log -1 --format=%s topic"), "mine")
	p.AssertClean()
}

func TestUsersIgnoredFilesStayIgnored(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".gitignore": "*.tfstate\nlocal/\nkept\n"})
	Files{"infra/a.tfstate": "secret", "local/notes": "secret", "kept": ""}.Write(t, p.Dir)
	Contains(t, p.Run(0, "echo kept > .gitignore").Text("notice"), "now has them: infra/a.tfstate, local/")
	p.AssertClean()
}

func TestGatesAndCommitWorkDuringARun(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	s := p.Start(AwaitNote+WriteOne, NoBroken).Until("waiting")
	p.Sh("git switch -qc mine; echo mine >> README")
	const seesMine = "--gate=test=grep mine README"
	p.ExecInBox(0, "gates", "--agent=custom", seesMine)
	p.ExecInBox(0, "commit", "-m", "My work", "--agent=custom", seesMine)
	p.LeaveNote()
	s.Wait(0)
	Equal(t, "the user's branch", p.Subjects(), "start; My work")
	Equal(t, "the run's commit", p.Changes(FirstBranch), "A f001.txt")
}

func TestCommandsDoNotPushOutARunsLogs(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	const talks = "--gate=test=echo fine"
	log := p.Run(0, WriteOne, talks).All("gate.finished")[0].Log
	for range 21 {
		p.ExecInBox(0, "gates", "--agent=custom", talks)
	}
	p.Sh("test -e " + log)
}

func TestUsersEditWinsOverAFix(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"both": "1\n2\n3\n4\n5\n6\n", "same": "old\n", "broken": ""})
	cmd := p.Command("gates", "--fix", "--engine=none", NoBroken, "--agent-cmd",
		"rm broken; sed -i s/1/theirs/ both; echo theirs > same; touch "+p.Home+`/working
			until [ -e `+p.Home+"/go ]; do sleep 0.05; done")
	var said strings.Builder
	cmd.Stderr = &said
	Must(t, cmd.Start())
	Eventually(t, "the agent works", func() bool { return Sh(t, p.Home, "ls working 2>/dev/null || true") != "" })
	p.Sh("sed -i s/6/mine/ both; echo mine > same; touch " + p.Home + "/go")
	_ = cmd.Wait()
	Equal(t, "files", p.Sh("ls | xargs; cat both same | xargs"), "README both same\ntheirs 2 3 4 5 mine mine")
	Contains(t, said.String(), "your version stays of: same", "refs/ralph/")
	Equal(t, "the other version", p.Sh("git show "+p.SavedRefs("not-applied")[0]+":same"), "theirs")
}
