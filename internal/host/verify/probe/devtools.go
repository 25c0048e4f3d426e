package probe

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
	"golang.org/x/net/websocket"
)

// debuggerOrigin is the one origin that Chromium lets debug it. No page can have it.
const debuggerOrigin = "http://ralph-box.invalid"

var errGone = errors.New("the browser has gone")

// A devtools speaks the DevTools protocol over a connection that it is given, so that no port on the host
// leads to the browser.
//
// It takes its types from cdproto but does not use chromedp. That library would still need this WebSocket
// as a custom transport, and it hands events to other goroutines through queues, some without a limit.
// Here the tab sees each event before any later reply is returned, and nothing that a page sends is
// queued.
type devtools struct {
	conn   net.Conn
	socket *websocket.Conn
	gone   chan struct{}
	lastID atomic.Int64
	tab    atomic.Pointer[tab] // gets the events

	mu      sync.Mutex
	waiting map[int64]chan cdproto.Message
}

// A session addresses a tab, or without an id the browser itself.
type session struct {
	devtools *devtools
	id       target.SessionID
}

func openDevtools(ctx context.Context, dial func() (net.Conn, error)) (*devtools, error) {
	address, err := debuggerAddress(ctx, dial)
	if err != nil {
		return nil, err
	}
	config, err := websocket.NewConfig(address, debuggerOrigin)
	if err != nil {
		return nil, err
	}
	conn, err := dial()
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { closeNow(conn) })()
	socket, err := websocket.NewClient(config, conn)
	if err != nil {
		conn.Close()
		return nil, err
	}
	w := &devtools{conn: conn, socket: socket, gone: make(chan struct{}), waiting: map[int64]chan cdproto.Message{}}
	go w.receive()
	return w, nil
}

func debuggerAddress(ctx context.Context, dial func() (net.Conn, error)) (string, error) {
	conn, err := dial()
	if err != nil {
		return "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { closeNow(conn) })()
	if _, err := io.WriteString(conn, "GET /json/version HTTP/1.1\r\nHost: localhost\r\n\r\n"); err != nil {
		return "", err
	}
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxBody)), nil)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var version struct{ WebSocketDebuggerURL string }
	err = json.NewDecoder(response.Body).Decode(&version)
	return version.WebSocketDebuggerURL, err
}

// closeNow closes a connection and ends any read that is waiting on it.
func closeNow(conn net.Conn) {
	_ = conn.SetDeadline(time.Now()) // for a stream of the link to a box, Close alone does not end a read
	conn.Close()
}

// receive hands each reply to the call that waits for it, and each event to the tab. It skips a message
// that is too large or is not JSON.
func (w *devtools) receive() {
	defer close(w.gone)
	for {
		var data []byte
		err := websocket.Message.Receive(w.socket, &data)
		if err != nil && !errors.Is(err, websocket.ErrFrameTooLarge) {
			return
		}
		var message cdproto.Message
		if json.Unmarshal(data, &message) != nil {
			continue
		}
		w.mu.Lock()
		reply := w.waiting[message.ID]
		delete(w.waiting, message.ID)
		w.mu.Unlock()
		if reply != nil {
			reply <- message
		} else if t := w.tab.Load(); t != nil && t.session.id == message.SessionID {
			t.handleEvent(message)
		}
	}
}

// post sends a command without waiting for its result.
func post[P, R any](s session, command cdp.Command[P, R], params P) error {
	return send(s, s.devtools.lastID.Add(1), command, params)
}

func send[P, R any](s session, id int64, command cdp.Command[P, R], params P) error {
	encoded, err := json.Marshal(params)
	if err != nil {
		return err
	}
	_ = s.devtools.conn.SetWriteDeadline(time.Now().Add(requestTimeout))
	message := cdproto.Message{ID: id, SessionID: s.id, Method: cdproto.MethodType(command.Method), Params: encoded}
	if err := websocket.JSON.Send(s.devtools.socket, message); err != nil {
		return fmt.Errorf("%w: %w", errGone, err)
	}
	return nil
}

// call sends a command and waits for its result.
func call[P, R any](ctx context.Context, s session, command cdp.Command[P, R], params P) (R, error) {
	var result R
	w := s.devtools
	id := w.lastID.Add(1)
	reply := make(chan cdproto.Message, 1)
	w.mu.Lock()
	w.waiting[id] = reply
	w.mu.Unlock()
	if err := send(s, id, command, params); err != nil {
		return result, err
	}
	select {
	case message := <-reply:
		if message.Error != nil {
			return result, message.Error
		}
		err := json.Unmarshal(message.Result, &result)
		return result, err
	case <-w.gone:
		return result, errGone
	case <-ctx.Done():
		return result, ctx.Err()
	}
}

// do is call for a command whose result does not matter.
func do[P, R any](ctx context.Context, s session, command cdp.Command[P, R], params P) error {
	_, err := call(ctx, s, command, params)
	return err
}
