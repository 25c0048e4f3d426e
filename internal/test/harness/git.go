package harness

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// CheckoutState is a script whose output changes with anything that the user would notice in the checkout.
const CheckoutState = `git symbolic-ref HEAD; git rev-parse HEAD; git status --porcelain -- . ':!.ralph'
	git diff; git diff --cached; ls`

// Subjects returns the commits of the current branch, oldest first, as in "start; feat: Write file 1".
func (p *Project) Subjects() string {
	p.Helper()
	return strings.ReplaceAll(p.Sh("git log --reverse --format=%s"), "\n", "; ")
}

// Changes lists what a commit changes, as in "M README A new".
func (p *Project) Changes(commit string) string {
	p.Helper()
	return strings.Join(strings.Fields(p.Sh("git diff-tree -r --no-commit-id --name-status "+commit)), " ")
}

// FilesOn lists the top-level files of a branch, without the README and the plan.
func (p *Project) FilesOn(branch string) string {
	p.Helper()
	return p.Sh("echo $(git ls-tree --name-only " + branch + " | grep -v -e README -e prd.json)")
}

// SavedRefs returns the refs under refs/ralph/ that were saved for a reason, or all for "".
func (p *Project) SavedRefs(why string) []string {
	p.Helper()
	return strings.Fields(p.Sh("git for-each-ref --format='%(refname)' 'refs/ralph/*/*" + why + "'"))
}

// SavedChanges returns the Changes of the one ref that was saved for a reason.
func (p *Project) SavedChanges(why string) string {
	p.Helper()
	refs := p.SavedRefs(why)
	if len(refs) != 1 {
		p.Fatalf("want one %s ref, got %q", why, refs)
	}
	return p.Changes(refs[0])
}

// AssertClean checks that the repository is sound, and that git status shows nothing outside .ralph.
func (p *Project) AssertClean() {
	p.Helper()
	Equal(p, "git status", p.Sh("git fsck --no-dangling; git status --porcelain -- . ':!.ralph'"), "")
}

// AssertBuiltOnce checks that the plan, the ledger and the branch agree on a finished plan from PlanOf.
func (p *Project) AssertBuiltOnce(features int) {
	p.Helper()
	subjects := []string{"start"}
	for i := range features {
		subjects = append(subjects, fmt.Sprint("feat: Write file ", i+1))
	}
	Equal(p, "commits", p.Subjects(), strings.Join(subjects, "; "))
	Equal(p, "files", p.Sh("git log --format= --name-only | grep -c '^f'"), fmt.Sprint(features))
	Equal(p, "features done", strings.Count(p.Read(".ralph/prd.json"), `"passes": true`), features)
	Equal(p, "entries", strings.Count(p.Read(".ralph/progress.txt"), "--- ACCEPTED"), features)
	p.AssertLedgerHasEachCommit()
	p.AssertClean()
}

// AssertLedgerHasEachCommit checks that the ledger has accepted exactly the commits after the first.
func (p *Project) AssertLedgerHasEachCommit() {
	p.Helper()
	accepted := p.QueryLedger(`SELECT group_concat(json ->> 'commit', ' ')
		FROM events WHERE type = 'iteration.accepted'`)
	Equal(p, "commits in the ledger", accepted, p.Sh("git rev-list --reverse --min-parents=1 HEAD | xargs"))
}

// AssertGated checks that FirstBranch is a line with one commit for each feature, and that the gate
// ShowTree passed on each commit's very tree. It needs ShowGateOutput.
func (s *Session) AssertGated(features int) {
	s.Helper()
	const format = "%T %(trailers:key=Ralph-Feature,valueonly,separator=%x2C) %P"
	commits := strings.Split(s.Sh("git log --format='"+format+"' HEAD.."+FirstBranch), "\n")
	Equal(s, "commits", len(commits), features)
	seen := map[string]bool{}
	for _, commit := range commits {
		fields := strings.Fields(commit)
		Equal(s, "fields of a commit with one parent", len(fields), 3)
		tree, feature := fields[0], fields[1]
		Equal(s, "feature "+feature+" is repeated", seen[feature], false)
		seen[feature] = true
		isGated := slices.ContainsFunc(s.All("gate.finished"), func(e Event) bool {
			return e.Passed && e.Feature == feature && strings.Contains(e.Output, "tree "+tree)
		})
		Equal(s, "feature "+feature+" was gated on its tree", isGated, true)
	}
}
