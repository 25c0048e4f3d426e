package hostfiles

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const openPlan = `{"features": [{"id": "1", "description": "One", "passes": false}]}`

// heldInMemory keeps held files for a user who stays on one branch.
type heldInMemory struct{ files []Held }

func (h *heldInMemory) Held() []Held { return h.files }

func (h *heldInMemory) Hold(files []Held) error {
	h.files = files
	return nil
}

func (h *heldInMemory) EditBase(held Held) ([]byte, bool) { return held.Seen, true }

func newStore(t *testing.T, files Files, held ...Held) (s *Store, dir string) {
	dir = t.TempDir()
	files.Write(t, dir)
	layout := Layout{Project: folder.Dir(dir), Plan: ".ralph/prd.json", Progress: ".ralph/progress.txt"}
	return &Store{Layout: layout, HeldStore: &heldInMemory{held}}, dir
}

func markFirstDone(p *plan.Plan) (*plan.Plan, error) { return p.MarkDone(p.Features[0], 1) }

func TestAHeldPlanGetsMarksAndEditsBeforeTheCheckoutDoes(t *testing.T) {
	held := Held{File: folder.File{Name: ".ralph/prd.json", Data: []byte(openPlan)}, Seen: []byte(openPlan)}
	s, dir := newStore(t, Files{held.Name: openPlan}, held)
	Must(t, s.EditPlan(markFirstDone))
	Equal(t, "the checkout's plan", Sh(t, dir, "cat .ralph/prd.json"), openPlan)

	Files{held.Name: strings.Replace(openPlan, "]", `, {"id": "2", "description": "Two"}]`, 1)}.Write(t, dir)
	Must(t, s.Release(s.Plan, ""))
	Equal(t, "still held", s.Holds(s.Plan), false)
	p, err := plan.Parse(s.Plan, []byte(Sh(t, dir, "cat .ralph/prd.json")))
	Must(t, err)
	Equal(t, "features", len(p.Features), 2)
	Equal(t, "the first is done", p.Features[0].Done, true)
}

func TestAFileThatWasTakenAwayIsNotBroughtBack(t *testing.T) {
	s, dir := newStore(t, Files{".ralph/progress.txt": "old\n"})
	Must(t, s.AppendProgress("first\n"))
	Sh(t, dir, "mv .ralph/progress.txt stashed")
	Must(t, s.AppendProgress("second\n"))
	Equal(t, "files while it is away", Sh(t, dir, "ls .ralph"), "")

	Sh(t, dir, "mv stashed .ralph/progress.txt")
	Must(t, s.AppendProgress("third\n"))
	Equal(t, "the file", Sh(t, dir, "cat .ralph/progress.txt"), "old\n\nfirst\n\nsecond\n\nthird")
}

func TestMergeProgress(t *testing.T) {
	for name, c := range map[string]struct{ users, want string }{
		"unchanged":       {"a\n", "a\nours\n"},
		"a note added":    {"a\nnote\n", "a\nnote\nours\n"},
		"emptied":         {"", "ours\n"},
		"has our entries": {"note\na\nours\n", "note\na\nours\n"},
	} {
		Equal(t, name, string(mergeProgress([]byte("a\n"), []byte("a\nours\n"), []byte(c.users))), c.want)
	}
}

func TestAPlanThatIsALinkIsRefused(t *testing.T) {
	s, dir := newStore(t, Files{"other.json": openPlan})
	Sh(t, dir, "mkdir .ralph; ln -s ../other.json .ralph/prd.json")
	_, err := s.ReadPlan()
	Contains(t, fmt.Sprint(err), "is a link")
}

func TestExtrasLeaveOutLogsAndLargeFiles(t *testing.T) {
	s, _ := newStore(t, Files{
		".ralph/prd.json":  openPlan,
		".ralph/a/spec.md": "spec",
		".ralph/init.sh":   "true",
		".ralph/run.log":   "log",
		".ralph/large":     strings.Repeat("x", maxExtraFile+1),
	})
	files, skipped := s.Extras()
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
	}
	Equal(t, "sent", fmt.Sprint(names), "[.ralph/init.sh .ralph/a/spec.md]")
	Equal(t, "skipped", fmt.Sprint(skipped), "[.ralph/large]")
}
