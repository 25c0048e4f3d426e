package link

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"time"
)

// ProbeCommand is the argument that makes a box run ServeProbes instead of the loop. The host starts two such boxes
// to test whether a cluster really cuts its boxes off from the network.
const ProbeCommand = "probe"

const probePort = "7777"

// ServeProbes listens on a fixed port. For each address that the host sends, it reports whether it can reach the
// same port there.
func ServeProbes(conn io.ReadWriter) error {
	listener, err := net.Listen("tcp", ":"+probePort) // the kernel completes connections without an Accept
	if err != nil {
		return err
	}
	defer listener.Close()
	addresses := bufio.NewScanner(conn)
	for addresses.Scan() {
		peer, err := net.DialTimeout("tcp", net.JoinHostPort(addresses.Text(), probePort), time.Second)
		reached := err == nil
		fmt.Fprintln(conn, reached)
		if reached {
			peer.Close()
		}
	}
	return addresses.Err()
}

// Probe asks a box that runs ServeProbes whether it can reach another such box at address.
func Probe(conn io.ReadWriter, address string) (reached bool, err error) {
	if _, err := fmt.Fprintln(conn, address); err != nil {
		return false, err
	}
	_, err = fmt.Fscanln(conn, &reached)
	return reached, err
}
