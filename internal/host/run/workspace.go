package run

import (
	"crypto/sha256"
	"fmt"
	"io"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// rescueTimeout bounds the box that saves what a killed one has left.
const rescueTimeout = time.Minute

// lastingBox returns a box in a workspace that outlasts it. A pod has no such place.
func (r *run) lastingBox(w *state.Workspace, name string) (launch, error) {
	if r.engine == nil {
		l, err := r.unsealedBox(w.Dir)
		l.workspace = w
		return l, err
	}
	// Another user could not clear what this one leaves.
	view, err := r.policy().Lasting(fmt.Sprint(w.Number, "-", r.spec.UID), name)
	l := r.container(view, "", name)
	l.workspace = w
	return l, err
}

// throwawayBox returns a box that starts with nothing. Without an engine, it works in scratch.
func (r *run) throwawayBox(role event.Role, name string, scratch folder.Dir) (launch, error) {
	if r.engine == nil {
		return r.unsealedBox(scratch)
	}
	view, err := r.policy().Throwaway(name)
	return r.container(view, role, name), err
}

// handleCheckout answers the calls by which a box fills its checkout. They do not take the
// floor, since a history may take minutes.
func (r *run) handleCheckout(s *session) {
	wanted := func() string {
		if s.job.IsThrowaway() {
			return s.base
		}
		return r.base
	}
	sendHistory := func(out io.Writer, has string) error {
		s.has = wanted()
		return r.Repo.Pack(r.lasting, out, s.has, has)
	}
	link.Clone.Handle(s.Server, func(out io.Writer) error { return sendHistory(out, "") })
	link.Fetch.Handle(s.Server, func(out io.Writer) error { return sendHistory(out, s.has) })
	link.Given.Handle(s.Server, func(out io.Writer) error { return r.Repo.Pack(s.alive, out, r.given.Tree, wanted()+"^{tree}") })
	link.Pinned.Handle(s.Server, r.extras.pinned.send)
	link.Shown.Handle(s.Server, r.extras.shown.send)
	link.Log.HandleUpload(s.Server, r.keepLog)
}

// handleThrowaway answers a box whose changes to the host's files are of no interest.
func (r *run) handleThrowaway(s *session) {
	r.handleCheckout(s)
	link.Propose.Handle(s.Server, func(link.Edits) (link.Ruling, error) { return link.Ruling{Files: r.boxFiles}, nil })
}

// keptHistory returns what the last box in a workspace has left, if the next may go on from
// it. It must show that box nothing that its own commit does not reach.
func (r *run) keptHistory(w *state.Workspace, base string) link.KeptHistory {
	if w == nil {
		return link.KeptHistory{}
	}
	last := w.History()
	if !git.IsID(last.Tip) || last.Rules != r.rulesDigest() || !r.Repo.Reaches(r.lasting, base, last.Tip) {
		return link.KeptHistory{}
	}
	return link.KeptHistory{Tip: last.Tip, Sum: last.Sum}
}

// rulesDigest changes with anything that makes a checkout of the same commit differ.
func (r *run) rulesDigest() string {
	rules := r.survey.Rules
	all := fmt.Sprintf("%q %q %q %q %q", rules.Core, rules.Shallow, rules.GlobalAttributes, rules.InfoAttributes, rules.Pinned())
	return fmt.Sprintf("%x", sha256.Sum256([]byte(all)))
}

// rescue has a short-lived box save the work that a killed one has left in a workspace. If
// that fails, the next box there does it. The caller does not have the floor.
func (r *run) rescue(w *state.Workspace) {
	if r.Config.Engine == config.EngineKubernetes {
		return
	}
	l, err := r.lastingBox(w, fmt.Sprint(r.id, "-rescue-", w.Number))
	if err != nil {
		return
	}
	var b box
	if r.engine == nil {
		b, err = l.start()
	} else {
		b, _, err = r.engine.start(r.lasting, l.spec, &event.BoxStarted{})
	}
	if err != nil {
		return
	}
	defer func() { _, _ = b.Remove() }()
	server, err := link.Listen(b)
	if err != nil {
		return
	}
	defer server.Close()
	defer time.AfterFunc(rescueTimeout, func() { server.Close() }).Stop()
	link.Hello.Handle(server, func(link.Greeting) (link.Settings, error) {
		r.floor.Lock()
		defer r.floor.Unlock()
		return link.Settings{Job: link.JobRescue, Dir: l.dir, Kept: l.Kept, Rules: r.survey.Rules, Base: r.head.Commit}, nil
	})
	link.Save.HandleUpload(server, func(left link.Leftovers, upload io.Reader) (link.None, error) {
		pack, err := r.spool(upload)
		if err != nil {
			return link.None{}, err
		}
		defer pack.Close()
		r.floor.Lock()
		defer r.floor.Unlock()
		return link.None{}, r.saveRecovered(left, pack)
	})
	link.Finish.Handle(server, func(link.Farewell) (link.None, error) { return link.None{}, server.Close() })
	_ = server.Serve(func(event.Payload) {})
}

// rescueAfterCrash is for the workspaces of a parallel run, of which this one may use fewer.
func (r *run) rescueAfterCrash() {
	if !r.crashedInParallel {
		return
	}
	for _, number := range r.State.Workspaces() {
		if w, _ := r.State.TryWorkspace(number); w != nil {
			r.rescue(w)
			w.Release()
		}
	}
}
