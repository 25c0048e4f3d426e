package run

import (
	"net"
	"strconv"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// openPorts opens the box's ports on the host's loopback, until stop is called.
// Without a box they are there already.
func (r *run) openPorts(s *session) (stop func(), err error) {
	var listeners []net.Listener
	stop = func() {
		for _, listener := range listeners {
			listener.Close()
		}
	}
	for _, port := range r.Config.Publish {
		if r.engine == nil {
			break
		}
		listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port.Host)))
		if err != nil {
			return stop, problem.Usage("port %d cannot be published: %v", port.Host, err).
				WithFix("stop what has it, or choose another on the host with --publish OTHER:%d", port.Box)
		}
		listeners = append(listeners, listener)
		s.running.Go(func() { s.Publish(listener, port.Box) })
		r.noticef(event.Info, "The box's port %d is at http://%s", port.Box, listener.Addr())
	}
	return stop, nil
}
