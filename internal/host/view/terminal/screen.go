package terminal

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
	cursorUp, cursorHome, eraseLine, eraseBelow = "\x1b[%dA", "\x1b[H", "\x1b[2K", "\x1b[J"
	beginFrame, endFrame                        = "\x1b[?2026h", "\x1b[?2026l" // so that it does not flicker
	// Terminals differ on how wide some characters are. With wrapping off, a row stays one.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
)

// A screen keeps a header above a terminal's output.
//
// A scrolling region would do that too, but terminals drop the lines that leave one.
// So each frame paints the whole screen again: first the lines that no longer fit,
// which the rest then pushes into the scrollback, then the header and the latest lines.
// No mode outlasts a frame, so even kill -9 leaves nothing to restore.
type screen struct {
	tty    *os.File
	header func(columns, rows int) []string

	ending sync.Mutex // so that no call of end returns before the header has gone

	mu        sync.Mutex
	stop      func()   // nil while there is no header
	pending   []byte   // written since the last frame
	body      []string // the lines below the header
	painted   []string // the rows of the last frame, if that is still on the screen
	paintedAt size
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
	s.ending.Lock()
	defer s.ending.Unlock()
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

	now := sizeOf(s.tty)
	leaving, frame := s.body, []string(nil)
	if withHeader && now.rows >= minRows && now.columns >= minColumns && s.isInFront() {
		leaving, frame = s.layOut(now)
	}
	if s.body = s.body[len(leaving):]; len(leaving) == 0 && slices.Equal(frame, s.painted) {
		return
	}

	var out strings.Builder
	if s.painted != nil {
		if now == s.paintedAt {
			out.WriteString(cursorHome)
		} else { // the terminal may have wrapped it anew, or brought earlier lines down above it
			fmt.Fprintf(&out, "\r"+cursorUp, height(now.columns, s.painted...))
		}
		// To erase from the very corner would put the frame into the scrollback of some terminals.
		fmt.Fprintf(&out, eraseLine+"\n"+eraseBelow+cursorUp, 1)
	}
	for _, line := range leaving {
		out.WriteString(line + "\n")
	}
	if frame != nil {
		fmt.Fprintf(&out, wrapOff+"%s\n\n"+cursorUp+wrapOn, strings.Join(frame, "\n"), 1)
	}
	s.painted, s.paintedAt = frame, now
	_, _ = s.tty.WriteString(beginFrame + out.String() + endFrame)
}

// layOut fills all rows but two: the cursor's, and one so that Enter does not scroll.
func (s *screen) layOut(now size) (leaving, frame []string) {
	header := s.header(now.columns, now.rows)
	var shown []string
	room, first := now.rows-len(header)-2, len(s.body)
	for ; first > 0; first-- {
		rows := breakUp(s.body[first-1], now.columns)
		if len(shown)+len(rows) > room {
			break
		}
		shown = append(rows, shown...)
	}
	return s.body[:first], slices.Concat(header, shown, make([]string, room-len(shown)))
}

// A cue is something for a spool to do in its turn.
type cue func()

func (c cue) Write(p []byte) (int, error) { c(); return len(p), nil }
