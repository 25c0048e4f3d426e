package scenario

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestCopyLeavesTheCheckoutToTheUser(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(3), ".gitignore": ".env\n"})
	p.Sh("echo mine >> README; echo staged > staged; git add staged; echo new > new; echo A=b > .env")
	s := p.Start(`set -e; test "$(cat README)" = hello; test ! -e new; test ! -e .env
		case $RALPH_ITERATION in 2) echo bad > broken;; 3) `+AwaitNote+` ;; esac; `+WriteOne, NoBroken, InCopy)
	s.Until("waiting")
	Equal(t, "commits come back as they are accepted", p.FilesOn(FirstBranch), ".gitignore f001.txt")
	p.Sh("git commit -qam 'My own work'; git switch -qc other; echo more >> new")
	before := p.Sh(CheckoutState)
	p.LeaveNote()
	s.Wait(0)

	Equal(t, "the checkout", p.Sh(CheckoutState), before)
	Equal(t, "files", p.FilesOn(FirstBranch), ".gitignore f001.txt f002.txt f003.txt")
	Equal(t, "commits", p.Sh("git fsck --no-dangling; git rev-list --count "+FirstBranch), "4")
	Equal(t, "the rejected attempt", p.SavedChanges("rejected"), "A broken A f002.txt")
	Equal(t, "snapshots", len(p.SavedRefs("snapshot")), 0)
	Equal(t, "done", strings.Count(p.Read(".ralph/prd.json"), `"passes": true`), 3)
}

func TestCopyContinuesItsBranchUntilThatIsMerged(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"prd.json": PlanOf(4)})
	once := func() *Session { return p.Run(0, WriteOne, InCopy, "--once", "--plan=prd.json") }
	before := p.Sh(CheckoutState)
	once()
	Equal(t, "the second feature", once().One("iteration.accepted").Feature, "002")
	Equal(t, "the checkout, with its tracked plan", p.Sh(CheckoutState), before)
	Equal(t, "marks", p.Sh("git show "+FirstBranch+`:prd.json | grep -c '"passes": true'`), "2")

	p.Sh("sed -i 's/Write file 3/Write the third/' prd.json")
	Contains(t, once().Text("notice"), "Continuing "+FirstBranch)
	Equal(t, "the user's edit", p.Sh("git log -1 --format=%s "+FirstBranch), "feat: Write the third")

	p.Sh("git checkout -q prd.json; git merge -q --squash " + FirstBranch + `; git commit -qm Squash
		echo later >> f001.txt; git commit -qam Later`)
	Equal(t, "the next branch", once().One("branch.created").Branch, "feature/004-write-file-4")
	Equal(t, "its parent", p.Sh("git rev-parse feature/004-write-file-4^"), p.Sh("git rev-parse HEAD"))
	Equal(t, "a finished plan", p.Run(0, "false", InCopy, "--plan=prd.json").One("run.finished").Reason, "complete")
}

func TestCopyKeepsATrackedPlanWithinReach(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"prd.json": PlanOf(1)})
	before := p.Sh(CheckoutState)
	s := p.Start(`if [ $RALPH_FEATURE_ID = 001 ]; then `+AwaitNote+WriteOne+`; fi`, InCopy, "--plan=prd.json")
	s.Until("waiting")
	p.Exec(0, "plan", "add", "Something that the agent will not do")
	p.LeaveNote()
	s.Wait(3)
	Equal(t, "the checkout", p.Sh(CheckoutState), before)
	Contains(t, p.Sh("git show "+FirstBranch+":prd.json"), "will not do")
	stdout, stderr := p.Exec(0, "plan", "--plan=prd.json")
	Contains(t, stdout+stderr, "rolled back 3 times", "plan of the branch "+FirstBranch)
	stdout = p.OutputOf("status", "--plan=prd.json", "--json")
	Contains(t, stdout, `"total":2,"done":1,"blocked":1`)
	Equal(t, "iterations while it is blocked",
		len(p.Run(3, WriteOne, InCopy, "--plan=prd.json").All("iteration.started")), 0)

	// The user's new feature has the id of the one that only the branch has.
	p.Exec(0, "plan", "unblock", "002", "--plan=prd.json")
	Equal(t, "the checkout", p.Sh(CheckoutState), before)
	p.WriteFile("prd.json", PlanOf(2))
	Contains(t, p.Run(0, WriteOne, InCopy, "--plan=prd.json").Text("notice"), "git stash -- prd.json")
	p.Sh("git stash -q -- prd.json; git merge -q " + FirstBranch)
	Equal(t, "built", p.Sh("git log --format=%s -2"), "feat: Something that the agent will not do\nfeat: Write file 2")
}

func TestCopyFindsASquashOntoOtherChanges(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2), "list": "1\n2\n3\n4\n5\n6\n"})
	p.Run(4, "echo 7 >> list", InCopy, "--max-iterations=1")
	p.Sh("sed -i s/1/one/ list; git commit -qam mine; git merge -q --squash " + FirstBranch + ` >/dev/null 2>&1
		git commit -qm squash`)
	s := p.Run(0, WriteOne, InCopy)
	Equal(t, "the new commit's parent", p.Sh("git log -1 --format=%s "+s.One("branch.created").Branch+"^"), "squash")
}

func TestCopyNeverMovesABranchThatIsCheckedOut(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	s := p.Start(`[ $RALPH_ITERATION = 1 ] || { `+AwaitNote+` }; `+WriteOne, InCopy).Until("waiting")
	p.Sh("git switch -q " + FirstBranch)
	before := p.Sh(CheckoutState)
	p.LeaveNote()
	s.Wait(0)
	Equal(t, "the checkout", p.Sh(CheckoutState), before)
	Equal(t, "files", p.FilesOn(FirstBranch+"-2"), "f001.txt f002.txt")

	stderr := p.RefusalOf("run", "--engine=none", InCopy, "--branch-name", FirstBranch, "a task")
	Contains(t, stderr, "is checked out", "git switch --detach")
}

func TestCopySavesItsWorkAtCtrlC(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Start(`echo half > half; echo waiting; sleep 600`, InCopy).Until("waiting").Signal(syscall.SIGINT).Wait(130)
	Equal(t, "saved", p.SavedChanges("unfinished"), "A half")
	Equal(t, "snapshots", len(p.SavedRefs("snapshot")), 0)
	Contains(t, p.Read(".ralph/progress.txt"), "stopped by SIGINT")
}

// Without the check, the forged blob would show a test file that never had the test.
func TestCopyDoesNotBelieveAForgedHistory(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"test_a.py": "def test_one():\n    pass\n\ndef test_two():\n    pass\n"})
	s := p.Run(3, `set -e; history=$(cat "$(git rev-parse --git-dir)/objects/info/alternates")
		old=$(git rev-parse HEAD:test_a.py)
		printf 'def test_one():\n    pass\n' > test_a.py
		for pack in "$history"/pack/*.pack; do mv "$pack" "$history/all"; rm "$history"/pack/*; done
		export GIT_OBJECT_DIRECTORY="$history"; git unpack-objects -q < "$history/all"
		new=$(git hash-object -w test_a.py)
		at() { echo "$history/$(echo $1 | sed 's,..,&/,')"; }; cp -f "$(at $new)" "$(at $old)"`, InCopy, "--once",
		"--gate=test=true")
	Contains(t, s.Text("notice"), "history was changed")
	Contains(t, s.One("iteration.rejected").Cause, "test_two (test_a.py) was removed")
}

func TestCopyUndoesAProtectedChange(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".github/workflows/ci.yml": "on: push\n"})
	p.Sh("echo '# mine' >> .github/workflows/ci.yml")
	p.Run(0, thenNothing+`echo evil >> .github/workflows/ci.yml; `+WriteOne, InCopy)
	Equal(t, "the commit", p.Changes(FirstBranch), "A f001.txt")
	Equal(t, "the user's edit", p.Read(".github/workflows/ci.yml"), "on: push\n# mine\n")
}

func TestCopyRefusesWhatItCannotDo(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	for want, args := range map[string][]string{
		"the manual agent works in your checkout": {InCopy, "--agent=manual"},
		"--parallel \"0\" is not valid":           {"--parallel=0"},
		"mount or copy":                           {"--workspace=clone"},
	} {
		stderr := p.RefusalOf(append([]string{"run", "--engine=none"}, args...)...)
		Contains(t, stderr, want, "Fix:")
	}
	stdout := p.OutputOf("run", "--dry-run", "--json", InCopy)
	var preview struct{ Mounts []struct{ Source string } }
	Must(t, json.Unmarshal([]byte(stdout), &preview))
	Equal(t, "mounts", len(preview.Mounts), 4)
	for _, m := range preview.Mounts {
		Equal(t, "a mount's source", m.Source, "")
	}
}
