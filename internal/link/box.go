package link

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httputil"
	"sync"

	"github.com/hashicorp/yamux"

	"github.com/ralph-box/ralph-box/internal/event"
)

// Client is the box's end of the link.
type Client struct {
	session *yamux.Session
	control net.Conn
	replies *bufio.Reader
	stop    chan struct{}

	calling sync.Mutex // one call at a time
	writing sync.Mutex // events go on while a call waits
}

// Dial starts the box's end.
func Dial(conn io.ReadWriteCloser) (*Client, error) {
	session, err := yamux.Client(conn, sessionConfig())
	if err != nil {
		return nil, err
	}
	control, err := session.Open()
	if err != nil {
		return nil, err
	}
	c := &Client{session: session, control: control, replies: bufio.NewReader(control), stop: make(chan struct{})}
	go func() {
		defer close(c.stop)
		_, _ = session.Accept()
	}()
	return c, nil
}

// Stopping is closed when the host asks the box to stop, or has gone.
func (c *Client) Stopping() <-chan struct{} { return c.stop }

// Closed is closed when the host has gone.
func (c *Client) Closed() <-chan struct{} { return c.session.CloseChan() }

// Emit sends an event. If the host has gone, the next call says so.
func (c *Client) Emit(payload event.Payload) {
	if data, err := json.Marshal(payload); err == nil {
		_ = c.send(request{Event: payload.Type(), Data: data}, nil)
	}
}

// Do makes the call.
func (call Call[Question, Answer]) Do(c *Client, question Question) (Answer, error) {
	return call.Upload(c, question, nil)
}

// Upload makes the call with a git pack.
func (call Call[Question, Answer]) Upload(c *Client, question Question, pack io.Reader) (Answer, error) {
	var answer Answer
	data, err := json.Marshal(question)
	if err != nil {
		return answer, err
	}
	c.calling.Lock()
	defer c.calling.Unlock()
	if err := c.send(request{Call: call.name, Data: data, Pack: pack != nil}, pack); err != nil {
		return answer, fmt.Errorf("%s: %w", call.name, err)
	}
	got, err := readMessage[reply](c.replies)
	switch {
	case err != nil:
		return answer, fmt.Errorf("%s: %w", call.name, err)
	case got.Error != "":
		return answer, errors.New(got.Error)
	}
	err = json.Unmarshal(got.Data, &answer)
	return answer, err
}

func (c *Client) send(r request, pack io.Reader) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := json.NewEncoder(c.control).Encode(r); err != nil || pack == nil {
		return err
	}
	chunks := httputil.NewChunkedWriter(c.control)
	_, err := io.Copy(chunks, pack)
	return errors.Join(err, chunks.Close()) // git on the host refuses a pack that was cut short
}

// Forward carries each connection to listener over to the host's gateway,
// until listener is closed.
func (c *Client) Forward(listener net.Listener) {
	for {
		local, err := listener.Accept()
		if err != nil {
			return
		}
		go c.tunnel(local)
	}
}

func (c *Client) tunnel(local net.Conn) {
	defer local.Close()
	remote, err := c.session.Open()
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(remote, local)
		remote.Close() // closes this direction only
	}()
	if _, err := io.Copy(local, remote); err != nil {
		remote.Close()
		_, _ = io.Copy(io.Discard, remote) // or the host's writer would wait for ever
	}
}
