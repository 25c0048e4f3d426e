// Package hosttest stands in for the host in tests of the loop's parts. It serves a real git
// repository over a link, commits whatever is submitted, and keeps a log of what the box sends.
package hosttest

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/internal/test/testkit"
)

// A Host is the host's end of one link.
type Host struct {
	// Server takes handlers for further calls, until Start.
	Server *link.Server
	// Conn is the box's end.
	Conn net.Conn
	// Settings describe an unsealed box for the repository, with an empty checkout.
	Settings link.Settings
	// Repo is the host's repository. Its branch main gets the commits.
	Repo string

	git git.Runner

	mu  sync.Mutex
	log []string
}

// New makes a repository whose one commit holds the files. The link closes when the test ends.
func New(t *testing.T, files testkit.Files) *Host {
	t.Helper()
	hostEnd, boxEnd := net.Pipe()
	server, err := link.Listen(hostEnd)
	testkit.Must(t, err)
	t.Cleanup(func() {
		boxEnd.Close()
		server.Close()
	})

	h := &Host{Server: server, Conn: boxEnd, Repo: testkit.NewRepo(t, files)}
	h.git = git.Runner{Dir: h.Repo, Config: []string{"user.name=Host", "user.email=host@localhost"}}
	h.Settings = link.Settings{
		Job:           link.JobLoop,
		Dir:           t.TempDir(),
		PersistentDir: t.TempDir(),
		Rules:         worktree.Rules{Reserved: []string{".ralph"}},
		Branch:        "main",
		Base:          testkit.Sh(t, h.Repo, "git rev-parse HEAD"),
		Checks:        link.Checks{Install: gate.Off, Timeout: time.Minute, Output: link.OutputFailures},
	}
	ctx := t.Context()
	sendHistory := func(w io.Writer) error {
		return h.git.Stream(ctx, strings.NewReader("main\n"), w, "pack-objects", "--revs", "--stdout", "--quiet")
	}
	link.Clone.Handle(server, sendHistory)
	link.Fetch.Handle(server, sendHistory)
	link.FetchIgnoredFiles.Handle(server, func(io.Writer) error { return nil })
	link.Save.HandleUpload(server, func(left link.SaveRequest, pack io.Reader) (link.None, error) {
		return link.None{}, h.receive(ctx, "save "+string(left.Why), left.Tree, pack)
	})
	link.Submit.HandleUpload(server, func(s link.Submission, pack io.Reader) (link.SubmitResult, error) {
		return h.commit(ctx, s, pack)
	})
	return h
}

// Start serves the link in the background. Events are dropped.
func (h *Host) Start() {
	ignore := func(event.Payload) {}
	go func() { _ = h.Server.Serve(ignore) }()
}

// Dial is Start, and returns the box's end of the link.
func (h *Host) Dial(t *testing.T) *link.Client {
	t.Helper()
	h.Start()
	client, err := link.Dial(h.Conn)
	testkit.Must(t, err)
	return client
}

// Logf adds a line to the log.
func (h *Host) Logf(format string, args ...any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.log = append(h.log, fmt.Sprintf(format, args...))
}

// Log returns the lines so far. Each tree that the box has sent has one with the files that it
// changes, such as "submit: a.txt" or "save rejected: a.txt b.txt".
func (h *Host) Log() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return strings.Join(h.log, "\n")
}

func (h *Host) receive(ctx context.Context, label, tree string, pack io.Reader) error {
	if pack != nil {
		if err := h.git.Stream(ctx, pack, nil, "unpack-objects", "-q"); err != nil {
			return err
		}
	}
	names, err := h.git.Output(ctx, "diff-tree", "-r", "--name-only", "main", tree)
	h.Logf("%s: %s", label, strings.ReplaceAll(names, "\n", " "))
	return err
}

func (h *Host) commit(ctx context.Context, s link.Submission, pack io.Reader) (link.SubmitResult, error) {
	if err := h.receive(ctx, "submit", s.Tree, pack); err != nil {
		return link.SubmitResult{}, err
	}
	commit, err := h.git.Output(ctx, "commit-tree", "-p", s.Base, "-m", "Work", s.Tree)
	if err != nil {
		return link.SubmitResult{}, err
	}
	// Git refuses this if the box has named a base that is not the tip.
	err = h.git.Run(ctx, "update-ref", "refs/heads/main", commit, s.Base)
	return link.SubmitResult{Commit: commit, Tree: s.Tree}, err
}
