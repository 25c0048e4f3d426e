package ui

import (
	"bytes"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/moby/term"
	"golang.org/x/sys/unix"
)

const (
	frameTime = 50 * time.Millisecond
	// minRows and minColumns are the least in which a header leaves room for output.
	minRows, minColumns = 10, 20
)

const (
	cursorUp, eraseLine, eraseBelow = "\x1b[%dA", "\x1b[2K", "\x1b[J"
	beginFrame, endFrame            = "\x1b[?2026h", "\x1b[?2026l" // so that it does not flicker
)

// A screen keeps a header above a terminal's output.
//
// A scrolling region would do that too, but terminals drop the lines that leave one.
// So each frame paints the whole screen again: first the lines that no longer fit,
// which the rest then pushes into the scrollback, then the header and the latest lines.
// It sets no mode, so even kill -9 leaves nothing to restore.
type screen struct {
	tty    *os.File
	header func(columns, rows int) []string

	mu      sync.Mutex
	stop    func()   // nil while there is no header
	pending []byte   // written since the last frame
	body    []string // the lines below the header
	painted []string // all of the last frame that is still on the screen
}

// newScreen returns nil if out is no terminal that can have one.
func newScreen(out *os.File, header func(columns, rows int) []string) *screen {
	if out == nil || !term.IsTerminal(out.Fd()) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return &screen{tty: out, header: header}
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop == nil {
		return s.tty.Write(p)
	}
	s.pending = append(s.pending, p...)
	return len(p), nil
}

func (s *screen) begin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	resumed, over := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(resumed, syscall.SIGCONT)
	var painting sync.WaitGroup
	painting.Go(func() {
		for frames := time.Tick(frameTime); ; {
			select {
			case <-over:
				return
			case <-frames:
			}
			s.mu.Lock()
			select {
			case <-resumed: // after Ctrl-Z, the shell has written below the last frame
				s.painted, s.body = nil, nil
			default:
			}
			s.paint(true)
			s.mu.Unlock()
		}
	})
	s.stop = func() { signal.Stop(resumed); close(over); painting.Wait() }
}

// end leaves the output as it would be without a header.
func (s *screen) end() {
	s.mu.Lock()
	stop := s.stop
	s.mu.Unlock()
	if stop == nil {
		return
	}
	stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paint(false)
	_, _ = s.tty.Write(s.pending)
	s.stop, s.pending = nil, nil
}

func (s *screen) size() (columns, rows int) {
	if size, err := term.GetWinsize(s.tty.Fd()); err == nil {
		return int(size.Width), int(size.Height)
	}
	return 0, 0
}

// isInFront is false for a job that a shell runs in the background.
func (s *screen) isInFront() bool {
	group, err := unix.IoctlGetInt(int(s.tty.Fd()), unix.TIOCGPGRP)
	return err != nil || group == syscall.Getpgrp()
}

func (s *screen) paint(withHeader bool) {
	whole := bytes.LastIndexByte(s.pending, '\n') + 1
	for line := range strings.Lines(string(s.pending[:whole])) {
		s.body = append(s.body, strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "))
	}
	s.pending = append(s.pending[:0], s.pending[whole:]...)

	columns, rows := s.size()
	leaving, frame := s.body, []string(nil)
	if withHeader && rows >= minRows && columns >= minColumns && s.isInFront() {
		frame = s.header(columns, rows)
		room, first := rows-len(frame)-1, len(s.body) // the cursor has the last row
		for ; first > 0 && height(columns, s.body[first-1]) <= room; first-- {
			room -= height(columns, s.body[first-1])
		}
		leaving = s.body[:first]
		frame = append(append(frame, s.body[first:]...), make([]string, room)...)
	}
	if s.body = s.body[len(leaving):]; len(leaving) == 0 && slices.Equal(frame, s.painted) {
		return
	}

	var out strings.Builder
	// The frame may have been wrapped anew since, so its height is taken now. To erase
	// from the very corner would put it into the scrollback of some terminals.
	if up := height(columns, s.painted...); up > 0 {
		fmt.Fprintf(&out, "\r"+cursorUp+eraseLine+"\n"+eraseBelow+cursorUp, up, 1)
	}
	for _, line := range slices.Concat(leaving, frame) {
		out.WriteString(line + "\n")
	}
	s.painted = frame
	_, _ = s.tty.WriteString(beginFrame + out.String() + endFrame)
}

// A cue is something for a spool to do in its turn.
type cue func()

func (c cue) Write(p []byte) (int, error) { c(); return len(p), nil }
