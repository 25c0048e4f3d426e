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

	calling sync.Mutex // held for a whole call, so that there is one at a time
	writing sync.Mutex // held for one write, so that events can be sent while a call waits
}

// Dial starts the box's end of the link on conn.
func Dial(conn io.ReadWriter) (*Client, error) { return dial(conn, time.Second) }

func dial(conn io.ReadWriter, heartbeat time.Duration) (*Client, error) {
	// When it closes, yamux waits for its pending reads and writes. Those on standard input and output cannot be
	// interrupted, so yamux gets a net.Pipe that is relayed to conn.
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
	go closeWhenSilent(session, heartbeat)
	return c, nil
}

// Stopping returns a channel that is closed when the host asks the box to stop, or has gone.
func (c *Client) Stopping() <-chan struct{} { return c.stop }

// Closed returns a channel that is closed when the host has gone.
func (c *Client) Closed() <-chan struct{} { return c.session.CloseChan() }

// Emit sends an event. It returns no error: if the host has gone, the next call fails.
func (c *Client) Emit(payload event.Payload) {
	data, err := json.Marshal(payload)
	if err != nil {
		return
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	// The request is formatted by hand, since the JSON encoder would scan all of data a second time.
	_, _ = fmt.Fprintf(c.control, "{\"event\":%q,\"data\":%s}\n", payload.Type(), data)
}

// Do makes the call and waits for the host's response.
func (call Call[Request, Response]) Do(c *Client, req Request) (Response, error) {
	return call.Upload(c, req, nil)
}

// Upload is like Do, and also sends a git pack or a log. upload may be nil.
func (call Call[Request, Response]) Upload(c *Client, req Request, upload io.Reader) (Response, error) {
	var response Response
	data, err := json.Marshal(req)
	if err != nil {
		return response, err
	}
	c.calling.Lock()
	defer c.calling.Unlock()
	if err := c.send(request{Call: call.name, Data: data, HasUpload: upload != nil}, upload); err != nil {
		return response, fmt.Errorf("%s: %w", call.name, err)
	}
	got, err := readMessage[reply](c.replies)
	switch {
	case err != nil:
		return response, fmt.Errorf("%s: %w", call.name, err)
	case got.Error != "":
		return response, errors.New(got.Error)
	}
	err = json.Unmarshal(got.Data, &response)
	return response, err
}

// Do asks for the download and calls receive with its content. An error from the host takes precedence over one from
// receive, which it has probably caused.
func (d Download) Do(c *Client, receive func(io.Reader) error) error {
	c.calling.Lock()
	defer c.calling.Unlock()
	if err := c.send(request{Call: d.name}, nil); err != nil {
		return fmt.Errorf("%s: %w", d.name, err)
	}
	content := httputil.NewChunkedReader(c.replies)
	receiveErr := receive(content)
	_, _ = io.Copy(io.Discard, content) // the reply comes after the whole content
	got, err := readMessage[reply](c.replies)
	switch {
	case err != nil:
		return err
	case got.Error != "":
		return errors.New(got.Error)
	default:
		return receiveErr
	}
}

func (c *Client) send(r request, upload io.Reader) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := json.NewEncoder(c.control).Encode(r); err != nil {
		return err
	}
	if upload == nil {
		return nil
	}
	chunks := httputil.NewChunkedWriter(c.control)
	_, err := io.Copy(chunks, upload)
	// The upload is ended even after an error. That is safe, since git on the host refuses an incomplete pack.
	return errors.Join(err, chunks.Close())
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
		copyBothWays(local, remote)
	}
}
