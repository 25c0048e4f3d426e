package forge

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// A Wait sleeps until a rate limit is over. If it returns an error, the call that was waiting returns that error.
type Wait func(ctx context.Context, until time.Time) error

// maxRetries bounds how often one call is sent again.
const maxRetries = 5

// A limiter keeps the calls to a forge within its rate limits.
type limiter struct {
	wait Wait

	mu        sync.Mutex
	notBefore time.Time
}

// send makes an attempt at a call, and repeats it if it is refused for a rate limit. The forge has not carried out
// such a call, so nothing is done twice. An attempt returns the header of its answer, or nil if there was none.
func (l *limiter) send(ctx context.Context, attempt func() (http.Header, error)) error {
	if l.wait == nil {
		_, err := attempt()
		return err
	}
	for retries := 0; ; retries++ {
		if until := l.pauseEnd(); time.Now().Before(until) {
			if err := l.wait(ctx, until); err != nil {
				return err
			}
		}
		header, err := attempt()
		isRefused := hasStatus(err, http.StatusTooManyRequests)
		pause := untilReset(header, isRefused)
		if !isRefused {
			l.pauseFor(pause)
			return err
		}
		if pause = max(pause, retryAfter(header)); pause == 0 {
			pause = time.Minute << retries // as GitHub asks when it names no time
		}
		l.pauseFor(pause)
		if retries == maxRetries {
			return err
		}
	}
}

func (l *limiter) pauseEnd() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.notBefore
}

func (l *limiter) pauseFor(pause time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if until := time.Now().Add(pause); pause > 0 && until.After(l.notBefore) {
		l.notBefore = until
	}
}

// untilReset returns how long it is until calls are allowed again, or 0 if some remain. GitHub's refusal for a
// secondary limit has the reset of the primary one, and says that calls remain.
func untilReset(header http.Header, isRefused bool) time.Duration {
	for _, prefix := range []string{"X-RateLimit-", "RateLimit-"} { // GitHub's and GitLab's
		reset, err := strconv.ParseInt(header.Get(prefix+"Reset"), 10, 64)
		remaining := header.Get(prefix + "Remaining")
		if err == nil && (remaining == "0" || remaining == "" && isRefused) {
			return untilServerTime(header, time.Unix(reset, 0))
		}
	}
	return 0
}

// retryAfter returns how long an answer's Retry-After says to wait, or 0 if it has none.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, time.Second)
	}
	if at, err := http.ParseTime(value); err == nil {
		return untilServerTime(header, at)
	}
	return 0
}

// untilServerTime measures by the server's clock, since this machine's may differ. It returns at least a second.
func untilServerTime(header http.Header, at time.Time) time.Duration {
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(at.Sub(now), time.Second)
}
