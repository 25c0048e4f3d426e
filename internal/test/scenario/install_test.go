package scenario

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestInstallFollowsTheManifest(t *testing.T) {
	t.Parallel()
	// A manifest whose toolchain the image need not have.
	p := NewProject(t, Files{".gitignore": "deps\n", "go.sum": "one\n", ".ralph/prd.json": PlanOf(3),
		".ralph/config.yaml": NoFixes + "clean_run: never\ninstall: cp go.sum deps; echo noise >> README"})
	s := p.Run(0, `cat deps; `+WriteOne+`; case $RALPH_ITERATION in
		2) echo two > go.sum; touch broken ;;
		3) echo three > go.sum ;;
		esac`, NoBroken, "--gate=lint=cmp go.sum deps")

	Equal(t, "what each agent found installed", s.Text("agent.output"), "one\none\none\nthree")
	Equal(t, "installs", strings.Count(s.Gates("baseline")+s.Gates("attempt")+s.Gates("restore"), "install"), 4)
	Equal(t, "edits taken for a gate's", len(s.All("edits.dropped")), 0)
	Equal(t, "what else the step wrote", p.Sh("git show HEAD:README"), "hello")
	p.AssertClean()
}

func TestCleanBoxSendsWorkBack(t *testing.T) {
	t.Parallel()
	const leaning = `echo data.local > uses; echo value > data.local`
	const reads = "--gate=lint=xargs cat < uses"
	files := Files{".gitignore": "*.local\n", "uses": "README\n"}
	p := NewProject(t, files)
	s := p.Run(0, `if grep -q 'fails them in a fresh checkout'; then mv data.local data; echo data > uses
		else `+leaning+`; fi`, reads)
	Equal(t, "clean runs", s.Gates("clean"), "lint! lint")
	Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; fix: Make the failing gates pass")

	// Unmended, and with a starting commit that cannot be gone back to, it is no success in this run or the next.
	p = NewProject(t, Files{".gitignore": "*.local\n", "uses": "missing\n"})
	Contains(t, p.Run(3, leaning+"; "+WriteOne, reads, "--repair").One("run.finished").Message, "fails in a clean box")
	Contains(t, p.Run(3, leaning, reads).One("run.finished").Message, "gate lint failed")
	p.Sh("echo value > data.local; git add -f data.local; git commit -qm data")
	Equal(t, "once it is mended", p.Run(0, "false", reads).Gates("clean"), "lint")
	Equal(t, "gates in the run after that", len(p.Run(0, "false", reads).All("gate.finished")), 0)
}

func TestIgnoredFileOfAnEarlierRunIsGone(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".gitignore": "*.local\n", "uses": "README\n", ".ralph/config.yaml": NoFixes})
	p.Run(3, "touch broken data.local", "--once", NoBroken)
	Equal(t, "gates",
		p.Run(3, "echo data.local > uses", "--once", "--gate=lint=xargs cat < uses").Gates("attempt"), "lint!")
}

func TestCleanBoxHasSubmodulesAndFilteredFiles(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".gitattributes": "*.secret filter=rot\n"})
	library := NewRepo(t, Files{"lib/tool": "#!/bin/sh\necho works"})
	p.Sh(`git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
		echo plain > a.secret; git -c protocol.file.allow=always submodule add -q ` + library + ` sub
		git add -A -- . ':!.ralph'; git commit -qm more`)
	s := p.Run(0, WriteOne, "--clean-run=always", "--gate=test=grep plain a.secret && sub/lib/tool")
	Equal(t, "clean run", s.Gates("clean"), "test")
	p.AssertClean()
}
