package registry

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
)

// RelayLoopback makes the registries on the host's loopback appear at the same
// addresses in a box, since tools never ask a proxy for those. It carries each
// connection to the proxy at proxyAddress (host:port), until stop is called.
func RelayLoopback(fromHost []Registry, proxyAddress string) (stop func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	var relaying sync.WaitGroup
	stop = func() {
		cancel()
		relaying.Wait()
	}
	taken := map[string]bool{}
	for _, r := range fromHost {
		local, target := r.loopback()
		if local == "" || taken[local] {
			continue
		}
		taken[local] = true
		listener, err := net.Listen("tcp", local)
		if err != nil {
			stop()
			return nil, fmt.Errorf("stand in for the registry at %s: %w", target, err)
		}
		relaying.Go(func() {
			<-ctx.Done()
			listener.Close()
		})
		relaying.Go(func() {
			for {
				conn, err := listener.Accept()
				if err != nil {
					return
				}
				relaying.Go(func() { relay(ctx, conn, proxyAddress, target) })
			}
		})
	}
	return stop, nil
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// loopback returns the address to listen on, if any, and the registry's own.
func (r Registry) loopback() (local, target string) {
	u, ok := r.Address()
	if !ok {
		return "", ""
	}
	host := strings.ToLower(u.Hostname())
	if host == "localhost" || strings.HasSuffix(host, ".localhost") || host == "0.0.0.0" {
		host = "127.0.0.1"
	}
	if ip, err := netip.ParseAddr(host); err != nil || !ip.IsLoopback() {
		return "", ""
	}
	port := cmp.Or(u.Port(), defaultPorts[u.Scheme])
	return net.JoinHostPort(host, port), net.JoinHostPort(u.Hostname(), port)
}

// relay carries one connection to target through a tunnel of the proxy.
func relay(ctx context.Context, client net.Conn, proxyAddress, target string) {
	defer client.Close()
	proxy, err := new(net.Dialer).DialContext(ctx, "tcp", proxyAddress)
	if err != nil {
		return
	}
	hangUp := func() {
		client.Close()
		proxy.Close()
	}
	var sending sync.WaitGroup
	defer sending.Wait()
	defer hangUp()
	unregister := context.AfterFunc(ctx, hangUp)
	defer unregister()

	fmt.Fprintf(proxy, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", target)
	replies := bufio.NewReader(proxy)
	request := &http.Request{Method: http.MethodConnect}
	reply, err := http.ReadResponse(replies, request) //nolint:bodyclose // the body is the connection
	if err != nil {
		return
	}
	if reply.StatusCode != http.StatusOK {
		_ = reply.Write(client) // a client of plain HTTP can show the reason
		return
	}
	sending.Go(func() {
		_, _ = io.Copy(proxy, client)
		proxy.Close()
	})
	_, _ = io.Copy(client, replies)
}
