package gateway

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// resetOf returns when a limit lifts, by the most exact of the ways to say so.
func resetOf(header http.Header, failure gjson.Result, now time.Time) time.Time {
	var unified time.Time
	// A subscription's window is named on every reply, also when another limit was hit.
	if !strings.HasPrefix(header.Get("Anthropic-Ratelimit-Unified-Status"), "allowed") {
		unified = moment(header.Get("Anthropic-Ratelimit-Unified-Reset"))
	}
	return cmp.Or(
		unified,
		moment(failure.Get("resets_at").String()),
		after(now, failure.Get("resets_in_seconds").String(), "s"),
		retryAfter(header, now),
		after(now, failure.Get("details.#.retryDelay|0").Str, ""),
		exhausted(header, now),
	)
}

func retryAfter(header http.Header, now time.Time) time.Time {
	value := header.Get("Retry-After")
	date, _ := http.ParseTime(value)
	return cmp.Or(after(now, header.Get("Retry-After-Ms"), "ms"), after(now, value, "s"), date)
}

// exhausted returns the latest reset among the limits that have nothing left.
// If all have something, though too little, it returns the latest of all.
func exhausted(header http.Header, now time.Time) time.Time {
	var empty, all time.Time
	for name := range header {
		limit := strings.HasPrefix(name, "X-Ratelimit-Reset-") ||
			strings.HasPrefix(name, "Anthropic-Ratelimit-") && strings.HasSuffix(name, "-Reset") && !strings.Contains(name, "Unified")
		if !limit {
			continue
		}
		reset := cmp.Or(after(now, header.Get(name), ""), moment(header.Get(name)))
		if reset.After(all) {
			all = reset
		}
		if reset.After(empty) && header.Get(strings.Replace(name, "Reset", "Remaining", 1)) == "0" {
			empty = reset
		}
	}
	return cmp.Or(empty, all)
}

// after reads a wait, such as 2 with a unit or 6m0s without.
func after(now time.Time, value, unit string) time.Time {
	wait, err := time.ParseDuration(value + unit)
	if err != nil || wait < 0 {
		return time.Time{}
	}
	return now.Add(wait)
}

// moment reads RFC 3339, or seconds since 1970.
func moment(value string) time.Time {
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 1e9 && seconds < 1e11 {
		return time.Unix(int64(seconds), 0)
	}
	t, _ := time.Parse(time.RFC3339, value)
	return t
}
