package scenario

import (
	"os"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestCheckoutIsExactlyTheTree(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2), ".ralph/config.yaml": NoFixes})
	s := p.Run(0, `case $RALPH_ITERATION in
		1) mkdir -p f001.txt/empty sub; mkfifo pipe sub/.gitignore; chmod 0 README; touch broken ;;
		2) ls -A | xargs; cat README; mkdir needed; `+WriteOne+` ;;
		*) `+WriteOne+` ;;
		esac`, NoBroken, "--gate=lint=! test -e needed -o -e pipe")
	Equal(t, "after the rollback", s.Text("agent.output"), ".git .ralph README\nhello")
	Lacks(t, s.Gates("attempt"), "lint!")
	p.AssertBuiltOnce(2)
}

func TestFilterAttributesComeFromTheSubmittedTree(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/config.yaml": NoFixes})
	p.Sh(`git config filter.crypt.clean 'tr a-z n-za-m'; git config filter.crypt.smudge 'tr a-z n-za-m'`)
	s := p.Run(3, `echo '*.key filter=crypt' > .gitattributes; echo plain > a.key`, InCopy, "--once")
	Contains(t, s.One("iteration.rejected").Cause, "a.key", "filter")
	Equal(t, "files on the branch", p.FilesOn(FirstBranch), "")
}

func TestLargeFileIsSentBack(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/config.yaml": NoFixes})
	const agent = "head -c 104857601 /dev/zero > large"
	Contains(t, p.Run(3, agent, "--once").One("iteration.rejected").Cause, "large is over 100 MB", "--allow-path")
	p.Run(0, agent, "--allow-path=large")
	Equal(t, "commit when allowed", p.Changes("HEAD"), "A large")
}

func TestProjectThatIsMovedDuringARun(t *testing.T) {
	t.Parallel()
	p := NewPausableProject(t)
	s := p.Start(WaitsForUser).Until("working")
	Must(t, os.Rename(p.Dir, p.Home+"/moved"))
	p.InBox("touch go.pid")
	Contains(t, s.Wait(1).Stdout.String(), "has been moved or removed")

	p.Dir = p.Home + "/moved"
	p.Run(0, WriteOne)
	Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; feat: Write file 2")
}
