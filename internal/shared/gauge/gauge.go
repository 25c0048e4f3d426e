// Package gauge follows how full an agent's context is, from one request to the next.
package gauge

import (
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// A Level is how urgent that is.
type Level int

// The levels.
const (
	Roomy  Level = iota
	WrapUp       // the agent is told to
	Yield        // its turn ends at the next tool boundary
	Full         // it ends at once
)

// Levels are the percentages at which WrapUp, Yield and Full begin.
type Levels [3]int

// DefaultLevels are for when the user sets none.
var DefaultLevels = Levels{70, 85, 95}

// Of returns the level of a percentage.
func (levels Levels) Of(percent int) (level Level) {
	for _, from := range levels {
		if percent >= from {
			level++
		}
	}
	return level
}

// windows are the sizes at which each CLI takes a model's context for full. For
// the models of a million tokens, Claude Code compacts just below 400,000.
var windows = []struct {
	models lazy.Pattern
	tokens int64
}{
	{lazy.Regexp(`(?i)claude-(3|[a-z]+-4(-[0-5])?(-\d{8})?$)`), 200_000},
	{lazy.Regexp(`(?i)claude-|^(opus|sonnet|haiku)\b`), 400_000},
	{lazy.Regexp(`(?i)gpt-[5-9]`), 258_400},
	{lazy.Regexp(`(?i)gemini-`), 1_048_576},
}

// WindowOf returns the size of a model's context, or a usual one if that is not known.
func WindowOf(model string) int64 {
	for _, w := range windows {
		if w.models.MatchString(model) {
			return w.tokens
		}
	}
	return 200_000
}

// trendSpan is how many requests the trend is taken over.
const trendSpan = 5

// A Gauge is for one agent's session. As JSON it can outlast a process.
type Gauge struct {
	Levels  Levels
	Reached Level // the highest so far
	Peak    int   // percent
	Recent  []Sample
}

// A Sample is the context of one request.
type Sample struct {
	Time   time.Time
	Tokens int64
}

// A Reading is the state after a request.
type Reading struct {
	Tokens  int64 `json:"tokens"`
	Window  int64 `json:"window"`
	Percent int   `json:"percent"`
	Level   Level `json:"level"`
	// The trend, and the time to the next level at that rate. Both are absent
	// until the context has grown.
	TokensPerMinute int64 `json:"tokens_per_minute,omitempty"`
	SecondsToNext   int64 `json:"seconds_to_next_level,omitempty"`
}

// Take adds a sample. alert is true once for each level, when it is first reached.
func (g *Gauge) Take(s Sample, window int64) (r Reading, alert bool) {
	if n := len(g.Recent); n > 0 && s.Tokens < g.Recent[n-1].Tokens { // it has been compacted
		g.Recent = nil
	}
	g.Recent = append(g.Recent[max(len(g.Recent)-trendSpan+1, 0):], s)
	r = Reading{Tokens: s.Tokens, Window: window, Percent: int(min(s.Tokens, 10*window) * 100 / window)}
	r.Level = g.Levels.Of(r.Percent)

	first := g.Recent[0]
	if grown, took := float64(s.Tokens-first.Tokens), s.Time.Sub(first.Time); grown > 0 && took > 0 {
		r.TokensPerMinute = int64(grown / took.Minutes())
		if r.Level < Full {
			room := float64(window*int64(g.Levels[r.Level])/100 - s.Tokens)
			r.SecondsToNext = max(int64(room/grown*took.Seconds()), 1)
		}
	}
	alert = r.Level > g.Reached
	g.Reached, g.Peak = max(g.Reached, r.Level), max(g.Peak, r.Percent)
	return r, alert
}
