package report

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func doneFeatures(ids ...string) (features []plan.Feature) {
	for _, id := range ids {
		features = append(features, plan.Feature{ID: id, Type: "feature", Description: "Write " + id, Done: true})
	}
	return features
}

func (fx *fixture) sh(script string) string { return Sh(fx, string(fx.Repo.Dir), script) }

func (fx *fixture) json(path string) string { return gjson.Get(fx.render(JSON), path).Raw }

// startRun ends the run that goes on, if any, and starts another.
func (fx *fixture) startRun(id string) {
	if fx.at.Payload != nil {
		fx.record(event.RunFinished{})
	}
	fx.at = event.Event{Run: id, Time: fx.at.Time}
	fx.record(event.RunStarted{Plan: "prd.json", PlanStore: "prd.json"})
}

// build commits a line in a feature's own file, and records that as accepted.
func (fx *fixture) build(f plan.Feature, line string, accepted event.IterationAccepted) {
	Files{"file" + f.ID: line + "\n"}.Write(fx.T, string(fx.Repo.Dir))
	Files{".git/message": repo.Message(f, accepted.Checks, accepted.Account)}.Write(fx.T, string(fx.Repo.Dir))
	fx.sh("git add -A; git commit -qF .git/message")
	accepted.Commit = fx.head()
	accepted.Subject = repo.Subject(f)
	accepted.Branch = "night"
	fx.iterate(f, accepted)
}

// threeRuns builds a and b, then b again, and then c.
func threeRuns(t *testing.T, features []plan.Feature) *fixture {
	fx := newFixture(t, features, nil)
	fx.startRun("r1")
	fx.build(features[0], "first a", event.IterationAccepted{})
	fx.build(features[1], "first b", event.IterationAccepted{Account: event.Account{LeftOpen: []string{"old doubt"}}})
	fx.startRun("r2")
	fx.build(features[1], "second b", event.IterationAccepted{Account: event.Account{LeftOpen: []string{"doubt"}}})
	fx.startRun("r3")
	fx.build(features[2], "first c", event.IterationAccepted{})
	fx.record(event.RunFinished{})
	return fx
}

const (
	runsByFeature = "[scope,features.#.iterations.#.run]"
	moveMain      = "git switch -q main; touch other; git add other; git commit -qm other; "
)

func TestTheReportHasWhatIsNotMerged(t *testing.T) {
	const (
		all    = `["unmerged",[["r1"],["r1","r2"],["r3"]]]`
		onlyC  = `["unmerged",[[],[],["r3"]]]`
		latest = `["run",[[],[],["r3"]]]`
	)
	for name, c := range map[string]struct{ script, want string }{
		"untouched":          {"true", all},
		"rebased":            {moveMain + "git rebase -q main night", all},
		"merged in part":     {"git branch -f main night~1", onlyC},
		"merged on a remote": {"git update-ref refs/remotes/origin/main night~1", onlyC},
		"picked in part":     {moveMain + "git cherry-pick night~4..night~1; git switch -q night", onlyC},
		"squashed in part":   {moveMain + "git merge --squash night~1; git commit -qm all; git switch -q night", onlyC},
		"merged before the redo": {
			moveMain + "git cherry-pick night~4..night~2; git switch -q night", `["unmerged",[[],["r2"],["r3"]]]`,
		},
		"squashed": {moveMain + "git merge --squash night; git commit -qm all", latest},
		"deleted":  {"git switch -q main; git branch -qD night", latest},
		"reset":    {"git reset -q --hard HEAD~1", `["unmerged",[["r1"],["r1","r2"],[]]]`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fx := threeRuns(t, doneFeatures("a", "b", "c"))
			fx.sh(c.script)
			Equal(t, "the runs of each feature's commits", fx.json(runsByFeature), c.want)
		})
	}
}

func TestARedoneFeatureHasEachCommitAlsoAfterARebaseAndAClean(t *testing.T) {
	fx := threeRuns(t, doneFeatures("a", "b", "c"))
	fx.sh(moveMain + "git rebase -q main night")
	Must(t, fx.ledger.DropRuns(1))
	commits := fmt.Sprintf(`["%s","%s"]`, fx.sh("git rev-parse night~2"), fx.sh("git rev-parse night~1"))
	Equal(t, "commits", fx.json("features.1.iterations.#.commit"), commits)
	Equal(t, "what is still open", fx.json("read_first.#.text"), `["doubt"]`)
	for _, format := range []Format{HTML, Markdown, JSON} {
		Contains(t, fx.render(format), "first a", "first b", "second b", "first c", "ralph-box drop b")
	}
}

func TestADroppedFeatureHasNothingToRead(t *testing.T) {
	features := doneFeatures("a", "b", "c")
	features[1].Done = false
	features[1].Skipped = true
	fx := threeRuns(t, features)
	fx.sh("git rm -q fileb; git commit -qm 'revert: Write b' -m 'Ralph-Dropped: b'")
	Equal(t, "in JSON", fx.json("[features.1.dropped,features.1.commands,read_first]"), "[true,[],[]]")
	for _, format := range []Format{HTML, Markdown} {
		Contains(t, fx.render(format), "2 features to merge", "was dropped", "first a", "first c")
		Lacks(t, fx.render(format), "first b", "second b", "doubt")
	}
	fx.sh(moveMain + "git merge --squash night; git commit -qm all")
	Equal(t, "after a squash", fx.json("[scope,features.1.dropped]"), `["run",true]`)
}

func TestWhatMostNeedsAPersonComesFirst(t *testing.T) {
	features := doneFeatures("later", "plain", "open", "noted", "changed", "unproven", "blocked")
	features[0].Done = false
	features[6].Done = false
	features[6].BlockedReason = "the agent asks: which?"
	fx := newFixture(t, features, nil)
	fx.startRun("r1")
	for i, accepted := range []event.IterationAccepted{
		{},
		{Account: event.Account{LeftOpen: []string{"a point"}}},
		{Checks: event.Checks{Reviewed: event.Reviewed{ReviewerNotes: []string{"a note"}}}},
		{Checks: event.Checks{Changes: []string{"a test was removed"}}},
		{Checks: event.Checks{Proof: event.Proof{Grade: event.Unproven}}},
	} {
		fx.build(features[i+1], "line", accepted)
	}
	fx.startRun("r2")
	fx.record(event.RunFinished{})
	Equal(t, "the first section", fx.json("read_first.#.kind"),
		`["blocked feature","unproven","changed checks","reviewer's note","left open"]`)
	headings := regexp.MustCompile("(?m)^## `(\\w+)`").FindAllString(fx.render(Markdown), -1)
	Equal(t, "the features", strings.NewReplacer("## ", "", "`", "").Replace(strings.Join(headings, " ")),
		"blocked unproven changed noted open plain later")
}

func TestAShellReadsTheCommandsAsTheyAreMeant(t *testing.T) {
	features := doneFeatures("it's $HOME", "-x", "a `b`")
	features[1].Done = false
	features[1].BlockedReason = "why"
	features[2].Done = false
	fx := newFixture(t, features, nil)
	fx.startRun("r1")
	fx.build(features[0], "line", event.IterationAccepted{})
	script := []string{`say() { printf '<%s>' "$@"; echo; }`}
	for _, match := range regexp.MustCompile("(?m)^ralph-box (.*)$").FindAllStringSubmatch(fx.render(Markdown), -1) {
		script = append(script, "say "+match[1])
	}
	Equal(t, "the arguments", fx.sh(strings.Join(script, "\n")), "<plan><unblock><--><-x><answer>\n"+
		"<redo><it's $HOME><what to change>\n<drop><it's $HOME>\n<run><--feature><a `b`>")

	Must(t, fx.ledger.SetLastPlan("other.json"))
	Contains(t, fx.render(Markdown), "ralph-box drop --plan prd.json '")
}

func TestAnAnswerThatWaitsTakesThePlaceOfWhatItAnswers(t *testing.T) {
	features := doneFeatures("a", "b", "c")
	features[1].Done = false
	fx := threeRuns(t, features)
	mailbox := control.MailboxOf(fx.State)
	Must(t, mailbox.AskRedo("prd.json", features[1], "be sure"), mailbox.AskDrop("prd.json", features[2]))
	Equal(t, "the first section", fx.json("read_first.#.kind"), `["waiting drop","sent back"]`)
	Equal(t, "the commands", fx.json("features.2.commands|@ugly"), `["ralph-box run","ralph-box plan done c"]`)
	for _, format := range []Format{HTML, Markdown} {
		Contains(t, fx.render(format), "You asked", "be sure", "waits to be dropped")
	}
}

func TestAFeatureThatAnEarlierRunBlockedKeepsItsLastTry(t *testing.T) {
	features := doneFeatures("a", "b")
	features[0].Done = false
	features[0].BlockedReason = "rolled back twice"
	fx := newFixture(t, features, nil)
	fx.startRun("r1")
	fx.iterate(features[0], event.IterationRejected{Cause: "the first cause"})
	saved := event.WorkSaved{Why: event.SaveRejected, Commit: fx.head(), Ref: "refs/ralph/r1/2"}
	fx.iterate(features[0], saved, event.IterationRejected{Cause: "the last cause"})
	fx.startRun("r2")
	fx.build(features[1], "line", event.IterationAccepted{})
	for _, format := range []Format{HTML, Markdown} {
		Contains(t, fx.render(format), "the last cause", "Not on the branch")
		Lacks(t, fx.render(format), "the first cause")
	}
}
