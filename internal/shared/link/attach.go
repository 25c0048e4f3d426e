package link

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"time"
)

// AwaitVariable is set for a guest that starts before the host can attach, as in a
// pod. What it wrote meanwhile would be lost, so it calls Await first.
const AwaitVariable = "RALPH_AWAIT_HOST"

const (
	waiting, released = '?', '!'
	awaitPause        = 50 * time.Millisecond
	awaitTimeout      = 10 * time.Minute
)

// Await repeats a byte until the host, having seen one, answers.
func Await(conn io.ReadWriter) error {
	heard := make(chan error, 1)
	go func() {
		_, err := io.ReadFull(conn, make([]byte, 1))
		heard <- err
	}()
	for timeout := time.After(awaitTimeout); ; {
		if _, err := conn.Write([]byte{waiting}); err != nil {
			return err
		}
		select {
		case err := <-heard:
			if err == nil {
				_, err = conn.Write([]byte{released})
			}
			return err
		case <-timeout:
			return errors.New("no host has attached")
		case <-time.After(awaitPause):
		}
	}
}

// Release is the host's side of Await. It reads nothing beyond it.
func Release(conn io.ReadWriter) error {
	said := make([]byte, 1)
	for answered := false; said[0] != released; answered = true {
		if _, err := io.ReadFull(conn, said); err != nil {
			return err
		}
		if !answered {
			if _, err := conn.Write([]byte{released}); err != nil {
				return err
			}
		}
	}
	return nil
}

// ProbeCommand is the mode in which a guest calls ServeProbes.
const ProbeCommand = "probe"

const probePort = "7777"

// ServeProbes listens, and tries to reach the same port at each address that the
// host names.
func ServeProbes(conn io.ReadWriter) error {
	listener, err := net.Listen("tcp", ":"+probePort) // the kernel answers for it
	if err != nil {
		return err
	}
	defer listener.Close()
	addresses := bufio.NewScanner(conn)
	for addresses.Scan() {
		called, err := net.DialTimeout("tcp", net.JoinHostPort(addresses.Text(), probePort), time.Second)
		if fmt.Fprintln(conn, err == nil); err == nil {
			called.Close()
		}
	}
	return addresses.Err()
}

// Probe reports whether such a guest reaches the one at an address.
func Probe(conn io.ReadWriter, address string) (reached bool, err error) {
	if _, err = fmt.Fprintln(conn, address); err == nil {
		_, err = fmt.Fscanln(conn, &reached)
	}
	return reached, err
}
