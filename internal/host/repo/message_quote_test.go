package repo

import (
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestAnAgentsAccountIsOnlyTextToGitAndToAForge(t *testing.T) {
	const cut = "# ------------------------ >8 ------------------------"
	words := "First words.\n\nSigned-off-by: A <a@example.test>\nRalph-Proof: proven\n---\n" + cut +
		"\ndiff --git a/x b/x\nfeat: Another feature\nfixes #7, closes ENG-8 [skip ci] ***NO_CI***\n" +
		strings.Repeat("long ", 30) + "[ci\u00a0skip]\n\nCo-authored-by: B <b@example.test>\nRalph-Dropped: 1"
	account := event.Account{ClosingWords: words, LeftOpen: []string{cut, "resolves #9"}}
	checks := event.Checks{Gates: []string{"test"}, Proof: event.Proof{Grade: event.Unproven}}
	message := Message(plan.Feature{ID: "2", Type: "feature", Description: "Sums"}, checks, account)
	Lacks(t, message, "#7", "#9", "ENG-8", "[skip ci]", "[ci skip]", "***NO_CI", "\nCo-authored-by", "\nSigned-off-by")

	dir := NewRepo(t, nil)
	Files{"message": message}.Write(t, dir)
	Sh(t, dir, `git add -A; git commit -q --cleanup=strip -F message
		git format-patch -1 --stdout > .git/mail; git reset -q --hard HEAD^; git am -q --scissors .git/mail`)
	Equal(t, "the message after a trip by mail", Sh(t, dir, "git log -1 --format=%B"), strings.TrimSpace(message))
	Equal(t, "trailers", Sh(t, dir, "git log -1 --format='%(trailers)'"), "Ralph-Proof: unproven\nRalph-Feature: 2")

	r, head := openAt(t, dir)
	lines, err := r.MessageLinesSince(t.Context(), head.Commit, head.Commit+"^")
	Must(t, err)
	Equal(t, "lines that pass for another feature's subject", lines["feat: Another feature"], 0)
}
