package terminal

import (
	"bytes"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/host/ship/ci"
)

const (
	// stallPatience is how long a reader may take nothing before it is given up,
	// once the run is over. After a signal it has hurriedPatience.
	stallPatience   = 10 * time.Second
	hurriedPatience = 300 * time.Millisecond
	// catchUp is how long it then has for programs' output, before that is dropped.
	catchUp = 2 * time.Second
	// piece is small enough for a slow reader to show that it is alive.
	piece = 4 << 10
)

// A spool writes in the background, in order, so that no reader holds up a run.
type spool struct {
	mu       sync.Mutex
	queue    []parcel
	size     int           // in bytes, with the parcel that is being written
	progress chan struct{} // gets word of each write
}

// A parcel is whole lines, so that dropping one spoils no other.
type parcel struct {
	to    io.Writer
	data  []byte
	spare bool
}

func newSpool() *spool { return &spool{progress: make(chan struct{}, 1)} }

func (s *spool) add(p parcel) {
	if len(p.data) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.size == 0 {
		go s.deliver()
	}
	s.queue, s.size = append(s.queue, p), s.size+len(p.data)
}

// deliver runs for as long as size is above zero.
func (s *spool) deliver() {
	for left := 1; left > 0; {
		s.mu.Lock()
		p := s.queue[0]
		s.queue[0], s.queue = parcel{}, s.queue[1:]
		s.mu.Unlock()
		for part := range slices.Chunk(p.data, piece) {
			_, _ = p.to.Write(part) // a reader that has gone does not end the run
			s.tick()
		}
		s.mu.Lock()
		s.size -= len(p.data)
		left = s.size
		s.mu.Unlock()
		s.tick()
	}
}

func (s *spool) tick() {
	select {
	case s.progress <- struct{}{}:
	default:
	}
}

func (s *spool) backlog() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size
}

// dropSpare leaves the first parcel, on which deliver may be counting.
func (s *spool) dropSpare() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) == 0 {
		return
	}
	rest := slices.DeleteFunc(s.queue[1:], func(p parcel) bool {
		if p.spare {
			s.size -= len(p.data)
		}
		return p.spare
	})
	s.queue = s.queue[:1+len(rest)]
}

// drain returns when all is written, or the reader has been given up.
func (s *spool) drain(hurry <-chan struct{}) {
	patience, late := stallPatience, time.After(catchUp)
	for s.backlog() > 0 {
		select {
		case <-s.progress:
		case <-late:
			s.dropSpare()
		case <-hurry:
			s.dropSpare()
			patience, hurry = hurriedPatience, nil
		case <-time.After(patience):
			return
		}
	}
}

// An outlet is standard output or error. It writes directly until it has a spool.
type outlet struct {
	to    io.Writer
	spool *spool
	spare bool // what is written now may be dropped
	muted bool // or is

	service ci.Service // that may be reading
	isJSON  bool
}

// Write takes whole lines.
func (o *outlet) Write(p []byte) (int, error) {
	o.pass(o.service.Defuse(p, o.isJSON))
	return len(p), nil
}

func (o *outlet) pass(p []byte) {
	switch {
	case o.muted:
	case o.spool == nil:
		_, _ = o.to.Write(p)
	default:
		o.spool.add(parcel{to: o.to, data: bytes.Clone(p), spare: o.spare})
	}
}

// How far a reader may fall behind, in bytes, before it misses programs'
// output, and before it misses everything but the end.
const (
	spareBacklog = 4 << 20
	maxBacklog   = 12 << 20
)

// prepare sets the outlet for one event, and reports whether that is dropped.
func (o *outlet) prepare(spare, last bool) (dropped bool) {
	limit := maxBacklog
	if o.spare = spare; spare {
		limit = spareBacklog
	}
	o.muted = o.spool != nil && !last && o.spool.backlog() > limit
	return o.muted
}
