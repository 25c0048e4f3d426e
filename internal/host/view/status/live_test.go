package status

import (
	"fmt"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/model"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestLiveRunAndItsWait(t *testing.T) {
	dir := t.TempDir()
	project := state.ForProject(folder.Dir(t.TempDir()), dir).ForRun()
	unlock, err := project.Lock(t.Context(), dir)
	Must(t, err)
	l, err := ledger.Open(project.Ledger())
	Must(t, err)
	defer l.Close()
	after := func(payloads ...event.Payload) *Live {
		for _, p := range payloads {
			Must(t, l.Record(event.Event{Time: time.Now(), Run: "r", Iteration: 2, Feature: "f", Payload: p}))
		}
		s, err := Of(t.Context(), &repo.Repo{Dir: folder.Dir(dir)}, project, Plan{})
		Must(t, err)
		return s.Live
	}
	reply := event.ModelReplied{Usage: model.Usage{Input: 7}, CostUSD: 2}
	live := after(event.RunStarted{}, event.IterationStarted{}, reply,
		event.WaitStarted{Agent: "claude"}, event.WaitProgress{})
	Equal(t, "waiting", fmt.Sprintln(live.Iteration, live.Feature, live.Wait.Agent), "2 f claude\n")
	Equal(t, "spent", live.Spent, event.Spent{Tokens: 7, CostUSD: 2})
	Equal(t, "wait", after(event.WaitFinished{}).Wait, nil)
	Equal(t, "person", after(event.PersonNeeded{}).NeedsPerson, true)

	unlock()
	unlock, err = project.Lock(t.Context(), dir)
	Must(t, err)
	defer unlock()
	Equal(t, "a crashed run, while the next is starting", after(), nil)
	Equal(t, "starting", isStarting(project), true)
}
