package agent

import (
	"io"
	"strings"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

const (
	pulseEvery = time.Second
	// resultGrace is how long an agent may stay after its result.
	resultGrace = 5 * time.Second
	// maxRunning bounds what a stream of calls that never end can cost.
	maxRunning = 1000
)

// A cut is why an agent is ended before its time limit.
type cut int

const (
	uncut     cut = iota
	silent        // nothing has happened for the idle timeout
	hopeless      // its requests will go on failing, or its context is full
	lingering     // it has given its result
)

// activity is the signs that an agent is at work.
type activity struct {
	heard      awake.Time      // its last output
	progressed awake.Time      // its last event or request
	running    map[string]bool // tool calls and hooks, by id
	finished   bool            // it has given its result
	cut        cut
}

func newActivity(now awake.Time) activity {
	return activity{heard: now, progressed: now, running: map[string]bool{}}
}

func (a *activity) begin(id string) {
	if len(a.running) < maxRunning {
		a.running[callKey(id)] = true
	}
}

func (a *activity) end(id string) { delete(a.running, callKey(id)) }

// callKey lets go of the event that an id is part of. Cursor adds a second line
// to some ids when a call begins, and not when it ends.
func callKey(id string) string {
	id, _, _ = strings.Cut(id[:min(len(id), 200)], "\n")
	return strings.Clone(id)
}

func (a *activity) finish() {
	a.finished = true
	clear(a.running)
}

// judge says whether the agent is to be ended.
func (a *activity) judge(now awake.Time, traffic link.Traffic, idleTimeout time.Duration) cut {
	a.progressed = max(a.progressed, now-awake.Time(traffic.Quiet))
	switch {
	case traffic.Full && !a.finished:
		return hopeless
	case len(a.running) > 0:
		return uncut
	case a.finished && time.Duration(now-a.progressed) >= resultGrace:
		return lingering
	case a.finished:
		return uncut
	case traffic.Hopeless:
		return hopeless
	case idleTimeout > 0 && time.Duration(now-max(a.heard, a.progressed)) >= idleTimeout:
		return silent
	default:
		return uncut
	}
}

// watch closes end when the agent is to be ended. It also lets out the output
// that waits to be joined.
func (t *turn) watch() (end <-chan struct{}, stop func()) {
	ending, stopping := make(chan struct{}), make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for pulsed := awake.Now(); ; {
			select {
			case <-stopping:
				return
			case <-time.After(awake.Tick):
			}
			t.mu.Lock()
			t.prose.tick()
			t.stderr.tick()
			t.mu.Unlock()
			if awake.Since(pulsed) < pulseEvery {
				continue
			}
			traffic := t.Pulse()
			pulsed = awake.Now()
			t.mu.Lock()
			t.cut = t.judge(pulsed, traffic, t.IdleTimeout)
			t.mu.Unlock()
			if t.cut != uncut {
				close(ending)
				return
			}
		}
	})
	return ending, func() {
		close(stopping)
		watching.Wait()
	}
}

// watched is one of the agent's streams. It holds the turn's lock as it writes,
// so an agent that waits for a slow reader is not taken for silent.
type watched struct {
	turn *turn
	to   io.Writer
}

func (w watched) Write(p []byte) (int, error) {
	w.turn.mu.Lock()
	defer w.turn.mu.Unlock()
	n, err := w.to.Write(p)
	w.turn.heard = awake.Now()
	return n, err
}
