package agent

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a message names its zone, and an image may have none

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// amount matches a number with a unit of time, such as "2 hours" or "1.5s".
const amount = `(\d+(?:\.\d+)?) ?(ms|milli|[dhms])(?:ays?|ours?|rs?|in(?:ute)?s?|ec(?:ond)?s?|seconds?)?`

var (
	resetEpoch = lazy.Regexp(`\|(\d{10})\b`)
	resetDelay = lazy.Regexp(`(?i)(?:again|retry|resets?)[ -](?:in|after):? ((?:` + amount + `,? ?(?:and )?)+)`)
	delayPart  = lazy.Regexp(amount)
	resetClock = lazy.Regexp(`(?i)(?:again|resets?)(?: at| on)? ` +
		`(?:([a-z]{3})[a-z]* (\d\d?)(?:st|nd|rd|th)?,?(?: \d{4})?(?: at)? )?` + // month, day
		`(\d\d?)(?::(\d\d))? ?([ap]m)?(?: \(([\w/+-]+)\))?`) // hour, minute, half of the day, zone

	units = map[string]time.Duration{
		"ms": time.Millisecond, "milli": time.Millisecond, "s": time.Second,
		"m": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
	}
)

// resetTime returns when a limit's message says that it ends, or zero.
func resetTime(message string, now time.Time) time.Time {
	if match := resetEpoch.FindStringSubmatch(message); match != nil {
		seconds, _ := strconv.ParseInt(match[1], 10, 64)
		return time.Unix(seconds, 0)
	}
	if match := resetDelay.FindStringSubmatch(message); match != nil {
		for _, part := range delayPart.FindAllStringSubmatch(strings.ToLower(match[1]), -1) {
			n, _ := strconv.ParseFloat(part[1], 64)
			now = now.Add(time.Duration(n * float64(units[part[2]])))
		}
		return now
	}
	if match := resetClock.FindStringSubmatch(message); match != nil {
		return nextOnClock(match, now)
	}
	return time.Time{}
}

// nextOnClock returns the next time that fits a match of resetClock, or zero if the match is no valid time.
func nextOnClock(match []string, now time.Time) time.Time {
	month, day, hour, minute, amPM, zone := match[1], match[2], match[3], match[4], match[5], match[6]
	if minute == "" && amPM == "" { // a bare number is no time of day
		return time.Time{}
	}
	if zone != "" {
		location, err := time.LoadLocation(zone)
		if err != nil {
			return time.Time{}
		}
		now = now.In(location)
	}
	date := now.Format("2006 Jan 2")
	if month != "" {
		date = now.Format("2006 ") + month + " " + day
	}
	layout := "2006 Jan 2 15:04"
	if amPM != "" {
		layout = "2006 Jan 2 3:04pm"
	}
	clock := hour + ":" + cmp.Or(minute, "00") + strings.ToLower(amPM)
	reset, err := time.ParseInLocation(layout, date+" "+clock, now.Location())
	switch {
	case err != nil:
		return time.Time{}
	case now.Sub(reset) <= time.Hour: // a time just past was rounded down, and does not mean tomorrow
		return reset
	case month == "":
		return reset.AddDate(0, 0, 1)
	default:
		return reset.AddDate(1, 0, 0)
	}
}
