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
	// pulseEvery is how often the host is asked about the agent's requests.
	pulseEvery = time.Second
	// resultGrace is how long an agent may stay alive after its result.
	resultGrace = 5 * time.Second
	// maxRunning bounds the memory that calls which never end can take.
	maxRunning = 1000
)

// A stopReason is why an agent is stopped before its time limit.
type stopReason int

const (
	keepRunning   stopReason = iota
	stopSilent               // nothing has happened for the idle timeout
	stopHopeless             // its requests will go on failing, or its context is full
	stopLingering            // it has given its result and has not exited
)

// activity holds the signs that an agent is at work.
type activity struct {
	lastOutput   awake.Time
	lastProgress awake.Time      // its last event or request to its model
	running      map[string]bool // its tool calls and hooks that have not ended, by id
	finished     bool            // it has given its result
	stopped      stopReason
}

func newActivity(now awake.Time) activity {
	return activity{lastOutput: now, lastProgress: now, running: map[string]bool{}}
}

// beginCall records that a tool call or a hook is running. Until it ends, the agent does not count as silent.
func (a *activity) beginCall(id string) {
	if len(a.running) < maxRunning {
		a.running[callKey(id)] = true
	}
}

func (a *activity) endCall(id string) { delete(a.running, callKey(id)) }

// callKey returns the first line of an id, because Cursor adds a second line to some ids when a call begins and not
// when it ends. It returns a copy, so that the whole event is not kept in memory.
func callKey(id string) string {
	id, _, _ = strings.Cut(id[:min(len(id), 200)], "\n")
	return strings.Clone(id)
}

// finish records that the agent has given its result.
func (a *activity) finish() {
	a.finished = true
	clear(a.running)
}

// reasonToStop says whether the agent is to be stopped now, given what the gateway sees of its requests.
func (a *activity) reasonToStop(now awake.Time, traffic link.Traffic, idleTimeout time.Duration) stopReason {
	a.lastProgress = max(a.lastProgress, now-awake.Time(traffic.Quiet))
	switch {
	case traffic.ContextFull && !a.finished:
		return stopHopeless
	case len(a.running) > 0:
		return keepRunning
	case a.finished && time.Duration(now-a.lastProgress) >= resultGrace:
		return stopLingering
	case a.finished:
		return keepRunning
	case traffic.ShouldGiveUp:
		return stopHopeless
	case idleTimeout > 0 && time.Duration(now-max(a.lastOutput, a.lastProgress)) >= idleTimeout:
		return stopSilent
	default:
		return keepRunning
	}
}

// watch starts to watch the agent. It closes stopAgent when the agent is to be stopped, and ends at stopWatching.
func (t *turn) watch() (stopAgent <-chan struct{}, stopWatching func()) {
	stop := make(chan struct{})
	done := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		if t.waitForReasonToStop(done) {
			close(stop)
		}
	})
	return stop, func() {
		close(done)
		watching.Wait()
	}
}

// waitForReasonToStop returns true once the agent is to be stopped, or false once done is closed. Meanwhile it
// shows the lines of output that are waiting to be joined.
func (t *turn) waitForReasonToStop(done <-chan struct{}) bool {
	lastPulse := awake.Now()
	for t.stopped == keepRunning {
		select {
		case <-done:
			return false
		case <-time.After(awake.Tick):
		}
		t.mu.Lock()
		t.text.tick()
		t.stderr.tick()
		t.mu.Unlock()
		if awake.Since(lastPulse) < pulseEvery {
			continue
		}
		traffic := t.Pulse()
		lastPulse = awake.Now()
		t.mu.Lock()
		t.stopped = t.reasonToStop(lastPulse, traffic, t.IdleTimeout)
		t.mu.Unlock()
	}
	return true
}

// A watchedWriter takes one of the agent's streams. It holds the turn's lock as it writes, so an agent that waits for
// a slow reader is not taken for silent.
type watchedWriter struct {
	turn *turn
	to   io.Writer
}

func (w watchedWriter) Write(p []byte) (int, error) {
	w.turn.mu.Lock()
	defer w.turn.mu.Unlock()
	n, err := w.to.Write(p)
	w.turn.lastOutput = awake.Now()
	return n, err
}
