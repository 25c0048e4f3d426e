package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func (p *project) branches() string {
	p.Helper()
	return p.sh("git branch | tr -d ' ' | xargs")
}

func TestUsersOwnBranchMovesForwardAtTheEnd(t *testing.T) {
	t.Parallel()
	for ending, sig := range map[string]syscall.Signal{"in order": 0, "Ctrl-C": syscall.SIGINT, "kill -9": syscall.SIGKILL} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			p := interruptible(t, none)
			before := p.sh("git switch -qc night; " + checkoutState)
			s := p.start(writeOne + "; [ $RALPH_FEATURE_ID = 001 ] || { " + waitsForUser + "; }").until("working")
			Equal(t, "the checkout during the run", p.sh(checkoutState), before)
			switch sig {
			case syscall.SIGINT:
				s.signal(sig).wait(130)
				Equal(t, "after the signal", p.subjects()+", "+p.branches(), "start; feat: Write file 1, main *night")
				p.assertClean()
			case syscall.SIGKILL:
				s.signal(sig).wait(-1)
			default:
				p.inBox("touch go.pid")
				s.wait(0)
			}
			p.run(0, writeOne)
			p.assertBuiltOnce(2)
			Equal(t, "branches", p.branches(), "main *night")
		})
	}
}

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
			p := interruptible(t, none)
			s := p.start("echo theirs >> README; " + waitsForUser).until("working")
			const state = checkoutState + "; grep -rh mine --exclude-dir=.git ."
			before := p.sh(edit + "; " + state)
			p.inBox("touch go.pid")
			merge := s.wait(0).one("run.finished").Merge
			Contains(t, merge, "git merge ", firstBranch)
			p.sh("! " + merge + " 2>&1") // which overwrites nothing either
			Equal(t, "the checkout", p.sh(state), before)
		})
	}
}

func TestEditsDuringARunStayTheUsers(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".gitignore": "*.pid\n", ".ralph/config.yaml": noFixes})
		s := p.start(waitsForUser+"; [ $RALPH_ITERATION != 1 ] || touch broken", noBroken).until("working")
		p.sh("echo mine >> README; echo staged > staged; git add staged; echo new > new; git gc -q --prune=now")
		p.inBox("touch go.pid")
		s.wait(0)
		Equal(t, "the rejected attempt", p.changesIn("rejected"), "A broken A f001.txt")
		Equal(t, "the commit", p.changes("HEAD"), "A f001.txt")
		Equal(t, "status", p.sh("git branch --show-current; git status --porcelain -- . ':!.ralph'"), firstBranch+"\n M README\nA  staged\n?? new")
	})
}

func TestTrackedPlanComesHomeClean(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{"prd.json": planOf(2), ".gitignore": "*.pid\n.ralph\n"})
	s := p.start(`if [ $RALPH_FEATURE_ID != 002 ]; then `+waitsForUser+`; fi`, "--plan=prd.json").until("working")
	Files{"prd.json": planOf(3)}.Write(t, p.dir)
	p.inBox("touch go.pid")
	s.wait(3)
	Equal(t, "status", p.sh("git branch --show-current; git status --porcelain"), firstBranch)
	Equal(t, "files", p.filesOn("HEAD"), ".gitignore f001.txt f003.txt")
	Equal(t, "features done", strings.Count(p.read("prd.json"), `"passes": true`), 2)
	Contains(t, p.read("prd.json"), "rolled back 3 times")
}

func TestDirtyStartNamesTheCopy(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	p.sh("echo mine >> README")
	Contains(t, p.run(2, writeOne).stderr.String(), "uncommitted changes", "README", "--workspace copy")
}

func TestFailedAttemptComesHomeIfAsked(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/prd.json": planOf(2), ".ralph/config.yaml": noFixes})
	p.env = []string{"ROLLBACK_ON_FAILURE=false"}
	p.run(3, writeOne+"; [ $RALPH_FEATURE_ID = 001 ] || { touch broken; rm README; }", noBroken)
	Equal(t, "commits", p.subjects(), "start; feat: Write file 1")
	Equal(t, "status", p.sh("git status --porcelain -- . ':!.ralph'"), " D README\n?? broken\n?? f002.txt")
}

func TestManualAgentsCheckoutFollowsEachCommit(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/prd.json": planOf(2)})
	s := p.start("", "--agent", "manual", noBroken)
	for i, history := range []string{"start", "start; feat: Write file 1"} {
		s.untilType("person.needed")
		Equal(t, "commits at the prompt", p.subjects(), history)
		p.assertClean()
		p.sh(fmt.Sprintf("echo by hand > f00%d.txt", i+1))
		fmt.Fprintln(s.keyboard)
	}
	s.wait(0).assertBuiltOnce(2)
}

func TestDefaultBranchOfTheRemoteIsProtected(t *testing.T) {
	t.Parallel()
	for setting, branch := range map[string]string{"": firstBranch, "PROTECTED_BRANCHES=main": "develop"} {
		p := newProject(t, none, Files{})
		p.sh("git branch -m develop; git clone -q . " + p.home + "/clone; mv .ralph " + p.home + "/clone")
		p.dir, p.env = p.home+"/clone", []string{setting}
		p.run(0, writeOne)
		Equal(t, "the branch", p.sh("git branch --contains HEAD --format='%(refname:short)'"), branch)
	}
}

func TestCommitThatTheUserDropsStaysDropped(t *testing.T) {
	t.Parallel()
	p := interruptible(t, none)
	p.sh("git switch -qc topic; echo oops > secret; git add secret; git commit -qm oops")
	s := p.start(waitsForUser, "--once").until("working")
	p.sh("git reset -q --hard HEAD^")
	p.inBox("touch go.pid")
	Contains(t, s.wait(0).text("notice"), "you have taken commits off topic")
	p.run(0, writeOne)
	Equal(t, "the user's branch", p.sh("git log --format=%s topic"), "start")
}

func TestPersonCommitsAllOfTheWork(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	p.sh("git switch -qc topic")
	s := p.start("", "--agent", "manual", noBroken).untilType("person.needed")
	p.sh("echo by hand > mine; git add mine; git commit -qm mine")
	fmt.Fprintln(s.keyboard)
	Equal(t, "the feature's commit", p.changes(s.wait(0).one("iteration.accepted").Commit), "A mine")
	Equal(t, "the person's", p.sh("git log -1 --format=%s topic"), "mine")
	p.assertClean()
}

func TestUsersIgnoredFilesStayIgnored(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".gitignore": "*.tfstate\nlocal/\nkept\n"})
	Files{"infra/a.tfstate": "secret", "local/notes": "secret", "kept": ""}.Write(t, p.dir)
	Contains(t, p.run(0, "echo kept > .gitignore").text("notice"), "now has them: infra/a.tfstate, local/")
	p.assertClean()
}
