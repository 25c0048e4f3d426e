package proxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// tunnel answers CONNECT with a connection whose bytes it does not read.
func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, to route) {
	server, err := p.dial(r.Context(), to)
	if err != nil {
		p.fail(w, to.at, err)
		return
	}
	p.splice(w, server)
}

// splice copies bytes both ways between the box and server until server stops sending, and then closes both.
func (p *Proxy) splice(w http.ResponseWriter, server net.Conn) {
	defer server.Close()
	box, early, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, "ralph-box cannot open a tunnel on this connection", http.StatusInternalServerError)
		return
	}
	defer box.Close()
	hangUp := func() {
		server.Close()
		_ = box.SetDeadline(time.Now()) // closing a stream of the link does not end a read
	}
	var sending sync.WaitGroup
	defer sending.Wait()
	defer hangUp()
	stopWatching := context.AfterFunc(p.ctx, hangUp)
	defer stopWatching()

	if _, err := io.WriteString(box, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	sending.Go(func() {
		_, _ = io.Copy(server, early.Reader)
		_ = closeWrite(server)
	})
	_, _ = io.Copy(box, server)
}

// intercept answers CONNECT by acting as the host itself, so that the proxy can read the requests.
func (p *Proxy) intercept(w http.ResponseWriter, to route) {
	// The server runs on a pipe, because closing a pipe ends its reads and closing a stream of the link does not.
	near, far := net.Pipe()
	var serving sync.WaitGroup
	serving.Go(func() { p.serveAsHost(far, to) })
	p.splice(w, near)
	serving.Wait()
}

// tlsHandshake is the first byte that a TLS client sends.
const tlsHandshake = 0x16

// serveAsHost serves HTTP on conn under the name of the route's host, and forwards each request there.
func (p *Proxy) serveAsHost(conn net.Conn, to route) {
	defer conn.Close()
	reader := bufio.NewReader(conn)
	first, err := reader.Peek(1)
	if err != nil {
		return
	}
	// Some clients send plain HTTP through a tunnel too.
	conn = bufferedConn{conn, reader}
	scheme := "http"
	if first[0] == tlsHandshake {
		getCertificate := func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return p.authority.issue(to.at.host) }
		conn = tls.Server(conn, &tls.Config{GetCertificate: getCertificate})
		scheme = "https"
	}

	listener := make(singleListener, 1)
	listener <- conn
	server := http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// A CDN would pass the request to whichever of its customers the Host header names.
			if at, _ := endpointOf(&url.URL{Scheme: scheme, Host: r.Host}); at != to.at {
				http.Error(w, "ralph-box opened this tunnel to "+to.at.String()+" only", http.StatusMisdirectedRequest)
				return
			}
			p.forward(w, r, to)
		}),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				close(listener)
			}
		},
		BaseContext:       func(net.Listener) context.Context { return p.ctx },
		ReadHeaderTimeout: time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	_ = server.Serve(listener)
}

// A singleListener accepts the connection in its channel, and then blocks until the channel is closed.
type singleListener chan net.Conn

func (l singleListener) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (singleListener) Close() error   { return nil }
func (singleListener) Addr() net.Addr { return &net.TCPAddr{} }
