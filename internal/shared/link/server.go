package link

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httputil"
	"strings"
	"time"

	"github.com/hashicorp/yamux"
	"golang.org/x/net/netutil"

	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// Server is the host's end of the link.
type Server struct {
	// Mask, if set, rewrites the JSON of every event and request before it is decoded. The host uses it to hide
	// secrets.
	Mask func(json []byte) []byte

	session         *yamux.Session
	handlers        map[string]handler
	controlAccepted chan struct{} // closed once Serve has taken the first stream
}

type handler func(req []byte, upload io.Reader, download io.Writer) (response []byte, err error)

// Listen starts the host's end of the link on conn. Register a handler for each call, and then call Serve.
func Listen(conn io.ReadWriteCloser) (*Server, error) { return listen(conn, time.Second) }

func listen(conn io.ReadWriteCloser, heartbeat time.Duration) (*Server, error) {
	session, err := yamux.Server(conn, sessionConfig())
	if err != nil {
		return nil, err
	}
	go closeWhenSilent(session, heartbeat)
	return &Server{session: session, handlers: map[string]handler{}, controlAccepted: make(chan struct{})}, nil
}

// Handle registers the function that answers a call.
func (call Call[Request, Response]) Handle(s *Server, answer func(Request) (Response, error)) {
	call.HandleUpload(s, func(req Request, _ io.Reader) (Response, error) { return answer(req) })
}

// HandleUpload is like Handle, for a call that comes with a git pack or a log.
func (call Call[Request, Response]) HandleUpload(s *Server, answer func(Request, io.Reader) (Response, error)) {
	s.handlers[call.name] = func(data []byte, upload io.Reader, _ io.Writer) ([]byte, error) {
		var req Request
		if err := json.Unmarshal(data, &req); err != nil {
			return nil, fmt.Errorf("the box sent a malformed %s call: %w", call.name, err)
		}
		result, err := answer(req, upload)
		if err != nil {
			return nil, err
		}
		return json.Marshal(result)
	}
}

// Handle registers the function that writes a download.
func (d Download) Handle(s *Server, write func(io.Writer) error) {
	s.handlers[d.name] = func(_ []byte, _ io.Reader, download io.Writer) ([]byte, error) {
		chunks := httputil.NewChunkedWriter(download)
		err := write(chunks)
		return nil, errors.Join(err, chunks.Close())
	}
}

// Serve handles events and calls one at a time, in the order of sending, until
// the link closes. It returns an error if the box breaks the protocol. A
// handler's error goes to the box, which is then expected to end itself.
func (s *Server) Serve(onEvent func(event.Payload)) error {
	control, err := s.session.Accept()
	close(s.controlAccepted)
	if errors.Is(err, yamux.ErrInvalidVersion) || errors.Is(err, yamux.ErrInvalidMsgType) {
		return fmt.Errorf("the box does not speak the link's protocol: %w", err)
	}
	if err != nil {
		return nil // the link has closed before the box said anything
	}
	requests := bufio.NewReader(control)
	for {
		err := s.serveOne(requests, control, onEvent)
		if errors.Is(err, errClosed) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// serveOne reads and handles one event or call.
func (s *Server) serveOne(requests *bufio.Reader, replies io.Writer, onEvent func(event.Payload)) error {
	r, err := readMessage[request](requests)
	if err != nil {
		return err
	}
	if s.Mask != nil {
		r.Data = s.Mask(r.Data)
	}
	if r.Event == "" {
		return s.serveCall(r, requests, replies)
	}
	if len(r.Data) > maxEvent {
		return fmt.Errorf("the box sent an event of %d bytes", len(r.Data))
	}
	payload, err := event.DecodeFromBox(r.Event, r.Data)
	if err != nil {
		return err
	}
	onEvent(payload)
	return nil
}

func (s *Server) serveCall(r request, requests *bufio.Reader, replies io.Writer) error {
	handle, ok := s.handlers[r.Call]
	if !ok {
		return fmt.Errorf("the box made the unknown call %q", r.Call)
	}
	var upload io.Reader = strings.NewReader("")
	if r.HasUpload {
		upload = httputil.NewChunkedReader(requests)
	}
	response, err := handle(r.Data, io.LimitReader(upload, maxUpload), replies)
	answer := reply{Data: response}
	if err != nil {
		answer.Error = err.Error()
	}
	// The next request starts after the upload, whether or not the handler has read all of it.
	if _, err := io.Copy(io.Discard, upload); err != nil {
		return errClosed
	}
	if err := json.NewEncoder(replies).Encode(answer); err != nil {
		return errClosed
	}
	return nil
}

// Tunnels returns a listener for the connections that the box forwards to the gateway.
func (s *Server) Tunnels() net.Listener { return netutil.LimitListener(tunnelListener{s}, maxTunnels) }

type tunnelListener struct{ server *Server }

func (t tunnelListener) Accept() (net.Conn, error) {
	<-t.server.controlAccepted // the first stream is not a tunnel
	return t.server.session.Accept()
}
func (t tunnelListener) Addr() net.Addr { return t.server.session.Addr() }
func (t tunnelListener) Close() error   { return t.server.Close() }

// Stop asks the box to save its work and end.
func (s *Server) Stop() {
	if stream, err := s.session.Open(); err == nil {
		stream.Close()
	}
}

// Close ends the link, which makes the box end itself.
func (s *Server) Close() error { return s.session.Close() }

// Closed returns a channel that is closed when the link has ended.
func (s *Server) Closed() <-chan struct{} { return s.session.CloseChan() }
