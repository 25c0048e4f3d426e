package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/test/forgetest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// recordWaits makes a client whose Wait notes each pause, and sleeps through it or returns at once.
func (f *fixture) recordWaits(sleeps bool) *[]time.Duration {
	var waits []time.Duration
	f.connect(func(_ context.Context, until time.Time) error {
		waits = append(waits, time.Until(until).Round(10*time.Second))
		if sleeps {
			time.Sleep(time.Until(until))
		}
		return nil
	})
	return &waits
}

func TestARefusedCallIsMadeAgainAfterTheLimit(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		waits := f.recordWaits(true)
		request := f.propose("work")
		f.server.LimitRate(0, time.Second)
		Must(f, f.client.CommentOnRequest(f.Context(), request, "Once"))
		f.server.LimitRate(0, time.Second)
		Equal(f, "comments", bodies(f.discussion(request).Comments), "Once") // on GitHub, GraphQL is refused
		Equal(f, "waits", len(*waits), 2)
	})
}

func TestNoCallIsMadeWhenNoneRemain(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		waits := f.recordWaits(true)
		for range 5 {
			f.openLabelled("a", "ralph")
		}
		f.server.LimitRate(2, time.Second)
		Equal(f, "issues", f.labelled("ralph"), "a; a; a; a; a")
		Equal(f, "waits", len(*waits), 1)
		Equal(f, "calls", len(f.server.Calls()), 3)
	})
}

func TestHowLongEachRefusalWaits(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		longAgo := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC) // by a server whose clock is far from this one
		later := longAgo.Add(10 * time.Minute)
		limit, prefix := http.StatusForbidden, "X-RateLimit-"
		if f.kind == forgetest.GitLab {
			limit, prefix = http.StatusTooManyRequests, "RateLimit-"
		}
		reset := strconv.FormatInt(later.Unix(), 10)
		const tooMany = http.StatusTooManyRequests
		const doubling = "[1m0s 2m0s 4m0s 8m0s 16m0s]"
		fiveOf := func(pause string) string { return "[" + strings.Repeat(pause+" ", 4) + pause + "]" }
		for _, c := range []struct {
			status          int
			header          map[string]string
			message, waited string
		}{
			{limit, map[string]string{"Retry-After": "30"}, "No", fiveOf("30s")},
			{limit, map[string]string{"Retry-After": later.Format(http.TimeFormat)}, "No", fiveOf("10m0s")},
			{limit, map[string]string{prefix + "Remaining": "0", prefix + "Reset": reset}, "No", fiveOf("10m0s")},
			{tooMany, map[string]string{prefix + "Reset": reset}, "No", fiveOf("10m0s")},
			{tooMany, map[string]string{prefix + "Remaining": "9", prefix + "Reset": reset}, "", doubling},
			{limit, nil, "You have exceeded a secondary rate limit", doubling},
			{tooMany, nil, "No", doubling},
			{http.StatusForbidden, map[string]string{prefix + "Remaining": "9"}, "No", "[]"},
			{http.StatusServiceUnavailable, map[string]string{"Retry-After": "30"}, "No", "[]"},
		} {
			waits, callsBefore := f.recordWaits(false), len(f.server.Calls())
			f.override(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Date", longAgo.Format(http.TimeFormat))
				for name, value := range c.header {
					w.Header().Set(name, value)
				}
				http.Error(w, `{"message": "`+c.message+`"}`, c.status)
			})
			err := f.client.CommentOnIssue(f.Context(), 1, "Hello")
			what := fmt.Sprint(c.status, c.header, c.message)
			Equal(f, what+": waits", fmt.Sprint(*waits), c.waited)
			Equal(f, what+": calls", len(f.server.Calls())-callsBefore, len(*waits)+1)
			Equal(f, what+": a limit", strings.Contains(fmt.Sprint(err), "rate limit is reached"), len(*waits) > 0)
		}
	})
}

func TestTheErrorOfAWaitIsReturned(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		ctx, cancel := context.WithCancel(f.Context())
		defer cancel()
		stopped := errors.New("stopped")
		f.connect(func(context.Context, time.Time) error {
			cancel()
			return stopped
		})
		f.server.LimitRate(0, time.Hour)
		_, err := f.client.Labelled(ctx, "ralph")
		Equal(f, "of a list", err, stopped)
		_, err = f.client.Log(ctx, Check{job: 1})
		Equal(f, "of a log", err, stopped)
	})
}

func TestWithoutAWaitALimitIsAnError(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		request := f.propose("work")
		f.server.LimitRate(0, time.Hour)
		_, err := f.client.Discussion(f.Context(), request)
		Contains(f, fmt.Sprint(err), "rate limit is reached")
	})
}

func TestAPostWhoseAnswerIsLostIsNotRepeated(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		f.recordWaits(false)
		issue := f.openLabelled("One", "ralph")
		f.labelled("ralph") // net/http repeats only what it has sent on a connection that was used before
		for _, isMade := range []bool{false, true} {
			f.server.OnWrite(func(_ string, done bool) bool { return done != isMade })
			err := f.client.CommentOnIssue(f.Context(), issue, fmt.Sprint(isMade))
			Contains(f, fmt.Sprint(err), "did not answer as expected")
		}
		Equal(f, "posted", fmt.Sprint(f.server.IssueComments(issue)), "[true]")
		Equal(f, "posts", f.countCalls("POST"), 2)
	})
}
