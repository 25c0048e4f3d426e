package checkout

import (
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/guard"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/internal/test/hosttest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

var projectFiles = Files{"a.txt": "a\n", "src/b.txt": "b\n"}

type fixture struct {
	*Checkout
	t      *testing.T
	host   *hosttest.Host
	client *link.Client
}

// open starts a box's checkout as the loop does.
func open(t *testing.T, host *hosttest.Host, client *link.Client) fixture {
	t.Helper()
	c := New(t.Context(), client, host.Settings, t.TempDir())
	t.Cleanup(c.Close)
	Must(t, c.Lock(t.Context()))
	earlier, err := c.FetchHistory("")
	Must(t, err)
	Must(t, c.RecoverWork())
	_, err = c.Fill(FillOptions{Earlier: earlier})
	Must(t, err)
	Must(t, c.ResetGitDir(c.Base()))
	c.EndSetUp()
	return fixture{Checkout: c, t: t, host: host, client: client}
}

func start(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	host := hosttest.New(t, projectFiles)
	return open(t, host, host.Dial(t))
}

func (f fixture) sh(script string) string {
	f.t.Helper()
	return Sh(f.t, string(f.Workspace.Dir), script)
}

// work begins work, runs a script as an agent would, and returns the snapshot.
func (f fixture) work(script string) *worktree.Snapshot {
	f.t.Helper()
	Must(f.t, f.BeginWork("F1"))
	f.sh(script)
	s, err := f.Snapshot()
	Must(f.t, err)
	f.t.Cleanup(s.Close)
	return s
}

func TestSubmitMakesTheCommitTheBase(t *testing.T) {
	f := start(t)
	for _, script := range []string{"echo new > c.txt", "rm a.txt"} {
		refusal, err := f.Submit(f.work(script), 1, link.Verdict{})
		Must(t, err)
		Equal(t, "refusal", refusal, "")
	}
	Equal(t, "log", f.host.Log(), "submit: c.txt\nsubmit: a.txt")
	Equal(t, "commit", f.Commit(), Sh(t, f.host.Repo, "git rev-parse main"))
	Equal(t, "has unsaved work", f.HasUnsavedWork(), false)
	Equal(t, "has advanced", f.HasAdvanced(), true)
}

func TestRollBackSavesTheWorkFirst(t *testing.T) {
	f := start(t)
	f.work("echo changed > a.txt; echo new > c.txt; mkdir empty")
	Must(t, f.RollBack(event.SaveRejected))
	Equal(t, "log", f.host.Log(), "save "+string(event.SaveRejected)+": a.txt c.txt")
	Equal(t, "files", f.sh("ls; cat a.txt"), "a.txt\nsrc\na")
	Equal(t, "has unsaved work", f.HasUnsavedWork(), false)
}

func TestRollBackKeepsWorkThatCannotBeSaved(t *testing.T) {
	f := start(t)
	f.work("echo new > c.txt")
	f.host.Server.Close()
	if f.RollBack(event.SaveRejected) == nil {
		t.Error("rolled back without a host")
	}
	Equal(t, "the work", f.sh("cat c.txt"), "new")
	Equal(t, "has unsaved work", f.HasUnsavedWork(), true)
}

func TestNextBoxSavesWhatAKilledOneLeft(t *testing.T) {
	killed := start(t)
	killed.work("echo new > c.txt")
	killed.Close()

	next := open(t, killed.host, killed.client)
	Equal(t, "log", next.host.Log(), "save "+string(event.SaveRecovered)+": c.txt")
	Equal(t, "files", next.sh("ls"), "a.txt\nsrc")
}

func TestBackUpSendsEachTreeOnce(t *testing.T) {
	f := start(t)
	f.BackUp(t.Context())
	f.work("echo new > c.txt")
	f.BackUp(t.Context())
	f.BackUp(t.Context())
	Equal(t, "log", f.host.Log(), "save "+string(event.SaveSnapshot)+": c.txt")
}

func TestUndoProtectedKeepsTheRestOfTheWork(t *testing.T) {
	f := start(t)
	f.protected = guard.Policy{Paths: []string{"src/b.txt"}}
	allowed, undone, err := f.UndoProtected(f.Base(), f.work("echo x > src/b.txt; echo y > a.txt"), "the agent")
	Must(t, err)
	defer allowed.Close()
	Equal(t, "undone", strings.Join(undone, " "), "src/b.txt")
	Equal(t, "changed", strings.Join(allowed.Changed, " "), "a.txt")
	Equal(t, "files", f.sh("cat a.txt src/b.txt"), "y\nb")
	Contains(t, f.host.Log(), "a.txt src/b.txt")
}

func TestEditsOfTheHostsFilesAreReportedAndUndone(t *testing.T) {
	t.Parallel()
	host := hosttest.New(t, projectFiles)
	host.Settings.PlanName = ".ralph/prd.json"
	host.Settings.Files = []folder.File{
		{Name: ".ralph/prd.json", Data: []byte("plan")},
		{Name: ".ralph/init.sh", Data: []byte("init")},
		{Name: ".ralph/notes.md", Data: []byte("notes")},
	}
	link.ReportEdits.Handle(host.Server, func(edits link.Edits) (link.EditsResult, error) {
		host.Logf("added %s, removed %s", edits.Added, edits.Removed)
		for _, file := range edits.Changed {
			host.Logf("changed %s to %q", file.Name, file.Data)
		}
		return link.EditsResult{Files: host.Settings.Files, Blocked: "no way"}, nil
	})
	files := NewHostFiles(host.Dial(t), host.Settings)
	Must(t, files.Restore())
	dir := host.Settings.Dir + "/.ralph"
	Sh(t, dir, "printf mine > prd.json; printf mine > init.sh; rm notes.md; touch extra")

	blocked, err := files.ReportAgentEdits()
	Must(t, err)
	Equal(t, "blocked", blocked, "no way")
	Equal(t, "log", host.Log(), `added [.ralph/extra], removed [.ralph/notes.md]
changed .ralph/prd.json to "mine"
changed .ralph/init.sh to ""`)
	Equal(t, "files", Sh(t, dir, "grep . *"), "init.sh:init\nnotes.md:notes\nprd.json:plan")
}
