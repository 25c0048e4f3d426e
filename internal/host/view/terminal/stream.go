package terminal

import (
	"bytes"
	"io"

	"github.com/ralph-box/ralph-box/internal/host/ship/ci"
)

// A stream is standard output or standard error. It writes directly until it is given a queue.
type stream struct {
	to        io.Writer
	queue     *writeQueue
	droppable bool // what is written now may be dropped later
	muted     bool // what is written now is dropped at once

	service ci.Service // the CI service that may be reading
	isJSON  bool
}

// Write takes whole lines, and escapes what a CI service would run as a command.
func (s *stream) Write(p []byte) (int, error) {
	s.writeRaw(s.service.Defuse(p, s.isJSON))
	return len(p), nil
}

// writeRaw writes bytes as they are.
func (s *stream) writeRaw(p []byte) {
	switch {
	case s.muted:
	case s.queue == nil:
		_, _ = s.to.Write(p)
	default:
		s.queue.add(queuedWrite{to: s.to, data: bytes.Clone(p), droppable: s.droppable})
	}
}

// These say how many bytes a reader may fall behind before it misses programs' output, and before it
// misses everything but the run's last event.
const (
	maxOutputBacklog = 4 << 20
	maxBacklog       = 12 << 20
)

// prepare readies the stream for one event's lines, and reports whether they will be dropped.
func (s *stream) prepare(droppable, last bool) (dropped bool) {
	limit := maxBacklog
	s.droppable = droppable
	if droppable {
		limit = maxOutputBacklog
	}
	s.muted = s.queue != nil && !last && s.queue.backlog() > limit
	return s.muted
}
