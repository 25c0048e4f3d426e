// Package gauge tracks how full an agent's context window is, from one request to the next.
package gauge

import (
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// A Level says how close the context window is to full, and so what happens to the agent.
type Level int

// The levels.
const (
	Normal  Level = iota // nothing happens
	WrapUp               // the agent is told to finish its work
	EndTurn              // its turn ends before the next tool call
	Full                 // its turn ends at once
)

// Levels holds the percentages at which the three levels above the lowest begin.
type Levels [3]int

// DefaultLevels apply if the user sets none.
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

// windows lists, by a model's plain name, the number of tokens at which the agent's CLI treats the context as full.
// The first match applies. The sizes are what `/context` shows in Claude Code 2.1.358, what Codex 0.177.3 writes in its
// session files, and the limits in the source of Gemini CLI 0.72.0.
var windows = []struct {
	models lazy.Pattern
	tokens int64
	// longTokens applies if the request asks for a million tokens. It is 0 where that changes nothing.
	longTokens int64
}{
	{lazy.Regexp(`claude-(3|[a-z]+-4(-[0-6])?$)`), 200_000, 1_000_000},
	// Later models always have a million tokens, and Claude Code compacts them below 400,000.
	{lazy.Regexp(`claude-|^(opus|sonnet|haiku|fable)\b`), 400_000, 0},
	{lazy.Regexp(`gpt-6\.(1-sol|1-terra|2-sol)$`), 475_000, 0},
	{lazy.Regexp(`gpt-daybreak-red`), 353_400, 0},
	{lazy.Regexp(`gpt-([5-9]|daybreak)`), 258_400, 0},
	{lazy.Regexp(`gemini-`), 1_048_576, 0},
}

// WindowOf returns the size of a model's context window in tokens. An unknown model gets a common size. isLong means
// that the agent asks for a million tokens, as Claude Code does for a name that ends in [1m].
func WindowOf(name string, isLong bool) int64 {
	plain := model.PlainName(name)
	for _, w := range windows {
		if !w.models.MatchString(plain) {
			continue
		}
		if isLong {
			return max(w.tokens, w.longTokens)
		}
		return w.tokens
	}
	return 200_000
}

// trendSpan is the number of recent requests from which the rate of growth is computed.
const trendSpan = 5

// A Gauge tracks one session of an agent. The hooks store it as JSON between their calls, so its field names are part
// of a file format.
type Gauge struct {
	Levels  Levels
	Reached Level // the highest so far
	Peak    int   // the highest percentage so far
	Recent  []Sample
}

// A Sample is the size of the context in one request.
type Sample struct {
	Time   time.Time
	Tokens int64
}

// A Reading is the state of a Gauge after a request.
type Reading struct {
	Tokens  int64 `json:"tokens"`
	Window  int64 `json:"window"`
	Percent int   `json:"percent"`
	Level   Level `json:"level"`
	// TokensPerMinute is the rate of growth, and SecondsToNext the time to the next level at that rate. Both are absent
	// until the context has grown.
	TokensPerMinute int64 `json:"tokens_per_minute,omitempty"`
	SecondsToNext   int64 `json:"seconds_to_next_level,omitempty"`
}

// Record records a sample for a context window of the given size. alert is true when the sample reaches a higher
// level than any before it.
func (g *Gauge) Record(s Sample, window int64) (r Reading, alert bool) {
	if n := len(g.Recent); n > 0 && s.Tokens < g.Recent[n-1].Tokens {
		g.Recent = nil // the context has been compacted, so the old trend no longer applies
	}
	g.Recent = append(g.Recent, s)
	g.Recent = g.Recent[max(len(g.Recent)-trendSpan, 0):]
	r = Reading{Tokens: s.Tokens, Window: window, Percent: int(min(s.Tokens, 10*window) * 100 / window)}
	r.Level = g.Levels.Of(r.Percent)

	oldest := g.Recent[0]
	growth := float64(s.Tokens - oldest.Tokens)
	elapsed := s.Time.Sub(oldest.Time)
	if growth > 0 && elapsed > 0 {
		r.TokensPerMinute = int64(growth / elapsed.Minutes())
		if r.Level < Full {
			tokensToNext := float64(window*int64(g.Levels[r.Level])/100 - s.Tokens)
			r.SecondsToNext = max(int64(tokensToNext/growth*elapsed.Seconds()), 1)
		}
	}
	alert = r.Level > g.Reached
	g.Reached = max(g.Reached, r.Level)
	g.Peak = max(g.Peak, r.Percent)
	return r, alert
}
