package run

import (
	"cmp"
	"context"
	"errors"

	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// A post is one of the verifier's boxes, which stays up and runs errands.
type post struct {
	*session
	errands chan link.Errand
	results chan link.ErrandDone
	gone    chan struct{}
	lost    error // once it has gone
}

// openPost returns when the box is up, with its first report. handle registers
// more calls.
func (b *bench) openPost(l launch, job link.Job, handle func(*session)) (*post, link.ErrandDone, error) {
	p := &post{errands: make(chan link.Errand), results: make(chan link.ErrandDone), gone: make(chan struct{})}
	b.posts.Go(func() {
		defer close(p.gone)
		_, p.lost = b.runBox(l, job, func(s *session) {
			p.session = s
			handle(s)
			link.NextErrand.Handle(s.Server, func(done link.ErrandDone) (*link.Errand, error) { return p.relay(done), nil })
		})
	})
	first, err := b.await(p)
	return p, first, err
}

func (p *post) relay(done link.ErrandDone) *link.Errand {
	select {
	case p.results <- done:
	case <-p.alive.Done():
	}
	select {
	case errand := <-p.errands:
		return &errand
	case <-p.alive.Done():
		return nil
	}
}

func (b *bench) send(p *post, errand link.Errand) (link.ErrandDone, error) {
	select {
	case p.errands <- errand:
	case <-p.gone:
	}
	return b.await(p)
}

func (b *bench) await(p *post) (link.ErrandDone, error) {
	select {
	case done := <-p.results:
		return done, nil
	case <-p.gone:
		return link.ErrandDone{}, b.explain(cmp.Or(p.lost, context.Cause(b.stopping), errors.New("a box of the verifier's ended early")))
	}
}
