package scenario

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// eachPlan runs a test with a plan that git does not track, and with one that it does.
func eachPlan(t *testing.T, features int, test func(t *testing.T, p *Project)) {
	t.Parallel()
	for kind, prepare := range map[string]string{
		"untracked": "true",
		"tracked":   "git add .ralph; git commit -q --amend --no-edit",
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, Files{".ralph/prd.json": PlanOf(features), ".ralph/config.yaml": NoFixes})
			p.Sh(prepare)
			test(t, p)
		})
	}
}

func TestRunContinuesWhatACopyBegan(t *testing.T) {
	eachPlan(t, 2, func(t *testing.T, p *Project) {
		p.Run(0, NeedsEarlier, InCopy, "--once")
		Contains(t, p.OutputOf("status", "--json"), `"total":2,"done":1`, `"branch":"`+FirstBranch)
		Contains(t, p.OutputOf("plan", "--json"), `"done":1`)
		Equal(t, "built next", p.Run(0, NeedsEarlier).One("iteration.started").Feature, "002")
		Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; feat: Write file 2")
		p.AssertClean()
	})
}

func TestDoneSurvivesEveryKindOfMerge(t *testing.T) {
	t.Parallel()
	for kind, merge := range map[string]string{
		"merge":  "git merge -q --no-edit " + FirstBranch,
		"squash": "git merge -q --squash " + FirstBranch + " >/dev/null 2>&1; git commit -qm Squashed",
		"rebase": "git cherry-pick main.." + FirstBranch + " >/dev/null",
	} {
		t.Run(kind, func(t *testing.T) {
			eachPlan(t, 3, func(t *testing.T, p *Project) {
				p.Run(4, NeedsEarlier, InCopy, "--max-iterations=2")
				p.Sh(`echo mine > mine; git add mine
					git commit -qm mine; ` + merge + "; git branch -qD " + FirstBranch)
				p.Sh("echo later >> f001.txt; git commit -qm later f001.txt")
				status := p.OutputOf("status", "--json")
				Contains(t, status, `"total":3,"done":2`)
				Lacks(t, status, "branch_problem")
				Equal(t, "built next", p.Run(0, NeedsEarlier).One("iteration.started").Feature, "003")
				Equal(t, "its parent", p.Sh("git log -1 --format=%s HEAD^"), "later")
			})
		})
	}
}

func TestBlockOfAMergedCopyCanBeLifted(t *testing.T) {
	eachPlan(t, 2, func(t *testing.T, p *Project) {
		p.Run(3, "[ $RALPH_FEATURE_ID = 002 ] || "+WriteOne, InCopy)
		p.Sh("git merge -q " + FirstBranch)
		Contains(t, p.OutputOf("plan", "--json"), `"done":1`, `"blocked":1`)
		Contains(t, p.OutputOf("inbox"), "002")
		Equal(t, "iterations while it is blocked", len(p.Run(3, WriteOne).All("iteration.started")), 0)
		p.OutputOf("plan", "unblock", "002")
		Equal(t, "built", p.Run(0, NeedsEarlier).One("iteration.accepted").Feature, "002")
	})
}

func TestDeletedBranchOffersBothWaysOn(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"git branch ", "ralph-box plan reopen "} {
		p := NewProject(t, Files{".ralph/prd.json": PlanOf(3)})
		p.Run(0, NeedsEarlier, "--once")
		p.Sh("git switch -q main; git branch -qD " + FirstBranch)
		Contains(t, p.OutputOf("status", "--json"), "is on no branch")

		refusal := p.Run(2, NeedsEarlier).Stderr.String()
		Contains(t, refusal, "001", FirstBranch+" was deleted", "`"+way)
		_, command, _ := strings.Cut(refusal, "`"+way)
		command, _, _ = strings.Cut(way+command, "`")
		if args, isOurs := strings.CutPrefix(command, "ralph-box "); isOurs {
			p.OutputOf(strings.Fields(args)...)
		} else {
			p.Sh(command)
		}
		p.Run(0, NeedsEarlier)
		Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; feat: Write file 2; feat: Write file 3")
	}
}

func TestMergeThatCannotBeRecognisedIsDeclared(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	p.Run(0, NeedsEarlier, "--once", InCopy)
	p.Sh("git branch -qD " + FirstBranch + "; echo rewritten > f001.txt; git add f001.txt; git commit -qm 'By hand'")
	Contains(t, p.Run(2, NeedsEarlier).Stderr.String(), "ralph-box plan merged")
	p.OutputOf("plan", "merged")
	p.Run(0, NeedsEarlier)
	Equal(t, "commits", p.Subjects(), "start; By hand; feat: Write file 2")
}

func TestCommandsMeanTheLastRunsPlan(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"plans/next.json": PlanOf(3)})
	p.Run(0, NeedsEarlier, "--once", InCopy, "--plan=plans/next.json")
	Contains(t, p.OutputOf("status", "--json"), `"total":3,"done":1`)
	Contains(t, p.OutputOf("status", "--json", "--plan=.ralph/prd.json"), `"total":1,"done":0`)
	Contains(t, p.OutputOf("plan", "--json"), `"done":1`, "Write file 3")
	Contains(t, p.Sh("cat "+p.OutputOf("report")), "Write file 1", FirstBranch)
	Equal(t, "built next", p.Run(0, NeedsEarlier, "--once").One("iteration.started").Feature, "002")
}

func TestVerifyChecksThePlansBranch(t *testing.T) {
	t.Parallel()
	plan := OpenPlan(`{"checks": [{"run": "cat f001.txt", "expect": "001"}]}`)
	p := NewProject(t, Files{".ralph/prd.json": plan})
	p.Run(0, WriteOne, InCopy)
	p.Verify(0, "--agent-cmd=false")
	Lacks(t, p.Read(".ralph/prd.json"), `"passes": false`)
}

func TestPullRequestProposesThePlansBranch(t *testing.T) {
	t.Parallel()
	p, f := NewForgeProject(t, GitHub, 1)
	p.Run(0, WriteOne, InCopy)
	p.ExecInBox(0, "pr", "--agent=custom", "--gate=test=test -e f001.txt")
	Equal(t, "pushed", f.History(FirstBranch), "start; plan; feat: Write file 1")
}

func TestRunMovesNoBranchThatItDoesNotOwn(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]string{
		"one that has the work and more": `git switch -qc other; git commit -q --allow-empty -m private
			git switch -q main`,
		"an older one": "git branch -f main; git switch -qc other main~2",
	} {
		p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
		p.Sh("git commit -q --allow-empty -m second")
		p.Run(0, NeedsEarlier, "--once")
		before := p.Sh(prepare + "; git branch -qD " + FirstBranch + "; git rev-parse other main")
		p.Run(0, NeedsEarlier)
		Equal(t, name+": the user's branches", p.Sh("git rev-parse other main"), before)
		Equal(t, name+": commits", p.Subjects(), "start; second; feat: Write file 1; feat: Write file 2")
	}
}

func TestFeaturesWithOneSubjectAreToldApart(t *testing.T) {
	t.Parallel()
	for _, words := range []string{"Write file", strings.Repeat("As an administrator ", 4) + "I want file $1"} {
		plan := regexp.MustCompile(`Write file (\d)`).ReplaceAllString(PlanOf(3), words)
		p := NewProject(t, Files{".ralph/prd.json": plan})
		branch := p.Run(4, NeedsEarlier, InCopy, "--max-iterations=2").One("run.finished").Branch
		p.Sh("git commit -q --allow-empty -m mine; git cherry-pick " + branch + "~")
		p.Run(0, NeedsEarlier)
		Equal(t, "files", p.FilesOn(branch), "f001.txt f002.txt f003.txt")
	}
}

func TestRewrittenFeatureInheritsNoMark(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"prd.json": PlanOf(2)})
	p.Run(0, WriteOne, InCopy, "--once", "--plan=prd.json")
	p.Sh("sed -i 's/Write file 1/Something else/' prd.json")
	p.Run(0, "echo $RALPH_FEATURE_ID >> log")
	Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; feat: Something else; feat: Write file 2")
}

func TestFeatureAddedBetweenRunsOutlastsTheBranch(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		isMerged bool
		done     string
	}{{true, `"done":1`}, {false, `"done":0`}} {
		p := NewProject(t, Files{"prd.json": PlanOf(2)})
		p.Run(0, WriteOne, InCopy, "--once", "--plan=prd.json")
		p.OutputOf("plan", "add", "One more")
		if c.isMerged {
			p.Sh("git merge -q --squash " + FirstBranch + "; echo tweak >> f001.txt; git commit -qam Squashed")
			p.OutputOf("plan", "merged")
		}
		p.Sh("git branch -qD " + FirstBranch)
		Contains(t, p.OutputOf("plan", "--json"), "One more", c.done)
	}
}
