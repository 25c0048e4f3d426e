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
	// minRows and minColumns are the smallest size at which a header leaves room for output.
	minRows, minColumns = 10, 20
)

const (
	cursorUp   = "\x1b[%dA"
	cursorHome = "\x1b[H"
	eraseLine  = "\x1b[2K"
	eraseBelow = "\x1b[J"
	// A terminal draws all between these two at once, so that a frame does not flicker.
	beginFrame = "\x1b[?2026h"
	endFrame   = "\x1b[?2026l"
	// Terminals differ on how wide some characters are. With wrapping off, a row never spills into the next.
	wrapOff = "\x1b[?7l"
	wrapOn  = "\x1b[?7h"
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

// newScreen returns nil if out is not a terminal that can show a header.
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

// begin starts to paint frames with the header.
func (s *screen) begin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, syscall.SIGCONT)
	over := make(chan struct{})
	var painting sync.WaitGroup
	painting.Go(func() { s.paintUntil(over, resumed) })
	s.stop = func() {
		signal.Stop(resumed)
		close(over)
		painting.Wait()
	}
}

func (s *screen) paintUntil(over <-chan struct{}, resumed <-chan os.Signal) {
	frames := time.Tick(frameTime)
	for {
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
}

// end removes the header, and leaves the output as it would have been without one.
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

// isInForeground is false for a job that a shell runs in the background.
func (s *screen) isInForeground() bool {
	group, err := unix.IoctlGetInt(int(s.tty.Fd()), unix.TIOCGPGRP)
	return err != nil || group == syscall.Getpgrp()
}

// paint draws one frame. The caller holds mu.
func (s *screen) paint(withHeader bool) {
	whole := bytes.LastIndexByte(s.pending, '\n') + 1
	for line := range strings.Lines(string(s.pending[:whole])) {
		s.body = append(s.body, strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "))
	}
	s.pending = append(s.pending[:0], s.pending[whole:]...)

	now := sizeOf(s.tty)
	leaving := s.body // the lines that go into the scrollback
	var frame []string
	if withHeader && now.rows >= minRows && now.columns >= minColumns && s.isInForeground() {
		leaving, frame = s.layOut(now)
	}
	s.body = s.body[len(leaving):]
	if len(leaving) == 0 && slices.Equal(frame, s.painted) {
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
	s.painted = frame
	s.paintedAt = now
	_, _ = s.tty.WriteString(beginFrame + out.String() + endFrame)
}

// layOut returns the lines that no longer fit, and the rows of the frame. The frame fills all rows but
// two: the cursor's, and one more so that Enter does not scroll.
func (s *screen) layOut(now size) (leaving, frame []string) {
	header := s.header(now.columns, now.rows)
	var shown []string
	room := now.rows - len(header) - 2
	first := len(s.body)
	for ; first > 0; first-- {
		rows := splitRows(s.body[first-1], now.columns)
		if len(shown)+len(rows) > room {
			break
		}
		shown = append(rows, shown...)
	}
	return s.body[:first], slices.Concat(header, shown, make([]string, room-len(shown)))
}
