package model

import (
	"slices"
	"strings"
)

// A Price is in US dollars for a million tokens.
type Price struct{ Input, Output, CacheRead, CacheWrite float64 }

// Cost returns what a request costs, in US dollars.
func (p Price) Cost(u Usage) float64 {
	return (p.Input*float64(u.Input) + p.Output*float64(u.Output) +
		p.CacheRead*float64(u.CacheRead) + p.CacheWrite*float64(u.CacheWrite)) / 1e6
}

// Prices are the user's own, by model.
type Prices map[string]Price

// Of returns a model's price.
func (own Prices) Of(name string) (Price, bool) {
	price, known := own[name]
	return price, known
}

// IsAlias reports whether a CLI turns a name into a model of its own choice.
func IsAlias(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(name), "[1m]")
	return slices.Contains(aliases, name) || strings.HasPrefix(name, "auto-gemini-")
}

var aliases = []string{"default", "best", "opus", "sonnet", "haiku", "fable", "opusplan", "auto", "pro", "flash", "flash-lite"}
