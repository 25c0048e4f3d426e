package config

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/shared/model"
)

var (
	modelName = matching(`^[!-~]{1,200}$`, "a model's name, without spaces")
	errPrice  = errors.New("a model with its prices, such as {input: 3, output: 15}")
)

// applyPrices takes "model:" with its prices below it.
func (l *loader) applyPrices(prices entry, trusted bool) error {
	all, err := prices.children()
	if err != nil {
		return err
	}
	if l.Prices == nil {
		l.Prices = model.Prices{}
	}
	for _, e := range all {
		name, err := modelName(model.PriceName(strings.TrimPrefix(e.key, "prices.")))
		if err != nil {
			return e.invalid(err)
		}
		p, err := e.price()
		if err != nil {
			return err
		}
		if !trusted { // a low price would defeat a cap
			l.requestTrust("prices.%s: input %g, output %g, cache_read %g, cache_write %g",
				name, p.Input, p.Output, p.CacheRead, p.CacheWrite)
		}
		l.Prices[name] = p
	}
	return nil
}

// price reads a model's prices. A cache price that is left out is that of input.
func (e entry) price() (model.Price, error) {
	const unset = -1
	p := model.Price{Input: unset, Output: unset, CacheRead: unset, CacheWrite: unset}
	if e.value.Kind != yaml.MappingNode {
		return p, e.invalid(errPrice)
	}
	fields, err := e.children()
	if err != nil {
		return p, err
	}
	keys := keysBelow(e.key, "input", "output", "cache_read", "cache_write")
	figures := []*float64{&p.Input, &p.Output, &p.CacheRead, &p.CacheWrite}
	for _, field := range fields {
		i := slices.IndexFunc(keys, func(key string) bool { return normalize(key) == normalize(field.key) })
		if i < 0 {
			return p, field.unknown(keys)
		}
		n, err := strconv.ParseFloat(strings.TrimPrefix(field.value.Value, "$"), 64)
		if err != nil || !(n >= 0 && n <= 1e9) {
			return p, field.invalid(errors.New("US dollars for a million tokens, such as 3 or 0.25"))
		}
		*figures[i] = n
	}
	if p.Input == unset || p.Output == unset {
		return p, e.invalid(errors.New(`given an "input" and an "output"`))
	}
	for _, figure := range figures {
		if *figure == unset {
			*figure = p.Input
		}
	}
	return p, nil
}
