package ledger

import (
	"database/sql"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func open(t *testing.T, path string) *Ledger {
	t.Helper()
	l, err := Open(path)
	Must(t, err)
	t.Cleanup(func() { l.Close() })
	return l
}

func TestOpenRunOutlivesTheProcess(t *testing.T) {
	path := t.TempDir() + "/a b?#%é.db"
	want := &OpenRun{
		Layout: hostfiles.Layout{Plan: "prd.json"},
		Branch: "b",
		Tip:    "tip",
		Intent: &Intent{Feature: plan.Feature{ID: "1", Position: 2}},
	}
	first := open(t, path)
	Must(t, first.Begin(OpenRun{Layout: want.Layout, Tip: want.Tip}))
	Must(t, first.SetBranch("b"))
	Must(t, first.RecordIntent(*want.Intent))
	Must(t, first.Close())
	_, err := os.Stat(path)
	Must(t, err)

	l := open(t, path)
	if got, err := l.OpenRun(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	Must(t, l.CloseIntent("next"))
	if got, _ := l.OpenRun(); got.Intent != nil || got.Tip != "next" {
		t.Errorf("after the intent: %+v", got)
	}
	Must(t, l.End())
	got, err := l.OpenRun()
	Must(t, err)
	Equal(t, "open after its end", got, nil)
}

func TestCommandsMayBeTheFirstAtOnce(t *testing.T) {
	path := t.TempDir() + "/ledger.db"
	var opening sync.WaitGroup
	for range 8 {
		opening.Go(func() {
			l, err := Open(path)
			if err != nil {
				t.Error(err)
				return
			}
			l.Close()
		})
	}
	opening.Wait()
}

func TestFirstFormatIsMigrated(t *testing.T) {
	path := t.TempDir() + "/ledger.db"
	db, err := sql.Open("sqlite", path)
	Must(t, err)
	_, err = db.Exec(migrations[0] + `PRAGMA user_version = 1; INSERT INTO rollbacks VALUES ('1'||char(10)||'f', 2);
		INSERT INTO events (run, time, type, json)
		VALUES ('r', '', 'iteration.accepted', '{"run": "r", "commit": "abc", "gates": ["test"]}')`)
	Must(t, err, db.Close())

	l := open(t, path)
	rollbacks, rollbacksErr := l.Rollbacks(plan.Feature{ID: "1", Description: "f"})
	last, lastErr := Last[event.IterationAccepted](l)
	owed, owedErr := l.IsPending(CleanRun)
	Must(t, rollbacksErr, lastErr, owedErr)
	Equal(t, "content", fmt.Sprint(rollbacks, last.Payload.Gates, last.Payload.Commit, owed), "2 [test]abcfalse")
}

func TestEveryOlderFormatGetsTheVerifiersTables(t *testing.T) {
	for format := 1; format < len(migrations); format++ {
		path := t.TempDir() + "/ledger.db"
		db, err := sql.Open("sqlite", path)
		Must(t, err)
		steps := strings.Join(migrations[:format], ";")
		_, err = db.Exec(fmt.Sprintf("%s; PRAGMA user_version = %d", steps, format))
		Must(t, err)
		_, err = db.Exec("INSERT INTO rollbacks VALUES ('1'||char(10)||'f', 2)")
		Must(t, err, db.Close())

		l := open(t, path)
		rollbacks, rollbacksErr := l.Rollbacks(plan.Feature{ID: "1", Description: "f"})
		tick, tickErr := l.NextTick()
		v, verdictErr := l.AddVerdict(Verdict{Run: "r"}, nil)
		Must(t, rollbacksErr, tickErr, verdictErr)
		Must(t, l.Pin(Pin{}))
		Must(t, l.AddCorrective(Corrective{}))
		Must(t, l.Escalate(Escalation{}))
		Equal(t, "content", fmt.Sprint(rollbacks, tick, v.Seq), "2 1 1")
	}
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	l := open(t, dir+"/ledger.db")
	Must(t, l.exec("PRAGMA user_version = 99"), l.Close())
	before := Sh(t, dir, "cksum *.db")
	_, err := Open(dir + "/ledger.db")
	Contains(t, fmt.Sprint(err), "a newer ralph-box", "format 99")
	Equal(t, "the file", Sh(t, dir, "cksum *.db"), before)
}

func TestCountsFollowAFeatureWhosePositionShifts(t *testing.T) {
	l := open(t, t.TempDir()+"/ledger.db")
	before := plan.Feature{ID: "7", Unnamed: true, Description: "Export"}
	after := plan.Feature{ID: "3", Unnamed: true, Description: "Export"}
	counts := func(f plan.Feature) string {
		rollbacks, rollbacksErr := l.Rollbacks(f)
		setBacks, setBacksErr := l.SetBacks(f)
		Must(t, rollbacksErr, setBacksErr)
		return fmt.Sprint(rollbacks, setBacks)
	}
	Must(t, l.SetRollbacks(before, 2), l.SetSetBacks(before, 1))
	Equal(t, "after the shift", counts(after), "2 1")
	Equal(t, "of a feature with an id of its own", counts(plan.Feature{ID: "3", Description: "Export"}), "0 0")
	Must(t, l.SetRollbacks(after, 0))
	Equal(t, "once it is accepted", counts(before), "0 1")
}
