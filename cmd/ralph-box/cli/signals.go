package cli

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// signals turns SIGINT, SIGTERM and SIGHUP into three steps: the first asks the
// run to stop, the second kills the box, and the third ends this process. Even
// that loses nothing, since the next run recovers.
type signals struct {
	number  atomic.Int32
	stopped <-chan struct{} // closed at the first signal; nil until watch is called
}

// stoppedBy is the cause of a context that a signal has ended.
type stoppedBy syscall.Signal

func (s stoppedBy) Error() string { return "stopped by " + unix.SignalName(syscall.Signal(s)) }

// first returns the signal that stopped the run, or 0.
func (s *signals) first() syscall.Signal { return syscall.Signal(s.number.Load()) }

// watch handles the signals for the rest of the process's life. stop ends at the first, and kill is closed at the
// second.
func (s *signals) watch() (stop context.Context, kill <-chan struct{}) {
	received := make(chan os.Signal, 2)
	signal.Notify(received, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // nohup ignores it, and that must stay so
		signal.Notify(received, syscall.SIGHUP)
	}
	// Ctrl-C also ends a `| tee`. Unless SIGPIPE is caught, the next write would then kill this process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	stop, cancel := context.WithCancelCause(context.Background())
	s.stopped = stop.Done()
	killed := make(chan struct{})
	go func() {
		first := (<-received).(syscall.Signal)
		s.number.Store(int32(first))
		cancel(stoppedBy(first))
		<-received
		close(killed)
		<-received
		os.Exit(exitSignal + int(first))
	}()
	return stop, killed
}
