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
	// Mask, if set, gets every event and question before it is read.
	Mask func(json []byte) []byte

	session  *yamux.Session
	handlers map[string]handler
	greeted  chan struct{} // the control stream has been taken
}

type handler func(question []byte, upload io.Reader, download io.Writer) (answer []byte, err error)

// Listen starts the host's end. Register the calls, then Serve.
func Listen(conn io.ReadWriteCloser) (*Server, error) { return listen(conn, time.Second) }

func listen(conn io.ReadWriteCloser, beat time.Duration) (*Server, error) {
	session, err := yamux.Server(conn, sessionConfig())
	if err != nil {
		return nil, err
	}
	go watchPeer(session, beat)
	return &Server{session: session, handlers: map[string]handler{}, greeted: make(chan struct{})}, nil
}

// Handle registers the answer to a call.
func (call Call[Question, Answer]) Handle(s *Server, answer func(Question) (Answer, error)) {
	call.HandleUpload(s, func(question Question, _ io.Reader) (Answer, error) { return answer(question) })
}

// HandleUpload registers the answer to a call that comes with a git pack or a log.
func (call Call[Question, Answer]) HandleUpload(s *Server, answer func(Question, io.Reader) (Answer, error)) {
	s.handlers[call.name] = func(data []byte, pack io.Reader, _ io.Writer) ([]byte, error) {
		var question Question
		if err := json.Unmarshal(data, &question); err != nil {
			return nil, fmt.Errorf("the box sent a malformed %s call: %w", call.name, err)
		}
		result, err := answer(question, pack)
		if err != nil {
			return nil, err
		}
		return json.Marshal(result)
	}
}

// Handle registers what writes a download.
func (d Download) Handle(s *Server, write func(io.Writer) error) {
	s.handlers[d.name] = func(_ []byte, _ io.Reader, download io.Writer) ([]byte, error) {
		chunks := httputil.NewChunkedWriter(download)
		return nil, errors.Join(write(chunks), chunks.Close())
	}
}

// Serve handles events and calls one at a time, in the order of sending, until
// the link closes. It returns an error if the box breaks the protocol. A
// handler's error goes to the box, which is then expected to wind down.
func (s *Server) Serve(onEvent func(event.Payload)) error {
	control, err := s.session.Accept()
	close(s.greeted)
	if errors.Is(err, yamux.ErrInvalidVersion) || errors.Is(err, yamux.ErrInvalidMsgType) {
		return fmt.Errorf("the box does not speak the link's protocol: %w", err)
	}
	if err == nil {
		requests := bufio.NewReader(control)
		for err == nil {
			err = s.serveOne(requests, control, onEvent)
		}
		if !errors.Is(err, ErrClosed) {
			return err
		}
	}
	return nil
}

func (s *Server) serveOne(requests *bufio.Reader, replies io.Writer, onEvent func(event.Payload)) error {
	r, err := readMessage[request](requests)
	if err != nil {
		return err
	}
	if s.Mask != nil {
		r.Data = s.Mask(r.Data)
	}
	if r.Event != "" {
		if len(r.Data) > maxEvent {
			return fmt.Errorf("the box sent an event of %d bytes", len(r.Data))
		}
		payload, err := event.FromBox(r.Event, r.Data)
		if err == nil {
			onEvent(payload)
		}
		return err
	}

	handle, ok := s.handlers[r.Call]
	if !ok {
		return fmt.Errorf("the box made the unknown call %q", r.Call)
	}
	var pack io.Reader = strings.NewReader("")
	if r.Pack {
		pack = httputil.NewChunkedReader(requests)
	}
	var answer reply
	if answer.Data, err = handle(r.Data, io.LimitReader(pack, maxPack), replies); err != nil {
		answer.Error = err.Error()
	}
	if _, err := io.Copy(io.Discard, pack); err != nil {
		return ErrClosed
	}
	if json.NewEncoder(replies).Encode(answer) != nil {
		return ErrClosed
	}
	return nil
}

// Tunnels yields the connections that the box forwards.
func (s *Server) Tunnels() net.Listener { return netutil.LimitListener(tunnels{s}, maxTunnels) }

type tunnels struct{ server *Server }

func (t tunnels) Accept() (net.Conn, error) {
	<-t.server.greeted
	return t.server.session.Accept()
}
func (t tunnels) Addr() net.Addr { return t.server.session.Addr() }
func (t tunnels) Close() error   { return t.server.Close() }

// Stop asks the box to save its work and end.
func (s *Server) Stop() {
	if stream, err := s.session.Open(); err == nil {
		stream.Close()
	}
}

// Close ends the link, upon which the box ends itself.
func (s *Server) Close() error { return s.session.Close() }

// Closed is closed when the link has ended.
func (s *Server) Closed() <-chan struct{} { return s.session.CloseChan() }
