package status

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// A transcript is a View that notes the type of each event, in brackets if it was only recalled.
type transcript struct {
	types  []string
	onShow func()
}

func (v *transcript) Show(e event.Event) error {
	v.types = append(v.types, e.Payload.Type())
	if v.onShow != nil {
		v.onShow()
	}
	return nil
}

func (v *transcript) Recall(e event.Event) { v.types = append(v.types, "("+e.Payload.Type()+")") }

func (v *transcript) String() string { return strings.Join(v.types, " ") }

// newLedger returns a project, and a function that adds events to its ledger.
func newLedger(t *testing.T) (project state.Project, record func(run string, payloads ...event.Payload)) {
	project = state.ForProject(folder.Dir(t.TempDir()), t.TempDir()).ForRun()
	Must(t, state.Make(project.Dir))
	l, err := ledger.Open(project.Ledger())
	Must(t, err)
	t.Cleanup(func() { l.Close() })
	return project, func(run string, payloads ...event.Payload) {
		for _, payload := range payloads {
			Must(t, l.Record(event.Event{Time: time.Now(), Run: run, Payload: payload}))
		}
	}
}

func TestReplayChoosesTheRun(t *testing.T) {
	project, record := newLedger(t)
	_, err := Replay(t.Context(), project, ReplayOptions{}, &transcript{})
	Contains(t, fmt.Sprint(err), "has had no run")

	record("r1", event.RunStarted{}, event.RunFinished{ExitCode: 1})
	record("r2", event.RunStarted{}, event.RunFinished{ExitCode: 2})
	for run, want := range map[string]int{"": 2, "r1": 1} {
		finished, err := Replay(t.Context(), project, ReplayOptions{Run: run}, &transcript{})
		Must(t, err)
		Equal(t, "the exit code of run "+run, finished.ExitCode, want)
	}
	_, err = Replay(t.Context(), project, ReplayOptions{Run: "r3"}, &transcript{})
	Contains(t, fmt.Sprint(err), `no run "r3"`)
}

func TestReplayRecallsWhatIsBeforeTheTail(t *testing.T) {
	project, record := newLedger(t)
	record("r", event.RunStarted{}, event.IterationStarted{}, event.RunFinished{})
	var view transcript
	_, err := Replay(t.Context(), project, ReplayOptions{Tail: 2}, &view)
	Must(t, err)
	Equal(t, "the events", view.String(), "(run.started) iteration.started run.finished")
}

func TestReplayTellsALiveRunFromACrashedOne(t *testing.T) {
	project, record := newLedger(t)
	unlock, err := project.Lock(t.Context(), t.TempDir())
	Must(t, err)
	record("r", event.RunStarted{})
	finished, err := Replay(t.Context(), project, ReplayOptions{}, &transcript{})
	Must(t, err)
	Equal(t, "the end of a live run", finished, nil)

	unlock()
	_, err = Replay(t.Context(), project, ReplayOptions{}, &transcript{})
	Equal(t, "crashed", errors.Is(err, ErrCrashed), true)
}

func TestReplayFollowsARunToItsEnd(t *testing.T) {
	project, record := newLedger(t)
	unlock, err := project.Lock(t.Context(), t.TempDir())
	Must(t, err)
	record("r", event.RunStarted{})
	view := transcript{onShow: sync.OnceFunc(func() {
		record("r", event.RunFinished{})
		unlock()
	})}
	_, err = Replay(t.Context(), project, ReplayOptions{Follow: true}, &view)
	Must(t, err)
	Equal(t, "the events", view.String(), "run.started run.finished")
}
