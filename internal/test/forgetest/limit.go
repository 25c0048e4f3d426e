package forgetest

import (
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// A rateLimit is the zero value while there is none.
type rateLimit struct {
	left   int
	length time.Duration
	ends   time.Time // set when the client is told that no calls are left
}

// LimitRate allows so many more calls, the last of which is told that none remain. With 0, the next call is refused
// without warning. The limit is over when reset has passed on the real clock since the client was told either.
// A call before that fails the test.
func (s *Server) LimitRate(afterCalls int, reset time.Duration) {
	defer s.lock()()
	s.limit = rateLimit{left: afterCalls, length: max(reset, time.Second)}
}

// admit counts a call against the rate limit. If it returns false, it has refused the call.
func (s *Server) admit(w http.ResponseWriter, r *http.Request) bool {
	limit, now := &s.limit, time.Now()
	switch {
	case limit.length == 0:
		return true
	case limit.ends.IsZero():
	case now.Before(limit.ends):
		s.t.Errorf("%s %s came %s before the rate limit was over", r.Method, r.URL, limit.ends.Sub(now))
	default:
		*limit = rateLimit{}
		return true
	}
	isAllowed := limit.left > 0
	limit.left = max(limit.left-1, 0)
	ends := limit.ends
	if ends.IsZero() {
		ends = now.Add(limit.length + time.Second).Truncate(time.Second)
	}
	if limit.left == 0 {
		limit.ends = ends
	}
	prefix := "X-RateLimit-"
	if s.kind == GitLab {
		prefix = "RateLimit-"
	}
	w.Header().Set(prefix+"Remaining", strconv.Itoa(limit.left))
	w.Header().Set(prefix+"Reset", strconv.FormatInt(ends.Unix(), 10))
	switch {
	case isAllowed:
	case s.kind == GitLab:
		w.Header().Set("Retry-After", strconv.FormatInt(ends.Unix()-now.Unix(), 10))
		http.Error(w, "Retry later", http.StatusTooManyRequests)
	case r.URL.Path == "/api/graphql":
		fmt.Fprint(w, `{"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}`)
	default:
		http.Error(w, `{"message": "API rate limit exceeded"}`, http.StatusForbidden)
	}
	return isAllowed
}
