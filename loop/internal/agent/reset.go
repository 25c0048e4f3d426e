package agent

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a message names its zone, and an image may have none

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

const amount = `(\d+(?:\.\d+)?) ?(ms|milli|[dhms])(?:ays?|ours?|rs?|in(?:ute)?s?|ec(?:ond)?s?|seconds?)?`

var (
	resetEpoch = lazy.Regexp(`\|(\d{10})\b`)
	resetDelay = lazy.Regexp(`(?i)(?:again|retry|resets?)[ -](?:in|after):? ((?:` + amount + `,? ?(?:and )?)+)`)
	delayPart  = lazy.Regexp(amount)
	resetClock = lazy.Regexp(`(?i)(?:again|resets?)(?: at| on)? ` +
		`(?:([a-z]{3})[a-z]* (\d\d?)(?:st|nd|rd|th)?,?(?: \d{4})?(?: at)? )?` + // month, day
		`(\d\d?)(?::(\d\d))? ?([ap]m)?(?: \(([\w/+-]+)\))?`) // hour, minute, half of the day, zone

	units = map[string]time.Duration{
		"ms": time.Millisecond, "milli": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
	}
)

// resetIn returns when a limit's message says that it ends, or zero.
func resetIn(message string, now time.Time) time.Time {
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

func nextOnClock(match []string, now time.Time) time.Time {
	month, day, hour, minute, half, zone := match[1], match[2], match[3], match[4], strings.ToLower(match[5]), match[6]
	if zone != "" {
		location, err := time.LoadLocation(zone)
		if err != nil {
			return time.Time{}
		}
		now = now.In(location)
	}
	layout, years, days := "2006 Jan 2 15:04", 1, 0
	if half != "" {
		layout = "2006 Jan 2 3:04pm"
	}
	if month == "" {
		month, day, years, days = now.Format("Jan"), now.Format("2"), 0, 1
	}
	reset, err := time.ParseInLocation(layout, now.Format("2006 ")+month+" "+day+" "+hour+":"+cmp.Or(minute, "00")+half, now.Location())
	switch {
	case err != nil || minute+half == "":
		return time.Time{}
	case now.Sub(reset) > time.Hour: // less is a time that was rounded down, and does not mean tomorrow
		return reset.AddDate(years, 0, days)
	default:
		return reset
	}
}
