// Package link is the one connection between the host and a box, and defines every message that crosses it. It runs
// yamux over the box's standard input and output.
//
// The box opens one control stream, which carries its events and calls in order, and one more stream for each
// connection to the host's gateway. The host opens a stream to reach a port in the box, or to ask the box to stop.
//
// A message is one line of JSON. An upload (a git pack or a log) follows its call, and a download comes before its
// reply. Both use HTTP's chunked encoding.
//
// Each call is a variable of this package, such as Claim. The box makes it with Claim.Do, and the host answers it with
// Claim.Handle.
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
	maxMessage = 96 << 20 // room for the largest plan and progress file, and the rest of .ralph/
	maxEvent   = 256 << 10
	maxUpload  = 8 << 30
	maxTunnels = 256
)

// errClosed means that the other side has gone.
var errClosed = errors.New("the link is closed")

// A request is an event or a call from the box.
type request struct {
	Event     string          `json:"event,omitempty"`
	Call      string          `json:"call,omitempty"`
	Data      json.RawMessage `json:"data"`
	HasUpload bool            `json:"upload,omitempty"`
}

// A reply is the host's answer to a call.
type reply struct {
	Data  json.RawMessage `json:"data,omitempty"`
	Error string          `json:"error,omitempty"`
}

// A Call is a request that the box may send to the host, with the type of the response.
type Call[Request, Response any] struct{ name string }

// A Download is a call that the host answers with a stream.
type Download struct{ name string }

// None is the type of a request or response that has no content.
type None struct{}

func sessionConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	// yamux's own timeouts would mistake a suspended laptop or a paused terminal for a dead peer.
	config.EnableKeepAlive = false
	config.ConnectionWriteTimeout = 365 * 24 * time.Hour
	config.StreamOpenTimeout = 0
	return config
}

// maxMissedHeartbeats is the number of heartbeat intervals for which the other side may be silent.
const maxMissedHeartbeats = 60

// closeWhenSilent closes a link whose other side no longer answers, as happens when the engine crashes or a network
// drops. It counts heartbeats instead of reading the clock, which jumps when a laptop wakes.
func closeWhenSilent(session *yamux.Session, heartbeat time.Duration) {
	var missed atomic.Int32
	go func() {
		for {
			if _, err := session.Ping(); err != nil {
				return
			}
			missed.Store(0)
			time.Sleep(heartbeat)
		}
	}()
	for !session.IsClosed() && missed.Add(1) <= maxMissedHeartbeats {
		time.Sleep(heartbeat)
	}
	session.Close()
}

// readMessage reads one line of JSON. It returns errClosed if the stream ends first.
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
			return message, errClosed
		}
	}
}
