package ship

import (
	"fmt"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/test/commandtest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestPassOnOtherFilesIsNoGroundForACommit(t *testing.T) {
	Must(t, checkGatesSaw("tree", link.CheckedTree{Tree: "tree"}))
	Contains(t, fmt.Sprint(checkGatesSaw("tree", link.CheckedTree{Tree: "other"})), "ran on other files")
	rewritten := link.CheckedTree{Tree: "tree", Rewritten: []string{"b.txt", "a.txt", "b.txt"}}
	Contains(t, fmt.Sprint(checkGatesSaw("tree", rewritten)), "changed while the gates ran: a.txt")
}

func TestSummaryKnowsARebasedFeatureAndCountsUnknownOnes(t *testing.T) {
	p := commandtest.New(t, nil)
	cmd := p.Start()
	base := p.Sh("git rev-parse HEAD")
	tip := p.Sh(`commit() { git commit -q --allow-empty -m "$1" ${2:+-m "Ralph-Feature: $2"}; }
		commit "feat: First" a
		commit "feat: Of another plan" a
		commit "by hand"
		git rev-parse HEAD`)
	Must(t, cmd.RecordAccepted("a", event.IterationAccepted{Commit: "before the rebase", Subject: "feat: First"}))

	summary, err := Summarize(cmd, base, tip, nil)
	Must(t, err)
	Equal(t, "commits", len(summary.Commits), 3)
	Equal(t, "features that the ledger lacks", summary.Unrecorded, 1)
}
