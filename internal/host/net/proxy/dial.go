package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"
)

const (
	dialTimeout = 30 * time.Second
	headStart   = 300 * time.Millisecond // how long one address is tried before the next is tried too
)

// routeKey is the context key under which send gives the transport a request's route.
type routeKey struct{}

// send makes one request along a route. It follows no redirect.
func (p *Proxy) send(r *http.Request, to route) (*http.Response, error) {
	return p.transport().RoundTrip(r.WithContext(context.WithValue(r.Context(), routeKey{}, to)))
}

func (p *Proxy) newTransport() *http.Transport {
	roots := p.options.roots
	if roots == nil {
		roots = hostRoots()
	}
	transport := &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) {
			return r.Context().Value(routeKey{}).(route).via, nil
		},
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if to := ctx.Value(routeKey{}).(route); to.via == nil {
				return p.dial(ctx, to)
			}
			return p.options.dial(ctx, network, address)
		},
		TLSClientConfig:     &tls.Config{RootCAs: roots},
		TLSHandshakeTimeout: dialTimeout,
		DisableCompression:  true,
		MaxIdleConns:        256,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     time.Minute,
	}
	context.AfterFunc(p.ctx, transport.CloseIdleConnections)
	return transport
}

// dial connects to one of the route's checked addresses. It never dials the name, because a second lookup could give
// another address. The attempts overlap, because some networks silently drop IPv6.
func (p *Proxy) dial(ctx context.Context, to route) (net.Conn, error) {
	if to.via != nil {
		return p.dialUpstream(ctx, to)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type attempt struct {
		conn net.Conn
		err  error
	}
	attempts := make(chan attempt)
	var best attempt
	waiting := to.addresses
	running := 0
	for len(waiting) > 0 || running > 0 {
		if len(waiting) > 0 {
			address := netip.AddrPortFrom(waiting[0], to.at.port)
			waiting = waiting[1:]
			running++
			go func() {
				conn, err := p.options.dial(ctx, "tcp", address.String())
				attempts <- attempt{conn, err}
			}()
		}
		select {
		case <-time.After(headStart):
		case got := <-attempts:
			running--
			if best.conn == nil {
				best = got
			} else if got.err == nil {
				got.conn.Close()
			}
			if got.err == nil {
				waiting = nil
				cancel()
			}
		}
	}
	return best.conn, best.err
}

// dialUpstream opens a tunnel through the host's own proxy.
func (p *Proxy) dialUpstream(ctx context.Context, to route) (_ net.Conn, err error) {
	if webPorts[to.via.Scheme] == "" {
		return nil, fmt.Errorf("the host's proxy speaks %s, and a tunnel needs http or https", to.via.Scheme)
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	port := cmp.Or(to.via.Port(), webPorts[to.via.Scheme])
	raw, err := p.options.dial(ctx, "tcp", net.JoinHostPort(to.via.Hostname(), port))
	if err != nil {
		return nil, err
	}
	stopWatching := context.AfterFunc(ctx, func() { raw.Close() })
	defer stopWatching()
	defer func() {
		if err != nil {
			raw.Close()
		}
	}()
	conn := raw
	if to.via.Scheme == "https" {
		roots := p.transport().TLSClientConfig.RootCAs
		conn = tls.Client(raw, &tls.Config{ServerName: to.via.Hostname(), RootCAs: roots})
	}

	request := &http.Request{
		Method: http.MethodConnect,
		URL:    &url.URL{Opaque: to.at.String()},
		Host:   to.at.String(),
		Header: http.Header{},
	}
	if user := to.via.User; user != nil {
		password, _ := user.Password()
		login := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+login)
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	replies := bufio.NewReader(conn)
	reply, err := http.ReadResponse(replies, request) //nolint:bodyclose // the body is the connection
	if err != nil {
		return nil, err
	}
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the host's proxy answered %s", reply.Status)
	}
	return bufferedConn{conn, replies}, nil
}

// bufferedConn is a connection from which some bytes may have been read ahead.
type bufferedConn struct {
	net.Conn
	reader io.Reader
}

func (b bufferedConn) Read(p []byte) (int, error) { return b.reader.Read(p) }

func (b bufferedConn) CloseWrite() error { return closeWrite(b.Conn) }

// closeWrite closes the sending side of conn. If conn cannot be half closed, it closes all of it.
func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}
