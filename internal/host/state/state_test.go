package state

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func newProject(t *testing.T) (p Project, gitDir string) {
	t.Helper()
	dir := NewRepo(t, nil)
	p = ForProject(folder.Dir(t.TempDir()), dir)
	Must(t, Make(p.Dir))
	return p, filepath.Join(dir, ".git")
}

func TestLockAdmitsOneHolder(t *testing.T) {
	t.Parallel()
	p, gitDir := newProject(t)
	unlock, err := p.ForRun().Lock(t.Context(), gitDir)
	Must(t, err)
	holder, running := p.LockHolder()
	Equal(t, "the holder", holder.PID, os.Getpid())
	Equal(t, "running", running, true)
	Equal(t, "locked", p.IsLocked(gitDir), true)

	_, err = p.Lock(t.Context(), gitDir)
	Contains(t, fmt.Sprint(err), fmt.Sprintf("another run (process %d)", os.Getpid()))
	otherState := ForProject(folder.Dir(t.TempDir()), filepath.Dir(gitDir))
	_, err = otherState.Lock(t.Context(), gitDir)
	Contains(t, fmt.Sprint(err), "another run or command")

	unlock()
	_, running = p.LockHolder()
	Equal(t, "running after the unlock", running, false)
	Equal(t, "locked after the unlock", p.IsLocked(gitDir), false)
}

func TestLockOfACommandIsNoRun(t *testing.T) {
	p, gitDir := newProject(t)
	Must(t, p.Write(folder.File{Name: "tmp/left", Data: []byte("x")}))
	unlock, err := p.Lock(t.Context(), gitDir)
	Must(t, err)
	defer unlock()
	_, running := p.LockHolder()
	Equal(t, "running", running, false)
	Equal(t, "temporary files", len(p.Temp().Entries(".")), 0)
}

func TestWorkspacesAreSharedInTurn(t *testing.T) {
	p, _ := newProject(t)
	take := func() *Workspace {
		w, err := p.TakeWorkspace()
		Must(t, err)
		t.Cleanup(w.Release)
		return w
	}
	first := take()
	Equal(t, "the workspace of an overlapping box", take().Number, 2)

	history := History{Tip: "tip", Sum: "sum", Rules: "rules"}
	first.SetHistory(history)
	first.Release()
	next := take()
	Equal(t, "the workspace of the next box", next.Number, 1)
	Equal(t, "its history", next.History(), history)
	Equal(t, "used", fmt.Sprint(p.Workspaces()), "[1 2]")
	Equal(t, "stored", Sh(t, string(next.Dir), "cat history.json"), `{"Tip":"tip","Sum":"sum","Rules":"rules"}`)
}

func TestStateFollowsAMovedProjectButNoCopy(t *testing.T) {
	root := folder.Dir(t.TempDir())
	dir := NewRepo(t, nil)
	find := func(project string) Project { return Find(root, project, project+"/.git") }
	Must(t, Make(find(dir).Dir))
	Must(t, find(dir).WriteMarker(dir+"/.git"))

	elsewhere := t.TempDir()
	Sh(t, elsewhere, fmt.Sprintf("cp -R '%s' copy", dir))
	Equal(t, "a copy has the state", find(elsewhere+"/copy").HasID(), false)

	Must(t, os.Rename(dir, elsewhere+"/moved"))
	wrongID := fmt.Appendf(nil, `{"project": %q, "id": "x"}`, dir)
	Must(t, os.WriteFile(elsewhere+"/copy/.git/"+markerName, wrongID, 0o600))
	Equal(t, "a wrong id gets the state", find(elsewhere+"/copy").HasID(), false)
	Equal(t, "the moved project has the state", find(elsewhere+"/moved").HasID(), true)
}

func TestTrustIsWordForWord(t *testing.T) {
	p, _ := newProject(t)
	Must(t, p.Trust([]string{"host a", "host b"}))
	Equal(t, "some of them", p.Trusts([]string{"host b"}), true)
	Equal(t, "one more", p.Trusts([]string{"host a", "host c"}), false)
	Must(t, p.Trust([]string{"host c"}))
	Equal(t, "an earlier one", p.Trusts([]string{"host a"}), false)
}

func TestUnsavedWorkWaitsUntilItIsDropped(t *testing.T) {
	p, _ := newProject(t)
	work := Unsaved{Name: "run/1", Tree: "tree", Parent: "parent"}
	pack, err := p.KeepUnsaved(work, strings.NewReader("objects"))
	Must(t, err)
	work.Pack = pack
	Equal(t, "waiting", fmt.Sprint(p.Unsaved()), fmt.Sprint([]Unsaved{work}))
	Equal(t, "the pack", Sh(t, string(p.Dir), "cat unsaved/tree.pack"), "objects")
	Must(t, p.DropUnsaved(work))
	Equal(t, "files left", len(p.Names(unsavedDir)), 0)
}
