package model

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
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

var (
	// decoration matches what tools add to a model's name: a vendor before it, or a window size after it.
	decoration = lazy.Regexp(`^((anthropic|openai|google|models)/)+|\[1m\]$`)
	// snapshot matches the end of the name of one dated release of a model.
	snapshot = lazy.Regexp(`[-@](20\d\d-?\d\d-?\d\d|latest)$`)
)

// PriceName returns the name under which Prices holds a model.
func PriceName(name string) string { return decoration.ReplaceAllString(strings.ToLower(name), "") }

// Of returns a model's price: the user's own, or else the listed one. A
// snapshot costs what its model does, but no price is guessed from a family.
func (own Prices) Of(name string) (Price, bool) {
	plain := PriceName(name)
	for _, prices := range []Prices{own, listed} {
		for _, candidate := range []string{name, plain, snapshot.ReplaceAllString(plain, "")} {
			if price, known := prices[candidate]; known {
				return price, true
			}
		}
	}
	return Price{}, false
}

// IsAlias reports whether a CLI turns a name into a model of its own choice.
func IsAlias(name string) bool {
	name = PriceName(name)
	return slices.Contains(aliases, name) || strings.HasPrefix(name, "auto-gemini-")
}

var aliases = []string{
	"default", "best", "opus", "sonnet", "haiku", "fable", "opusplan", // Claude Code's
	"auto", "pro", "flash", "flash-lite", // Gemini CLI's
}
