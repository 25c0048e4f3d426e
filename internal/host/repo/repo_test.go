package repo

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestBranchFor(t *testing.T) {
	for want, f := range map[string]plan.Feature{
		"feature/000a-auto-create-feature-branches": {
			ID: "000a", Type: "feature", Description: "Auto-create feature branches when on main",
		},
		"bugfix/US-7-creme-brulee-burns": {ID: "US-7", Type: "bug", Description: "Crème brûlée burns!"},
		"refactor/1-x":                   {ID: "../1", Type: "refactor", Description: "x"},
		"bugfix/4-api-refuse-tabs":       {ID: "4", Type: "bug", Description: "fix(api)!: Refuse tabs"},
		"test/2":                         {ID: "2", Type: "test", Description: "日本語"},
		"feature/3":                      {ID: "★", Position: 3, Type: "spike", Description: "..."},
	} {
		Equal(t, "branch", BranchFor(f), want)
	}
	Property(t, func(t *rapid.T) {
		id := rapid.String().Draw(t, "id")
		name := BranchFor(plan.Feature{ID: id, Description: rapid.String().Draw(t, "description")})
		if exec.Command("git", "check-ref-format", branchPrefix+name).Run() != nil {
			t.Fatalf("git refuses %q", name)
		}
	})
}

func TestMessage(t *testing.T) {
	bug := plan.Feature{ID: "7", Type: "bug", Category: "API", Description: "Mend\nthe sum."}
	Equal(t, "short", Message(bug, event.Checks{Gates: []string{"lint", "test"}}, event.Account{}),
		"fix(api): Mend the sum\n\nGates passed: lint, test.\n\nRalph-Feature: 7\n")
	long := strings.Repeat("word, ", 20) + "end"
	story := plan.Feature{ID: "8", Type: "story", Category: "User interface", Description: long}
	Equal(t, "long", Message(story, event.Checks{Unchecked: true}, event.Account{}),
		"feat: "+strings.Repeat("word, ", 10)+"word\n\n"+long+"\n\nUnchecked: no gate ran.\n\nRalph-Feature: 8\n")
}

func TestAProofIsReadBackFromItsCommit(t *testing.T) {
	r, head := openAt(t, NewRepo(t, nil))
	proof := event.Proof{Grade: event.Proven, Tests: []string{"sums: adds", "fixes #12"}}
	message := Message(plan.Feature{ID: "7", Description: "Add sums"}, event.Checks{Proof: proof}, event.Account{})
	commit, err := r.Commit(t.Context(), head.Commit+"^{tree}", head.Commit, message)
	Must(t, err)
	commits, err := r.CommitsSince(t.Context(), head.Commit, commit)
	Must(t, err)
	Equal(t, "feature", commits[0].Feature, "7")
	Equal(t, "proof", commits[0].Proof.Describe(), "proven by sums: adds, fixes # 12")
}

func TestATitlesPrefixIsNotDoubled(t *testing.T) {
	for want, f := range map[string]plan.Feature{
		"refactor: Split it":     {Type: "refactor", Description: "Refactor: Split it."},
		"fix(API)!: Refuse tabs": {Type: "bug", Category: "web", Description: "bug(API)!: Refuse tabs"},
		"docs(web): Explain it":  {Type: "docs", Category: "web", Description: "docs: Explain it"},
		"feat: Serve the manual": {Type: "feature", Description: "docs: Serve the manual"},
		"feat: Parser: Add tabs": {Type: "feature", Description: "Parser: Add tabs"},
	} {
		subject, _, _ := strings.Cut(Message(f, event.Checks{}, event.Account{}), "\n")
		Equal(t, "subject", subject, want)
		Equal(t, "the line that identifies it", IdentifyingLine(subject, f.Description), want)
	}
}

func TestHostChecksWhatABoxSubmits(t *testing.T) {
	r, head := openAt(t, NewRepo(t, nil))
	for want, entry := range map[string]string{
		"<nil>":               `100644 blob $blob\tnew`,
		"malformed":           `100644 blob $blob\t.git`,
		".ralph may not":      `100644 blob $blob\t.ralph`,
		"sub may not":         `160000 commit ` + head.Commit + `\tsub`,
		"git unpack-objects":  `100644 blob ` + strings.Repeat("1", 40) + `\tabsent`,
		"is not an object id": "option",
	} {
		box := t.TempDir()
		tree := Sh(t, box, `git init -q; blob=$(echo x | git hash-object -w --stdin)
			printf "`+strings.TrimSuffix(entry, "option")+`" | git mktree --missing`)
		// The dot keeps the end of the pack from being trimmed.
		pack := Sh(t, box, `git cat-file --batch-all-objects --batch-check='%(objectname)' |
			git pack-objects -q --stdout; echo .`)
		if entry == "option" {
			tree = "--output=x"
		}
		err := r.ReceiveStrict(t.Context(), tree, strings.NewReader(strings.TrimSuffix(pack, ".")))
		if err == nil {
			survey := &Survey{Rules: worktree.Rules{Reserved: []string{".ralph"}}}
			err = r.CheckStorable(t.Context(), head.Commit, tree, survey)
		}
		Contains(t, fmt.Sprint(err), want)
	}
}

func TestAdvanceIsCompareAndSwap(t *testing.T) {
	r, head := openAt(t, NewRepo(t, nil))
	ours, err := r.Commit(t.Context(), head.Commit+"^{tree}", head.Commit, "ours")
	Must(t, err)
	theirs := Sh(t, string(r.Dir), "git commit -q --allow-empty -m theirs; git rev-parse HEAD")
	if err := r.Advance(t.Context(), "main", head.Commit, ours); !errors.Is(err, ErrMoved) {
		t.Errorf("got %v, want ErrMoved", err)
	}
	Equal(t, "the branch", Sh(t, string(r.Dir), "git rev-parse main"), theirs)
	Must(t, r.Advance(t.Context(), "main", head.Commit, theirs)) // A step that was made before is no error.
}
