package terminal

import (
	"io"
	"slices"
	"sync"
	"time"
)

const (
	// Once the run is over, a reader that takes nothing for stallTimeout is given up. After a signal,
	// hurriedStallTimeout applies instead.
	stallTimeout        = 10 * time.Second
	hurriedStallTimeout = 300 * time.Millisecond
	// catchUpTime is how long a reader then has to take programs' output, before the rest of that is dropped.
	catchUpTime = 2 * time.Second
	// chunkSize is the size of one write, small enough for a slow reader to show that it is alive.
	chunkSize = 4 << 10
)

// A writeQueue writes in the background, in order, so that no reader holds up a run.
type writeQueue struct {
	mu       sync.Mutex
	entries  []queuedWrite
	size     int           // in bytes, including the entry that is being written
	progress chan struct{} // receives a signal after each write
}

// A queuedWrite holds whole lines, so that dropping one spoils no other.
type queuedWrite struct {
	to        io.Writer
	data      []byte
	droppable bool
}

func newWriteQueue() *writeQueue { return &writeQueue{progress: make(chan struct{}, 1)} }

func (q *writeQueue) add(p queuedWrite) {
	if len(p.data) == 0 {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.size == 0 {
		go q.deliver()
	}
	q.entries = append(q.entries, p)
	q.size += len(p.data)
}

// deliver writes out the queue, and returns when it is empty.
func (q *writeQueue) deliver() {
	for left := 1; left > 0; {
		q.mu.Lock()
		p := q.entries[0]
		q.entries[0] = queuedWrite{} // lets its data be freed
		q.entries = q.entries[1:]
		q.mu.Unlock()
		for part := range slices.Chunk(p.data, chunkSize) {
			_, _ = p.to.Write(part) // a reader that has gone does not end the run
			q.signalProgress()
		}
		q.mu.Lock()
		q.size -= len(p.data)
		left = q.size
		q.mu.Unlock()
		q.signalProgress()
	}
}

func (q *writeQueue) signalProgress() {
	select {
	case q.progress <- struct{}{}:
	default:
	}
}

func (q *writeQueue) backlog() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.size
}

// dropOutput removes the entries that may be dropped. It leaves the first, which deliver may be about to
// take.
func (q *writeQueue) dropOutput() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.entries) == 0 {
		return
	}
	rest := slices.DeleteFunc(q.entries[1:], func(p queuedWrite) bool {
		if p.droppable {
			q.size -= len(p.data)
		}
		return p.droppable
	})
	q.entries = q.entries[:1+len(rest)]
}

// drain returns when all is written, or the reader has been given up.
func (q *writeQueue) drain(hurry <-chan struct{}) {
	timeout := stallTimeout
	late := time.After(catchUpTime)
	for q.backlog() > 0 {
		select {
		case <-q.progress:
		case <-late:
			q.dropOutput()
		case <-hurry:
			q.dropOutput()
			timeout = hurriedStallTimeout
			hurry = nil
		case <-time.After(timeout):
			return
		}
	}
}
