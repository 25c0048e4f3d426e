package box

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// rescueTimeout bounds the box that saves what a killed one has left.
const rescueTimeout = time.Minute

// Rescue has a short-lived box save the work that a killed one has left in a workspace. It works while the
// command winds down too. If it fails, it says nothing, since the next box in that workspace does the same.
// lock is held whenever the saver or the source is used.
func (r *Runner) Rescue(w *state.Workspace, saver *branch.Saver, lock sync.Locker) {
	if r.cmd.Config.Engine == config.EngineKubernetes { // where no workspace outlasts its pod
		return
	}
	l, err := r.Engine.Persistent(w, fmt.Sprint(r.cmd.ID, "-rescue-", w.Number))
	if err != nil {
		return
	}
	container, err := r.Engine.start(r.cmd.LastingCtx, l)
	if err != nil {
		return
	}
	defer func() { _, _ = container.Remove() }()
	server, err := link.Listen(container)
	if err != nil {
		return
	}
	defer server.Close()
	timeout := time.AfterFunc(rescueTimeout, func() { server.Close() })
	defer timeout.Stop()

	link.Hello.Handle(server, func(link.HelloRequest) (link.Settings, error) {
		lock.Lock()
		defer lock.Unlock()
		return link.Settings{
			Job:           link.JobRescue,
			Dir:           l.dir,
			PersistentDir: l.view.Kept,
			Rules:         r.Source.Survey.Rules,
			Base:          r.Source.Position.Head.Commit,
		}, nil
	})
	link.Save.HandleUpload(server, func(request link.SaveRequest, upload io.Reader) (link.None, error) {
		pack, err := branch.ReadPack(upload, r.cmd.State)
		if err != nil {
			return link.None{}, err
		}
		defer pack.Close()
		lock.Lock()
		defer lock.Unlock()
		return link.None{}, saver.SaveRecovered(request, pack)
	})
	link.Finish.Handle(server, func(link.FinishRequest) (link.None, error) { return link.None{}, server.Close() })
	_ = server.Serve(func(event.Payload) {})
}
