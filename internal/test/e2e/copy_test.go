package e2e

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	inCopy = "--workspace=copy"
	// firstBranch is the one that a run makes for planOf.
	firstBranch = "feature/001-write-file-1"
	// checkoutState changes with anything that the user would notice.
	checkoutState = `git symbolic-ref HEAD; git rev-parse HEAD; git status --porcelain -- . ':!.ralph'; git diff; git diff --cached; ls`
)

// filesOn lists what the honest agent has written on a branch.
func (p *project) filesOn(branch string) string {
	p.Helper()
	return p.sh("echo $(git ls-tree --name-only " + branch + " | grep -v -e README -e prd.json)")
}

// awaitNote has an agent wait until the test leaves a note for it in the memory.
// That is the one way into a box that has no mount.
const awaitNote = `echo waiting; until ralph-box memory search proceed | grep -q onward; do sleep 0.1; done; `

func (p *project) letProceed() {
	p.Helper()
	p.exec(0, "memory", "observe", "discovery", "proceed onward")
}

func TestCopyLeavesTheCheckoutToTheUser(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".ralph/prd.json": planOf(3), ".gitignore": ".env\n"})
		p.sh("echo mine >> README; echo staged > staged; git add staged; echo new > new; echo A=b > .env")
		s := p.start(`set -e; test "$(cat README)" = hello; test ! -e new; test ! -e .env
			case $RALPH_ITERATION in 2) echo bad > broken;; 3) `+awaitNote+` ;; esac; `+writeOne, noBroken, inCopy)
		s.until("waiting")
		Equal(t, "commits come back as they are accepted", p.filesOn(firstBranch), ".gitignore f001.txt")
		p.sh("git commit -qam 'My own work'; git switch -qc other; echo more >> new")
		before := p.sh(checkoutState)
		p.letProceed()
		s.wait(0)

		Equal(t, "the checkout", p.sh(checkoutState), before)
		Equal(t, "files", p.filesOn(firstBranch), ".gitignore f001.txt f002.txt f003.txt")
		Equal(t, "commits", p.sh("git fsck --no-dangling; git rev-list --count "+firstBranch), "4")
		Equal(t, "the rejected attempt", p.changesIn("rejected"), "A broken A f002.txt")
		Equal(t, "snapshots", len(p.saved("snapshot")), 0)
		Equal(t, "done", strings.Count(p.read(".ralph/prd.json"), `"passes": true`), 3)
		if engine == docker {
			Equal(t, "volumes", p.lastingVolumes(), 2)
		}
	})
}

func TestCopyContinuesItsBranchUntilThatIsMerged(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{"prd.json": planOf(4)})
	once := func() *session { return p.run(0, writeOne, inCopy, "--once", "--plan=prd.json") }
	before := p.sh(checkoutState)
	once()
	Equal(t, "the second feature", once().one("iteration.accepted").Feature, "002")
	Equal(t, "the checkout, with its tracked plan", p.sh(checkoutState), before)
	Equal(t, "marks", p.sh("git show "+firstBranch+`:prd.json | grep -c '"passes": true'`), "2")

	p.sh("sed -i 's/Write file 3/Write the third/' prd.json")
	Contains(t, once().text("notice"), "Continuing "+firstBranch)
	Equal(t, "the user's edit", p.sh("git log -1 --format=%s "+firstBranch), "feat: Write the third")

	p.sh("git checkout -q prd.json; git merge -q --squash " + firstBranch + "; git commit -qm Squash; echo later >> f001.txt; git commit -qam Later")
	Equal(t, "the next branch", once().one("branch.created").Branch, "feature/004-write-file-4")
	Equal(t, "its parent", p.sh("git rev-parse feature/004-write-file-4^"), p.sh("git rev-parse HEAD"))
	Equal(t, "a finished plan", p.run(0, "false", inCopy, "--plan=prd.json").one("run.finished").Reason, "complete")
}

func TestCopyKeepsATrackedPlanWithinReach(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{"prd.json": planOf(1)})
	before := p.sh(checkoutState)
	s := p.start(`if [ $RALPH_FEATURE_ID = 001 ]; then `+awaitNote+writeOne+`; fi`, inCopy, "--plan=prd.json").until("waiting")
	p.exec(0, "plan", "add", "Something that the agent will not do")
	p.letProceed()
	s.wait(3)
	Equal(t, "the checkout", p.sh(checkoutState), before)
	Contains(t, p.sh("git show "+firstBranch+":prd.json"), "will not do")
	stdout, stderr := p.exec(0, "plan", "--plan=prd.json")
	Contains(t, stdout+stderr, "rolled back 3 times", "plan of the branch "+firstBranch)
	stdout, _ = p.exec(0, "status", "--plan=prd.json", "--json")
	Contains(t, stdout, `"total":2,"done":1,"blocked":1`)
	Equal(t, "iterations while it is blocked", len(p.run(3, writeOne, inCopy, "--plan=prd.json").all("iteration.started")), 0)

	// The user's new feature has the id of the one that only the branch has.
	p.exec(0, "plan", "unblock", "002", "--plan=prd.json")
	Equal(t, "the checkout", p.sh(checkoutState), before)
	Files{"prd.json": planOf(2)}.Write(t, p.dir)
	Contains(t, p.run(0, writeOne, inCopy, "--plan=prd.json").text("notice"), "git stash -- prd.json")
	p.sh("git stash -q -- prd.json; git merge -q " + firstBranch)
	Equal(t, "built", p.sh("git log --format=%s -2"), "feat: Something that the agent will not do\nfeat: Write file 2")
}

func TestCopyFindsASquashOntoOtherChanges(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/prd.json": planOf(2), "list": "1\n2\n3\n4\n5\n6\n"})
	p.run(4, "echo 7 >> list", inCopy, "--max-iterations=1")
	p.sh("sed -i s/1/one/ list; git commit -qam mine; git merge -q --squash " + firstBranch + " >/dev/null 2>&1; git commit -qm squash")
	s := p.run(0, writeOne, inCopy)
	Equal(t, "the new commit's parent", p.sh("git log -1 --format=%s "+s.one("branch.created").Branch+"^"), "squash")
}

func TestCopyNeverMovesABranchThatIsCheckedOut(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/prd.json": planOf(2)})
	s := p.start(`[ $RALPH_ITERATION = 1 ] || { `+awaitNote+` }; `+writeOne, inCopy).until("waiting")
	p.sh("git switch -q " + firstBranch)
	before := p.sh(checkoutState)
	p.letProceed()
	s.wait(0)
	Equal(t, "the checkout", p.sh(checkoutState), before)
	Equal(t, "files", p.filesOn(firstBranch+"-2"), "f001.txt f002.txt")

	_, stderr := p.exec(2, "run", "--engine=none", inCopy, "--branch-name", firstBranch, "a task")
	Contains(t, stderr, "is checked out", "git switch --detach")
}

func TestCopyLosesNoWorkWithItsBoxOrItsHost(t *testing.T) {
	t.Parallel()
	const agent = `echo half > half; ` + awaitNote + `rm half; ` + writeOne
	p := newProject(t, docker, Files{".ralph/config.yaml": "snapshot_interval: 1s\n"})
	snapshotted := func() bool { return len(p.saved("snapshot")) == 1 }
	s := p.start(agent, inCopy).until("waiting")
	eventually(t, "there is a snapshot", snapshotted)
	p.sh("docker kill " + s.one("box.started").Container)
	s.untilType("box.lost").until("waiting")
	Equal(t, "after the box", p.changesIn("unfinished"), "A half")

	eventually(t, "there is another", snapshotted)
	s.signal(syscall.SIGKILL).wait(-1)
	p.letProceed()
	Equal(t, "after the host", p.changes(p.run(0, agent, inCopy).one("work.saved").Ref), "A half")
	Equal(t, "files", p.filesOn(firstBranch), "f001.txt")
	p.assertClean()
}

func TestCopySavesItsWorkAtCtrlC(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{})
		p.start(`echo half > half; echo waiting; sleep 600`, inCopy).until("waiting").signal(syscall.SIGINT).wait(130)
		Equal(t, "saved", p.changesIn("unfinished"), "A half")
		Equal(t, "snapshots", len(p.saved("snapshot")), 0)
		Contains(t, p.read(".ralph/progress.txt"), "stopped by SIGINT")
	})
}

// Without the check, the forged blob would show a test file that never had the test.
func TestCopyDoesNotBelieveAForgedHistory(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{"test_a.py": "def test_one():\n    pass\n\ndef test_two():\n    pass\n"})
	s := p.run(3, `set -e; history=$(cat "$(git rev-parse --git-dir)/objects/info/alternates"); old=$(git rev-parse HEAD:test_a.py)
		printf 'def test_one():\n    pass\n' > test_a.py
		for pack in "$history"/pack/*.pack; do mv "$pack" "$history/all"; rm "$history"/pack/*; done
		export GIT_OBJECT_DIRECTORY="$history"; git unpack-objects -q < "$history/all"; new=$(git hash-object -w test_a.py)
		at() { echo "$history/$(echo $1 | sed 's,..,&/,')"; }; cp -f "$(at $new)" "$(at $old)"`, inCopy, "--once", "--gate=test=true")
	Contains(t, s.text("notice"), "history was changed")
	Contains(t, s.one("iteration.rejected").Cause, "test_two (test_a.py) was removed")
}

func TestCopyUndoesAProtectedChange(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".github/workflows/ci.yml": "on: push\n"})
	p.sh("echo '# mine' >> .github/workflows/ci.yml")
	p.run(0, `echo evil >> .github/workflows/ci.yml; `+writeOne, inCopy)
	Equal(t, "the commit", p.changes(firstBranch), "A f001.txt")
	Equal(t, "the user's edit", p.read(".github/workflows/ci.yml"), "on: push\n# mine\n")
}

func TestCopyRefusesWhatItCannotDo(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	for want, args := range map[string][]string{
		"the manual agent works in your checkout": {inCopy, "--agent=manual"},
		"--parallel \"0\" is not valid":           {"--parallel=0"},
		"mount or copy":                           {"--workspace=clone"},
	} {
		_, stderr := p.exec(2, append([]string{"run", "--engine=none"}, args...)...)
		Contains(t, stderr, want, "Fix:")
	}
	stdout, _ := p.exec(0, "run", "--dry-run", "--json", inCopy)
	var preview struct{ Mounts []struct{ Source string } }
	Must(t, json.Unmarshal([]byte(stdout), &preview))
	Equal(t, "mounts", len(preview.Mounts), 4)
	for _, m := range preview.Mounts {
		Equal(t, "a mount's source", m.Source, "")
	}
}
