// Package awake measures only the time in which this process could run, so that
// a closed laptop, a paused container or Ctrl-Z counts against no timeout.
//
// The system's monotonic clock does that for a sleeping machine, but not in a
// virtual machine on one, and not for a process that is stopped.
package awake

import (
	"sync"
	"time"
)

const (
	// Tick is the interval at which callers should poll a timeout.
	Tick = 100 * time.Millisecond
	// maxGap is the longest time between two readings that counts as running. A longer one counts as a suspension.
	maxGap = 2 * time.Second
)

// A Time is a reading of the clock.
type Time time.Duration

type clock struct {
	mu    sync.Mutex
	last  time.Time
	total Time
}

func (c *clock) read(now time.Time) Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	gap := now.Sub(c.last)
	if gap <= 0 { // another goroutine has taken a later reading
		return c.total
	}
	c.last = now
	if gap <= maxGap {
		c.total += Time(gap)
	}
	return c.total
}

// processClock returns the one clock of the process. A goroutine reads it so often that a long gap between two readings
// can only mean a suspension.
var processClock = sync.OnceValue(func() *clock {
	c := &clock{last: time.Now()}
	go func() {
		for range time.Tick(maxGap / 4) {
			c.read(time.Now())
		}
	}()
	return c
})

// Now reads the clock.
func Now() Time { return processClock().read(time.Now()) }

// Since returns how long the process has been able to run since t.
func Since(t Time) time.Duration { return time.Duration(Now() - t) }

// After is like time.After on this clock: it returns a channel that is closed after d. Closing done stops the timer.
func After(d time.Duration, done <-chan struct{}) <-chan struct{} {
	began := Now()
	expired := make(chan struct{})
	go func() {
		for left := d; left > 0; left = d - Since(began) {
			select {
			case <-done:
				return
			case <-time.After(left):
			}
		}
		close(expired)
	}()
	return expired
}
