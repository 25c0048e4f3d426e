package main

import (
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ralph-box/ralph-box/loop"
	"github.com/ralph-box/ralph-box/sandbox"
)

// removeTimeout is how long the loop may take to end once its link is closed.
const removeTimeout = time.Minute

// A fakeEngine runs the loop of each box in a goroutine. It remembers its boxes, to check that the
// host has treated them as a real engine needs.
type fakeEngine struct {
	mu    sync.Mutex
	boxes []*fakeBox
}

// A fakeBox is the host's end of a link to a loop in this process.
type fakeBox struct {
	net.Conn
	ended chan struct{}
	exit  sandbox.Exit // set before ended is closed

	isRemoved, isStuck atomic.Bool
}

func (e *fakeEngine) start(env []string) (sandbox.Running, error) {
	hostEnd, loopEnd := net.Pipe()
	box := &fakeBox{Conn: hostEnd, ended: make(chan struct{})}
	go func() {
		defer close(box.ended)
		defer loopEnd.Close()
		if err := loop.Serve(loopEnd, version, env); err != nil {
			box.exit = sandbox.Exit{Code: 1, Stderr: err.Error()}
		}
	}()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.boxes = append(e.boxes, box)
	return box, nil
}

// check is called when the command has ended, and reports all that went wrong with its boxes.
func (e *fakeEngine) check() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	var problems []error
	for i, box := range e.boxes {
		switch {
		case box.isStuck.Load():
			problems = append(problems, fmt.Errorf("the loop of box %d did not end with its link", i+1))
		case !box.isRemoved.Load():
			problems = append(problems, fmt.Errorf("box %d was never removed", i+1))
		}
	}
	return errors.Join(problems...)
}

// Remove closes the link, which tells the loop to end its commands, and waits for the loop.
// From then on every read and write fails, as on a real engine.
func (b *fakeBox) Remove() (sandbox.Exit, error) {
	b.Close()
	select {
	case <-b.ended:
		b.isRemoved.Store(true)
		return b.exit, nil
	case <-time.After(removeTimeout):
		b.isStuck.Store(true)
		return sandbox.Exit{Code: -1}, nil
	}
}
