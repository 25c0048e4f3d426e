// Package notify tells a person who is away that a run has ended, needs them, or
// has long to wait. Nothing that a receiver does can hold up or end the run.
package notify

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/secret"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

const (
	sendTimeout = 10 * time.Second
	retryPause  = 500 * time.Millisecond
	// orderGrace is how long a message lets the one before it go first.
	orderGrace = time.Second
	// exitGrace is how long the last messages may delay the exit, and
	// signalGrace how long after a signal.
	exitGrace, signalGrace = 4 * time.Second, time.Second
)

// errRefused marks a failure that a second try would only repeat.
var errRefused = errors.New("refused")

type receiver struct {
	name   string
	send   func(context.Context, Message) error
	last   chan struct{} // closed when the latest message is dealt with
	warned sync.Once
}

// A Notifier follows one run.
type Notifier struct {
	receivers []*receiver
	composer  composer
	warn      func(string)
	ctx       context.Context
	cancel    context.CancelFunc
	sending   sync.WaitGroup
}

// New returns a notifier whose command runs in dir. It calls warn from other
// goroutines, once at most for the webhook and once for the command.
func New(settings config.Notify, dir string, warn func(string)) *Notifier {
	n := &Notifier{warn: warn}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	if settings.URL != "" {
		n.receivers = append(n.receivers, &receiver{name: "webhook", send: webhook{settings.URL, settings.Format}.send})
	}
	if settings.Command != "" {
		n.receivers = append(n.receivers, &receiver{name: "command", send: command{settings.Command, dir, secret.Set{}.With(settings.URL)}.send})
	}
	return n
}

// Hear takes the run's events, one at a time, and returns at once.
func (n *Notifier) Hear(e event.Event) {
	message, due := n.composer.compose(e)
	if !due {
		return
	}
	for _, r := range n.receivers {
		before, done := r.last, make(chan struct{})
		r.last = done
		n.sending.Go(func() {
			defer close(done)
			if before != nil {
				n.pause(orderGrace, before)
			}
			if err := n.deliver(r, message); err != nil {
				r.warned.Do(func() { n.warn(fmt.Sprintf("A notification was not sent: the %s %v", r.name, err)) })
			}
		})
	}
}

func (n *Notifier) deliver(r *receiver, message Message) error {
	try := func() error {
		ctx, cancel := context.WithTimeout(n.ctx, sendTimeout)
		defer cancel()
		err := r.send(ctx, message)
		if err != nil && ctx.Err() != nil {
			return errors.New("took too long")
		}
		return err
	}
	err := try()
	if err == nil || errors.Is(err, errRefused) {
		return err
	}
	if n.pause(retryPause, nil); n.ctx.Err() != nil {
		return err
	}
	return try()
}

func (n *Notifier) pause(longest time.Duration, until <-chan struct{}) {
	select {
	case <-until:
	case <-n.ctx.Done():
	case <-time.After(longest):
	}
}

// Close gives what is on its way a few seconds, or one from when ctx ends.
func (n *Notifier) Close(ctx context.Context) {
	defer n.cancel()
	defer time.AfterFunc(exitGrace, n.cancel).Stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(signalGrace, n.cancel) })()
	n.sending.Wait()
}
