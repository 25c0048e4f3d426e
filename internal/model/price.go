package model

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
