package link

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httputil"
	"sync"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/ralph-box/ralph-box/internal/shared/event"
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
func Dial(conn io.ReadWriter) (*Client, error) { return dial(conn, time.Second) }

func dial(conn io.ReadWriter, beat time.Duration) (*Client, error) {
	// To close, yamux waits for its reads and writes, and those on standard
	// input and output cannot be interrupted. Those on a net.Pipe can.
	near, far := net.Pipe()
	relay := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		far.Close()
	}
	go relay(far, conn)
	go relay(conn, far)

	session, err := yamux.Client(near, sessionConfig())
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
		c.serveHost()
	}()
	go watchPeer(session, beat)
	return c, nil
}

// Stopping is closed when the host asks the box to stop, or has gone.
func (c *Client) Stopping() <-chan struct{} { return c.stop }

// Closed is closed when the host has gone.
func (c *Client) Closed() <-chan struct{} { return c.session.CloseChan() }

// Emit sends an event. If the host has gone, the next call says so.
func (c *Client) Emit(payload event.Payload) {
	// Written out here, since encoding a request would scan all output once more.
	if data, err := json.Marshal(payload); err == nil {
		c.writing.Lock()
		defer c.writing.Unlock()
		_, _ = fmt.Fprintf(c.control, "{\"event\":%q,\"data\":%s}\n", payload.Type(), data)
	}
}

// Do makes the call.
func (call Call[Question, Answer]) Do(c *Client, question Question) (Answer, error) {
	return call.Upload(c, question, nil)
}

// Upload makes the call with a git pack or a log.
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

// Do gives the download to receive.
func (d Download) Do(c *Client, receive func(io.Reader) error) error {
	c.calling.Lock()
	defer c.calling.Unlock()
	if err := c.send(request{Call: d.name}, nil); err != nil {
		return fmt.Errorf("%s: %w", d.name, err)
	}
	content := httputil.NewChunkedReader(c.replies)
	received := receive(content)
	_, _ = io.Copy(io.Discard, content)
	got, err := readMessage[reply](c.replies)
	if err == nil && got.Error != "" {
		err = errors.New(got.Error)
	}
	return cmp.Or(err, received)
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
	if remote, err := c.session.Open(); err == nil {
		join(local, remote)
	}
}
