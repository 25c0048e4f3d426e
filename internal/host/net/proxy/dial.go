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
	headStart   = 300 * time.Millisecond // of one address over the next
)

type routeKey struct{}

// send makes one request along a route. It follows no redirect.
func (p *Proxy) send(r *http.Request, to route) (*http.Response, error) {
	return p.transport().RoundTrip(r.WithContext(context.WithValue(r.Context(), routeKey{}, to)))
}

func (p *Proxy) newTransport() *http.Transport {
	roots := p.options.Roots
	if roots == nil {
		roots = hostRoots()
	}
	transport := &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) { return r.Context().Value(routeKey{}).(route).via, nil },
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if to := ctx.Value(routeKey{}).(route); to.via == nil {
				return p.dial(ctx, to)
			}
			return p.options.Dial(ctx, network, address)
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

// dial connects to an address that was checked, never to the name, whose next
// lookup could give another. The attempts overlap, for networks that drop IPv6.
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
	for waiting, running := to.addresses, 0; len(waiting) > 0 || running > 0; {
		if len(waiting) > 0 {
			go func(address netip.AddrPort) {
				conn, err := p.options.Dial(ctx, "tcp", address.String())
				attempts <- attempt{conn, err}
			}(netip.AddrPortFrom(waiting[0], to.at.port))
			waiting, running = waiting[1:], running+1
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
	raw, err := p.options.Dial(ctx, "tcp", net.JoinHostPort(to.via.Hostname(), cmp.Or(to.via.Port(), webPorts[to.via.Scheme])))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { raw.Close() })()
	defer func() {
		if err != nil {
			raw.Close()
		}
	}()
	conn := raw
	if to.via.Scheme == "https" {
		conn = tls.Client(raw, &tls.Config{ServerName: to.via.Hostname(), RootCAs: p.transport().TLSClientConfig.RootCAs})
	}

	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: to.at.String()}, Host: to.at.String(), Header: http.Header{}}
	if user := to.via.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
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
	return buffered{conn, replies}, nil
}

// buffered is a connection from which some bytes may have been read ahead.
type buffered struct {
	net.Conn
	reader io.Reader
}

func (b buffered) Read(p []byte) (int, error) { return b.reader.Read(p) }

func (b buffered) CloseWrite() error { return closeWrite(b.Conn) }

// closeWrite ends one direction where that is possible, and otherwise both.
func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}
