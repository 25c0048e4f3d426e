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
	// Tick is how often a timeout is looked at.
	Tick = 100 * time.Millisecond
	// maxGap is the longest wait for the processor that still counts as running.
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
	if gap := now.Sub(c.last); gap > 0 {
		if c.last = now; gap <= maxGap {
			c.total += Time(gap)
		}
	}
	return c.total
}

// process is read often enough that a gap means a suspension.
var process = sync.OnceValue(func() *clock {
	c := &clock{last: time.Now()}
	go func() {
		for range time.Tick(maxGap / 4) {
			c.read(time.Now())
		}
	}()
	return c
})

// Now reads the clock.
func Now() Time { return process().read(time.Now()) }

// Since returns how long the process has been able to run since t.
func Since(t Time) time.Duration { return time.Duration(Now() - t) }

// After is time.After by this clock. Closing done frees what it holds.
func After(d time.Duration, done <-chan struct{}) <-chan struct{} {
	began, over := Now(), make(chan struct{})
	go func() {
		for left := d; left > 0; left = d - Since(began) {
			select {
			case <-done:
				return
			case <-time.After(left):
			}
		}
		close(over)
	}()
	return over
}
