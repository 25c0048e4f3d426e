package model

import (
	"cmp"
	"slices"
)

// A Bill is all that one reply is billed for.
type Bill struct {
	Vendor Vendor // whose API the reply came through
	Asked  string // the model in the request
	Model  string // the model that wrote the answer
	Usage  Usage  // of the call that wrote the answer
	Extras Extras
}

// Extras are what a reply reports that bears on its cost, beside the tokens of the call that wrote its answer.
type Extras struct {
	HourCacheWrite int64 // the part of that call's cache writes that is kept for an hour
	Tier           Tier
	IsRegional     bool // the request was kept within one region
	Tools          ToolUse
	OtherCalls     []Call
	// StatedCost is the whole reply's cost in US dollars, if the provider states it.
	StatedCost *float64
}

// A Call is one run of a model. A vendor may make several for one reply: to ask an advisor, to go on after a tool of
// its own, to compact the context, or to let another model answer.
type Call struct {
	Model          string // empty for the model that wrote the answer
	Usage          Usage
	HourCacheWrite int64 // the part of the cache writes that is kept for an hour
	IsAdvice       bool
}

// A Tier is a speed of service with a price of its own.
type Tier int

// The tiers.
const (
	Standard Tier = iota
	Flex
	Fast // also sold as "priority"
	Ultrafast
)

// ToolUse counts the uses of the vendors' own tools that have a fee.
type ToolUse struct {
	WebSearches    int64 // Anthropic's and OpenAI's
	GoogleSearches int64
	FileSearches   int64
	Containers     int64 // in which OpenAI ran code
	// ImageInput and ImageOutput are the tokens of OpenAI's image tool.
	ImageInput, ImageOutput int64
}

// A Charge is the cost of one call.
type Charge struct {
	Call
	CostUSD float64
	// IsUnpriced means that the model has no known price, and was charged its vendor's highest.
	IsUnpriced bool
}

// Charges returns the cost of each call on a bill. The last wrote the answer, and bears the tools' fees. If the
// provider states the cost, that call bears all of it.
func (own Prices) Charges(bill Bill) []Charge {
	var charges []Charge
	for _, call := range bill.Extras.OtherCalls {
		charges = append(charges, own.charge(call, bill))
	}
	answer := own.charge(Call{Usage: bill.Usage, HourCacheWrite: bill.Extras.HourCacheWrite}, bill)
	answer.CostUSD += bill.Extras.Tools.fees(PlainName(bill.Model))
	charges = append(charges, answer)

	if stated := bill.Extras.StatedCost; stated != nil {
		for i := range charges {
			charges[i] = Charge{Call: charges[i].Call}
		}
		charges[len(charges)-1].CostUSD = *stated
	}
	return charges
}

// Names reports whether the user has given one of some models a price.
func (own Prices) Names(models ...string) bool {
	return slices.ContainsFunc(models, func(name string) bool {
		_, isOwn := own[PriceName(name)]
		return isOwn
	})
}

func (own Prices) charge(call Call, bill Bill) Charge {
	call.Model = cmp.Or(call.Model, bill.Model)
	name := call.Model
	price, isPriced := own.Of(name)
	// A company's proxy may answer under a name of its own. A name of a vendor's is another model than was asked for.
	if !isPriced && call.Model == bill.Model && (vendorIn(name) == "" || own.Names(bill.Asked)) {
		if price, isPriced = own.Of(bill.Asked); isPriced {
			name = bill.Asked
		}
	}
	if !isPriced {
		price = highestPrice(cmp.Or(vendorIn(name), vendorIn(bill.Asked), bill.Vendor))
	}

	plain := PlainName(name)
	cost := price.forPromptOf(call.Usage.Prompt(), plain).cost(call)
	if !call.IsAdvice { // the tier is that of the model that was asked
		cost *= bill.Extras.Tier.factor(plain)
	}
	if bill.Extras.IsRegional || isRegionalProfile(bill.Asked) {
		cost *= regionalFactor(plain)
	}
	return Charge{Call: call, CostUSD: cost, IsUnpriced: !isPriced}
}

// cost returns what a call's tokens cost, in US dollars.
func (p Price) cost(call Call) float64 {
	used := call.Usage
	forAnHour := min(call.HourCacheWrite, used.CacheWrite)
	sum := p.Input * float64(used.Input)
	sum += p.Output * float64(used.Output)
	sum += p.CacheRead * float64(used.CacheRead)
	sum += p.CacheWrite * float64(used.CacheWrite-forAnHour)
	sum += p.Input * hourCacheFactor * float64(forAnHour)
	return sum / 1e6
}
