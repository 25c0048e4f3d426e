package gateway

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// resetTime returns when a rate limit ends, from the most exact source that the reply has. It is zero if there is none.
func resetTime(header http.Header, failure gjson.Result, now time.Time) time.Time {
	var unified time.Time
	// Anthropic names a subscription's window on every reply, even when it was another limit that was hit.
	if !strings.HasPrefix(header.Get("Anthropic-Ratelimit-Unified-Status"), "allowed") {
		unified = parseTime(header.Get("Anthropic-Ratelimit-Unified-Reset"))
	}
	return cmp.Or(
		unified,
		parseTime(failure.Get("resets_at").String()),
		parseWait(now, failure.Get("resets_in_seconds").String(), "s"),
		retryAfter(header, now),
		parseWait(now, failure.Get("details.#.retryDelay|0").Str, ""),
		latestRateLimitReset(header, now),
	)
}

func retryAfter(header http.Header, now time.Time) time.Time {
	value := header.Get("Retry-After")
	date, _ := http.ParseTime(value)
	return cmp.Or(parseWait(now, header.Get("Retry-After-Ms"), "ms"), parseWait(now, value, "s"), date)
}

// latestRateLimitReset reads the headers that come in pairs for each limit, -Reset and -Remaining. It returns the
// latest reset among the limits that have nothing left. If all have something left, it returns the latest of all.
func latestRateLimitReset(header http.Header, now time.Time) time.Time {
	var empty, all time.Time
	for name := range header {
		isOpenAI := strings.HasPrefix(name, "X-Ratelimit-Reset-")
		isAnthropic := strings.HasPrefix(name, "Anthropic-Ratelimit-") && strings.HasSuffix(name, "-Reset") &&
			!strings.Contains(name, "Unified")
		if !isOpenAI && !isAnthropic {
			continue
		}
		reset := cmp.Or(parseWait(now, header.Get(name), ""), parseTime(header.Get(name)))
		if reset.After(all) {
			all = reset
		}
		if reset.After(empty) && header.Get(strings.Replace(name, "Reset", "Remaining", 1)) == "0" {
			empty = reset
		}
	}
	return cmp.Or(empty, all)
}

// parseWait returns the time at which a wait ends, or zero if value is not a wait. The value is a number of the given
// unit or, if unit is empty, a duration such as 6m0s.
func parseWait(now time.Time, value, unit string) time.Time {
	wait, err := time.ParseDuration(value + unit)
	if err != nil || wait < 0 {
		return time.Time{}
	}
	return now.Add(wait)
}

// parseTime reads an RFC 3339 time, or seconds since 1970. It returns zero for anything else.
func parseTime(value string) time.Time {
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 1e9 && seconds < 1e11 {
		return time.Unix(int64(seconds), 0)
	}
	t, _ := time.Parse(time.RFC3339, value)
	return t
}
