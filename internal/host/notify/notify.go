// Package notify tells a person who is away that a run has ended, needs them, or has long to wait. It
// posts to a webhook or runs a command. Neither can hold up or end the run.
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
	// orderGrace is how long a message waits for the one before it, so that they arrive in order.
	orderGrace = time.Second
	// exitGrace is how long the last messages may delay the exit.
	exitGrace = 4 * time.Second
	// signalGrace is how long they may delay it after a signal.
	signalGrace = time.Second
)

// errRefused marks a failure that a second try would only repeat.
var errRefused = errors.New("refused")

// A receiver is the webhook or the command.
type receiver struct {
	name   string
	send   func(context.Context, Message) error
	last   chan struct{} // closed when the latest message is dealt with
	warned sync.Once
}

// A Notifier sends the notifications of one run.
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
		hook := webhook{url: settings.URL, format: settings.Format}
		n.receivers = append(n.receivers, &receiver{name: "webhook", send: hook.send})
	}
	if settings.Command != "" {
		script := command{script: settings.Command, dir: dir, secrets: secret.Set{}.With(settings.URL)}
		n.receivers = append(n.receivers, &receiver{name: "command", send: script.send})
	}
	return n
}

// Handle takes the run's next event, and returns at once. Any message is sent in the background.
func (n *Notifier) Handle(e event.Event) {
	message, due := n.composer.compose(e)
	if !due {
		return
	}
	for _, r := range n.receivers {
		before := r.last
		done := make(chan struct{})
		r.last = done
		n.sending.Go(func() {
			defer close(done)
			if before != nil {
				n.pause(orderGrace, before)
			}
			if err := n.deliver(r, message); err != nil {
				warning := fmt.Sprintf("A notification was not sent: the %s %v", r.name, err)
				r.warned.Do(func() { n.warn(warning) })
			}
		})
	}
}

// deliver sends a message, and tries once more unless it was refused.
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
	n.pause(retryPause, nil)
	if n.ctx.Err() != nil {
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

// Close waits for the messages that are being sent: for exitGrace at most, and only for signalGrace once ctx ends.
func (n *Notifier) Close(ctx context.Context) {
	defer n.cancel()
	deadline := time.AfterFunc(exitGrace, n.cancel)
	defer deadline.Stop()
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(signalGrace, n.cancel)
	})
	defer stop()
	n.sending.Wait()
}
