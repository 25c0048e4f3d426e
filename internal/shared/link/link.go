// Package link is the one connection between the host and a box: yamux over
// the box's standard input and output.
//
// The box opens one control stream, which carries its events and calls in
// order, and one stream for each connection to the model. The host opens a
// stream to reach a port in the box, or to ask it to stop. A message is a line of JSON; a call may
// be followed by a git pack or a log, and a download is preceded by its
// content, in HTTP's chunked encoding.
package link

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"
)

// Bounds on what the other side may send.
const (
	maxMessage = 96 << 20 // the plan and the progress file at their largest, and .ralph/
	maxEvent   = 256 << 10
	maxPack    = 8 << 30
	maxTunnels = 256
)

// ErrClosed means that the other side has gone.
var ErrClosed = errors.New("the link is closed")

// A request is an event or a call from the box.
type request struct {
	Event string          `json:"event,omitempty"`
	Call  string          `json:"call,omitempty"`
	Data  json.RawMessage `json:"data"`
	Pack  bool            `json:"pack,omitempty"`
}

type reply struct {
	Data  json.RawMessage `json:"data,omitempty"`
	Error string          `json:"error,omitempty"`
}

// A Call is a question that the box may ask, with the type of its answer.
type Call[Question, Answer any] struct{ name string }

// A Download is a call that the host answers with a stream.
type Download struct{ name string }

// None stands where a call has no question or no answer.
type None struct{}

func sessionConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	// These would take a suspended laptop or a paused terminal for a dead peer.
	config.EnableKeepAlive = false
	config.ConnectionWriteTimeout = 365 * 24 * time.Hour
	config.StreamOpenTimeout = 0
	return config
}

// maxMissedBeats is how long the other side may be silent, in beats.
const maxMissedBeats = 60

// watchPeer closes a link that is open and dead, as it is after the engine crashes
// or a network drops. It counts beats and not time, which leaps when a laptop wakes.
func watchPeer(session *yamux.Session, beat time.Duration) {
	var missed atomic.Int32
	go func() {
		for _, err := session.Ping(); err == nil; _, err = session.Ping() {
			missed.Store(0)
			time.Sleep(beat)
		}
	}()
	for !session.IsClosed() && missed.Add(1) <= maxMissedBeats {
		time.Sleep(beat)
	}
	session.Close()
}

func readMessage[M request | reply](r *bufio.Reader) (M, error) {
	var message M
	var line []byte
	for {
		piece, err := r.ReadSlice('\n')
		line = append(line, piece...)
		switch {
		case len(line) > maxMessage:
			return message, errors.New("a message on the link is too long")
		case err == nil:
			err = json.Unmarshal(line, &message)
			return message, err
		case !errors.Is(err, bufio.ErrBufferFull):
			return message, ErrClosed
		}
	}
}
