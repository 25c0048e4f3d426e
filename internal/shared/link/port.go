package link

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strconv"
)

// A stream that the host opens starts with a port's number in two bytes, or is
// empty to ask the box to stop. The box answers a number with one byte if
// something listens there.

// errNoListener means that nothing in the box has the port.
var errNoListener = errors.New("nothing listens on that port in the box")

// Dial connects to a port on the box's loopback.
func (s *Server) Dial(port int) (net.Conn, error) {
	stream, err := s.session.Open()
	if err != nil {
		return nil, err
	}
	if err = binary.Write(stream, binary.BigEndian, uint16(port)); err == nil {
		_, err = io.ReadFull(stream, make([]byte, 1))
	}
	if err != nil {
		stream.Close()
		return nil, errNoListener
	}
	return stream, nil
}

// Publish carries each connection to listener over to a port in the box, until
// listener is closed. The link's end ends the connections.
func (s *Server) Publish(listener net.Listener, port int) {
	for {
		local, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer local.Close()
			if remote, err := s.Dial(port); err == nil {
				join(local, remote)
			}
		}()
	}
}

// serveHost returns when the host asks the box to stop, or has gone.
func (c *Client) serveHost() {
	for {
		stream, err := c.session.Accept()
		var port uint16
		if err != nil || binary.Read(stream, binary.BigEndian, &port) != nil {
			return
		}
		go func() {
			local, err := net.Dial("tcp", net.JoinHostPort("localhost", strconv.Itoa(int(port))))
			if err != nil {
				stream.Close()
				return
			}
			defer local.Close()
			if _, err := stream.Write([]byte{1}); err == nil {
				join(local, stream)
			}
		}()
	}
}

// join copies both ways between a connection and a stream of the link.
func join(local, remote net.Conn) {
	go func() {
		_, _ = io.Copy(remote, local)
		remote.Close() // closes this direction only
	}()
	if _, err := io.Copy(local, remote); err != nil {
		remote.Close()
		_, _ = io.Copy(io.Discard, remote) // or the writer at the other end would wait for ever
	}
}
