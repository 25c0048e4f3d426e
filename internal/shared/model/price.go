package model

// A Price is a model's standard price, in US dollars for a million tokens.
type Price struct{ Input, Output, CacheRead, CacheWrite float64 }

// Prices are the user's own, by model.
type Prices map[string]Price

// Of returns a model's price: the user's own, or else the listed one. A
// snapshot costs what its model does, but no price is guessed from a family.
func (own Prices) Of(name string) (Price, bool) {
	bare := PriceName(name)
	for _, prices := range []Prices{own, listed} {
		for _, candidate := range []string{name, bare, snapshot.ReplaceAllString(bare, ""), PlainName(name)} {
			if price, known := prices[candidate]; known {
				return price, true
			}
		}
	}
	return Price{}, false
}

// highestPrice returns the most that a vendor's listed models charge for each kind of token. For a vendor that has no
// listed model, it returns the most that any model charges.
func highestPrice(vendor Vendor) Price {
	var ofVendor, ofAll Price
	for name, price := range listed {
		ofAll.raiseTo(price)
		if vendorIn(name) == vendor {
			ofVendor.raiseTo(price)
		}
	}
	if ofVendor == (Price{}) {
		return ofAll
	}
	return ofVendor
}

func (p *Price) raiseTo(other Price) {
	p.Input = max(p.Input, other.Input)
	p.Output = max(p.Output, other.Output)
	p.CacheWrite = max(p.CacheWrite, other.CacheWrite)
	// A model with no cache has its input price here, but never reports a token as read from one.
	if other.CacheRead < other.Input {
		p.CacheRead = max(p.CacheRead, other.CacheRead)
	}
}
