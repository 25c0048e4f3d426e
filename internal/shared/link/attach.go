package link

import (
	"errors"
	"io"
	"time"
)

// AwaitVariable is set in a box that starts before the host can attach to it, as a Kubernetes pod does. Output written
// before then would be lost, so such a box first waits for the host.
const AwaitVariable = "RALPH_AWAIT_HOST"

const (
	waitingByte   = '?' // the box repeats it until the host attaches
	attachedByte  = '!' // the host sends it once, and the box echoes it
	awaitInterval = 50 * time.Millisecond
	awaitTimeout  = 10 * time.Minute
)

// AwaitHost is the box's side of attaching. It repeats a byte until the host, having seen one, answers.
func AwaitHost(conn io.ReadWriter) error {
	heard := make(chan error, 1)
	go func() {
		_, err := io.ReadFull(conn, make([]byte, 1))
		heard <- err
	}()
	timeout := time.After(awaitTimeout)
	for {
		if _, err := conn.Write([]byte{waitingByte}); err != nil {
			return err
		}
		select {
		case err := <-heard:
			if err != nil {
				return err
			}
			_, err = conn.Write([]byte{attachedByte})
			return err
		case <-timeout:
			return errors.New("no host has attached")
		case <-time.After(awaitInterval):
		}
	}
}

// AttachToBox is the host's side of attaching. It reads up to the box's echo and no further, so the link can start on
// the same connection.
func AttachToBox(conn io.ReadWriter) error {
	received := make([]byte, 1)
	if _, err := io.ReadFull(conn, received); err != nil {
		return err
	}
	if _, err := conn.Write([]byte{attachedByte}); err != nil {
		return err
	}
	for received[0] != attachedByte {
		if _, err := io.ReadFull(conn, received); err != nil {
			return err
		}
	}
	return nil
}
