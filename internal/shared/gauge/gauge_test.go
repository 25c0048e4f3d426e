package gauge

import (
	"fmt"
	"testing"
	"time"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestEachLevelAlertsOnce(t *testing.T) {
	g := Gauge{Levels: DefaultLevels}
	var alerts []Level
	for _, tokens := range []int64{699, 700, 720, 300, 710, 849, 850, 860, 2000} {
		if r, alert := g.Record(Sample{Tokens: tokens}, 1000); alert {
			alerts = append(alerts, r.Level)
		}
	}
	Equal(t, "alerts", fmt.Sprint(alerts), "[1 2 3]")
	Equal(t, "peak", g.Peak, 200)
}

func TestTrend(t *testing.T) {
	g := Gauge{Levels: DefaultLevels}
	start := time.Now()
	take := func(minute time.Duration, tokens int64) Reading {
		r, _ := g.Record(Sample{start.Add(minute * time.Minute), tokens}, 200_000)
		return r
	}
	Equal(t, "at first", take(0, 100_000), Reading{Tokens: 100_000, Window: 200_000, Percent: 50})
	want := Reading{Tokens: 120_000, Window: 200_000, Percent: 60, TokensPerMinute: 10_000, SecondsToNext: 120}
	Equal(t, "growing", take(2, 120_000), want)
	Equal(t, "compacted", take(3, 20_000).TokensPerMinute, 0)
	Equal(t, "growing again", take(4, 21_000).TokensPerMinute, 1000)
}

func TestWindows(t *testing.T) {
	for model, want := range map[string][2]int64{ // as usual, and with a million tokens asked for
		"claude-sonnet-4-5":                            {200_000, 1_000_000},
		"claude-sonnet-4-6":                            {200_000, 1_000_000},
		"claude-opus-4-6":                              {200_000, 1_000_000},
		"claude-sonnet-4-20250514":                     {200_000, 1_000_000},
		"claude-sonnet-4-5@20250929":                   {200_000, 1_000_000},
		"anthropic/claude-sonnet-4.6":                  {200_000, 1_000_000},
		"us.anthropic.claude-sonnet-4-5-20250929-v1:0": {200_000, 1_000_000},
		"claude-opus-4-7":                              {400_000, 400_000},
		"anthropic/claude-opus-4.8":                    {400_000, 400_000},
		"claude-opus-5-6":                              {400_000, 400_000},
		"sonnet":                                       {400_000, 400_000},
		"gpt-6.3-astra":                                {258_400, 258_400},
		"openai/gpt-6.2-sol":                           {475_000, 475_000},
		"gemini-2.5-pro":                               {1_048_576, 1_048_576},
		"home-made":                                    {200_000, 200_000},
	} {
		Equal(t, model, [2]int64{WindowOf(model, false), WindowOf(model, true)}, want)
	}
}
