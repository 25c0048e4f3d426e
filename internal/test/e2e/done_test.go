package e2e

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// eachPlan runs a test with a plan that git does not track, and with one that it does.
func eachPlan(t *testing.T, features int, test func(t *testing.T, p *project)) {
	t.Parallel()
	for kind, prepare := range map[string]string{"untracked": "true", "tracked": "git add .ralph; git commit -q --amend --no-edit"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, none, Files{".ralph/prd.json": planOf(features), ".ralph/config.yaml": noFixes})
			p.sh(prepare)
			test(t, p)
		})
	}
}

// needsEarlier is an agent that can build a feature only on all before it.
const needsEarlier = `[ $(ls f0*.txt 2>/dev/null | wc -l) = $(expr $RALPH_FEATURE_ID - 1) ] && ` + writeOne

func TestRunContinuesWhatACopyBegan(t *testing.T) {
	eachPlan(t, 2, func(t *testing.T, p *project) {
		p.run(0, needsEarlier, inCopy, "--once")
		Contains(t, p.says("status", "--json"), `"total":2,"done":1`, `"branch":"`+firstBranch)
		Contains(t, p.says("plan", "--json"), `"done":1`)
		Equal(t, "built next", p.run(0, needsEarlier).one("iteration.started").Feature, "002")
		Equal(t, "commits", p.subjects(), "start; feat: Write file 1; feat: Write file 2")
		p.assertClean()
	})
}

func TestDoneSurvivesEveryKindOfMerge(t *testing.T) {
	t.Parallel()
	for kind, merge := range map[string]string{
		"merge":  "git merge -q --no-edit " + firstBranch,
		"squash": "git merge -q --squash " + firstBranch + " >/dev/null 2>&1; git commit -qm Squashed",
		"rebase": "git cherry-pick main.." + firstBranch + " >/dev/null",
	} {
		t.Run(kind, func(t *testing.T) {
			eachPlan(t, 3, func(t *testing.T, p *project) {
				p.run(4, needsEarlier, inCopy, "--max-iterations=2")
				p.sh("echo mine > mine; git add mine; git commit -qm mine; " + merge + "; git branch -qD " + firstBranch)
				p.sh("echo later >> f001.txt; git commit -qm later f001.txt")
				status := p.says("status", "--json")
				Contains(t, status, `"total":3,"done":2`)
				Lacks(t, status, "branch_problem")
				Equal(t, "built next", p.run(0, needsEarlier).one("iteration.started").Feature, "003")
				Equal(t, "its parent", p.sh("git log -1 --format=%s HEAD^"), "later")
			})
		})
	}
}

func TestBlockOfAMergedCopyCanBeLifted(t *testing.T) {
	eachPlan(t, 2, func(t *testing.T, p *project) {
		p.run(3, "[ $RALPH_FEATURE_ID = 002 ] || "+writeOne, inCopy)
		p.sh("git merge -q " + firstBranch)
		Contains(t, p.says("plan", "--json"), `"done":1`, `"blocked":1`)
		Contains(t, p.says("inbox"), "002")
		Equal(t, "iterations while it is blocked", len(p.run(3, writeOne).all("iteration.started")), 0)
		p.says("plan", "unblock", "002")
		Equal(t, "built", p.run(0, needsEarlier).one("iteration.accepted").Feature, "002")
	})
}

func TestDeletedBranchOffersBothWaysOn(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"git branch ", "ralph-box plan reopen "} {
		p := newProject(t, none, Files{".ralph/prd.json": planOf(3)})
		p.run(0, needsEarlier, "--once")
		p.sh("git switch -q main; git branch -qD " + firstBranch)
		Contains(t, p.says("status", "--json"), "is on no branch")

		refusal := p.run(2, needsEarlier).stderr.String()
		Contains(t, refusal, "001", firstBranch+" was deleted", "`"+way)
		_, command, _ := strings.Cut(refusal, "`"+way)
		command, _, _ = strings.Cut(way+command, "`")
		if args, isOurs := strings.CutPrefix(command, "ralph-box "); isOurs {
			p.says(strings.Fields(args)...)
		} else {
			p.sh(command)
		}
		p.run(0, needsEarlier)
		Equal(t, "commits", p.subjects(), "start; feat: Write file 1; feat: Write file 2; feat: Write file 3")
	}
}

func TestMergeThatCannotBeRecognisedIsDeclared(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/prd.json": planOf(2)})
	p.run(0, needsEarlier, "--once", inCopy)
	p.sh("git branch -qD " + firstBranch + "; echo rewritten > f001.txt; git add f001.txt; git commit -qm 'By hand'")
	Contains(t, p.run(2, needsEarlier).stderr.String(), "ralph-box plan merged")
	p.says("plan", "merged")
	p.run(0, needsEarlier)
	Equal(t, "commits", p.subjects(), "start; By hand; feat: Write file 2")
}

func TestCommandsMeanTheLastRunsPlan(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{"plans/next.json": planOf(3)})
	p.run(0, needsEarlier, "--once", inCopy, "--plan=plans/next.json")
	Contains(t, p.says("status", "--json"), `"total":3,"done":1`)
	Contains(t, p.says("status", "--json", "--plan=.ralph/prd.json"), `"total":1,"done":0`)
	Contains(t, p.says("plan", "--json"), `"done":1`, "Write file 3")
	Contains(t, p.sh("cat "+p.says("report")), "Write file 1", firstBranch)
	Equal(t, "built next", p.run(0, needsEarlier, "--once").one("iteration.started").Feature, "002")
}

func TestVerifyChecksThePlansBranch(t *testing.T) {
	t.Parallel()
	plan := strings.Replace(donePlan(`{"checks": [{"run": "cat f001.txt", "expect": "001"}]}`), "true", "false", 1)
	p := newProject(t, none, Files{".ralph/prd.json": plan})
	p.run(0, writeOne, inCopy)
	p.verify(0, "--agent-cmd=false")
	Lacks(t, p.read(".ralph/prd.json"), `"passes": false`)
}

func TestPullRequestProposesThePlansBranch(t *testing.T) {
	t.Parallel()
	p, f := newTrackedProject(t, none, gitHub, 1)
	p.run(0, writeOne, inCopy)
	p.do(0, "pr", "--agent=custom", "--gate=test=test -e f001.txt")
	Equal(t, "pushed", f.history(firstBranch), "start; plan; feat: Write file 1")
}

func TestRunMovesNoBranchThatItDoesNotOwn(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]string{
		"one that has the work and more": "git switch -qc other; git commit -q --allow-empty -m private; git switch -q main",
		"an older one":                   "git branch -f main; git switch -qc other main~2",
	} {
		p := newProject(t, none, Files{".ralph/prd.json": planOf(2)})
		p.sh("git commit -q --allow-empty -m second")
		p.run(0, needsEarlier, "--once")
		before := p.sh(prepare + "; git branch -qD " + firstBranch + "; git rev-parse other main")
		p.run(0, needsEarlier)
		Equal(t, name+": the user's branches", p.sh("git rev-parse other main"), before)
		Equal(t, name+": commits", p.subjects(), "start; second; feat: Write file 1; feat: Write file 2")
	}
}

func TestFeaturesWithOneSubjectAreToldApart(t *testing.T) {
	t.Parallel()
	for _, words := range []string{"Write file", strings.Repeat("As an administrator ", 4) + "I want file $1"} {
		plan := regexp.MustCompile(`Write file (\d)`).ReplaceAllString(planOf(3), words)
		p := newProject(t, none, Files{".ralph/prd.json": plan})
		branch := p.run(4, needsEarlier, inCopy, "--max-iterations=2").one("run.finished").Branch
		p.sh("git commit -q --allow-empty -m mine; git cherry-pick " + branch + "~")
		p.run(0, needsEarlier)
		Equal(t, "files", p.filesOn(branch), "f001.txt f002.txt f003.txt")
	}
}

func TestRewrittenFeatureInheritsNoMark(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{"prd.json": planOf(2)})
	p.run(0, writeOne, inCopy, "--once", "--plan=prd.json")
	p.sh("sed -i 's/Write file 1/Something else/' prd.json")
	p.run(0, "echo $RALPH_FEATURE_ID >> log")
	Equal(t, "commits", p.subjects(), "start; feat: Write file 1; feat: Something else; feat: Write file 2")
}

func TestFeatureAddedBetweenRunsOutlastsTheBranch(t *testing.T) {
	t.Parallel()
	for _, isMerged := range []bool{true, false} {
		p := newProject(t, none, Files{"prd.json": planOf(2)})
		p.run(0, writeOne, inCopy, "--once", "--plan=prd.json")
		p.says("plan", "add", "One more")
		if isMerged {
			p.sh("git merge -q --squash " + firstBranch + "; echo tweak >> f001.txt; git commit -qam Squashed")
			p.says("plan", "merged")
		}
		p.sh("git branch -qD " + firstBranch)
		Contains(t, p.says("plan", "--json"), "One more", map[bool]string{true: `"done":1`, false: `"done":0`}[isMerged])
	}
}
