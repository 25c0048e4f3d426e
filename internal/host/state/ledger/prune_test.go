package ledger

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/model"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// threeRuns returns a ledger of three runs, each of which ends one iteration and leaves another unfinished.
func threeRuns(t *testing.T) *Ledger {
	l := open(t, t.TempDir()+"/ledger.db")
	reply := event.ModelReplied{Usage: model.Usage{Input: 1, Output: 2, CacheRead: 3, CacheWrite: 4}, CostUSD: 1}
	total := event.Spent{Tokens: 10, CostUSD: 1, Estimate: true}
	for _, run := range []string{"a", "b", "c"} {
		for _, e := range []event.Event{
			{Payload: event.RunStarted{}},
			{Payload: event.BoxStarted{Image: run}},
			{Payload: event.InitOutput{}},
			{Iteration: 1, Feature: "closed", Payload: reply},
			{Iteration: 1, Feature: "closed", Payload: event.AgentOutput{}},
			{Iteration: 1, Feature: "closed", Payload: event.IterationAccepted{Commit: run, Spent: total}},
			{Iteration: 2, Feature: "open", Payload: reply},
			{Iteration: 2, Feature: "open", Payload: event.WorkSaved{Ref: run}},
		} {
			e.Run = run
			Must(t, l.Record(e))
		}
	}
	return l
}

func TestDropOutput(t *testing.T) {
	l := threeRuns(t)
	for _, c := range []struct {
		keep int
		want string
	}{{4, "[a a b b c c]"}, {3, "[a a b b c c]"}, {2, "[b b c c]"}, {0, "[]"}} {
		Must(t, l.DropOutput(c.keep))
		left, err := l.texts("SELECT run FROM events WHERE type LIKE '%.output'")
		runs, runsErr := l.Runs()
		Must(t, err, runsErr)
		Equal(t, "output and runs", fmt.Sprint(left, runs), c.want+" [c b a]")
	}
}

func TestDroppedRunsLeaveWhatIsStillRead(t *testing.T) {
	l := threeRuns(t)
	Must(t, l.exec(`INSERT INTO events (run, time, type, json)
		VALUES ('c', '', 'box.started', '{"image": "a", "image_given": true}')`))
	for _, wantOld := range []string{"{[a b] [a b] [a b] [c]}", "{[] [a b] [a b] [c]}"} {
		old, oldErr := l.Old(1)
		all, allErr := l.Spent("")
		last, lastErr := l.Spent("c")
		images, imagesErr := l.Images()
		Must(t, oldErr, allErr, lastErr, imagesErr, l.DropRuns(1))
		Equal(t, "old", fmt.Sprint(old), wantOld)
		Equal(t, "spent in all runs", fmt.Sprint(all),
			"map[closed:{30 3 true false false 0 0} open:{30 3 false false false 0 0}]")
		Equal(t, "spent in the last run", fmt.Sprint(last["open"]), "{10 1 false false false 0 0}")
		Equal(t, "images", fmt.Sprint(images), "[c b]")
	}
	Must(t, l.DropRuns(0))
	commit, err := l.LastAccepted()
	Must(t, err)
	Equal(t, "last accepted", commit, "c")
}

func TestReaderMakesNoLedger(t *testing.T) {
	path := t.TempDir() + "/ledger.db"
	for range 2 {
		_, err := OpenExisting(path)
		Equal(t, "none", errors.Is(err, ErrNone), true)
		Must(t, os.WriteFile(path, nil, 0o600))
	}
}
