package link

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strconv"
)

// A stream that the host opens starts with a port number in two bytes. If something listens on that port, the box
// answers with one byte, and the stream then carries the connection. An empty stream asks the box to stop.

var errNoListener = errors.New("nothing listens on that port in the box")

// Dial connects to a port on the box's loopback.
func (s *Server) Dial(port int) (net.Conn, error) {
	stream, err := s.session.Open()
	if err != nil {
		return nil, err
	}
	err = binary.Write(stream, binary.BigEndian, uint16(port))
	if err == nil {
		_, err = io.ReadFull(stream, make([]byte, 1))
	}
	if err != nil {
		stream.Close()
		return nil, errNoListener
	}
	return stream, nil
}

// Publish carries each connection to listener over to a port in the box, until
// listener is closed. The connections end when the link does.
func (s *Server) Publish(listener net.Listener, port int) {
	for {
		local, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer local.Close()
			if remote, err := s.Dial(port); err == nil {
				copyBothWays(local, remote)
			}
		}()
	}
}

// serveHost connects the streams that the host opens to ports in the box. It returns when the host asks the box to
// stop, or has gone.
func (c *Client) serveHost() {
	for {
		stream, err := c.session.Accept()
		if err != nil {
			return
		}
		var port uint16
		if err := binary.Read(stream, binary.BigEndian, &port); err != nil {
			return
		}
		go connectToPort(stream, port)
	}
}

func connectToPort(stream net.Conn, port uint16) {
	local, err := net.Dial("tcp", net.JoinHostPort("localhost", strconv.Itoa(int(port))))
	if err != nil {
		stream.Close()
		return
	}
	defer local.Close()
	if _, err := stream.Write([]byte{1}); err == nil {
		copyBothWays(local, stream)
	}
}

// copyBothWays relays data between a local connection and a stream of the link, until the stream ends.
func copyBothWays(local, remote net.Conn) {
	go func() {
		_, _ = io.Copy(remote, local)
		remote.Close() // closes this direction only
	}()
	if _, err := io.Copy(local, remote); err != nil {
		remote.Close()
		_, _ = io.Copy(io.Discard, remote) // otherwise the writer at the other end would wait for ever
	}
}
