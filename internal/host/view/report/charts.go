package report

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// laneHeight is the height of the lane of one box in the timeline, in pixels.
const laneHeight = 26

// A timeline has a lane for each box. Horizontal lengths are in percent, so that it fits any screen.
type timeline struct {
	Height int
	Bars   []bar
	Ticks  []time.Time
	Kinds  []Outcome
}

type bar struct {
	*Span
	X, Width float64
	Y        int
}

// chart lays the timeline out.
func (d *Document) chart() timeline {
	var t timeline
	whole := max(d.End.Sub(d.Start), time.Millisecond)
	percent := func(d time.Duration) float64 { return 100 * float64(d) / float64(whole) }
	lanes := map[int]bool{}
	for _, span := range d.Timeline {
		lanes[span.Box] = true
	}
	boxes := slices.Sorted(maps.Keys(lanes))
	// A wait is within an iteration, and so is drawn over it.
	for _, kind := range []Outcome{accepted, rejected, setBack, unfinished, waited, verified} {
		for _, span := range d.Timeline {
			if span.Outcome != kind {
				continue
			}
			t.Bars = append(t.Bars, bar{
				Span:  span,
				X:     percent(span.Start.Sub(d.Start)),
				Width: max(percent(span.Took())*0.97, 0.1), // leaves a gap, and is never too thin to see
				Y:     laneHeight * slices.Index(boxes, span.Box),
			})
			t.Kinds = slices.Compact(append(t.Kinds, kind))
		}
	}
	for i := range time.Duration(4) {
		t.Ticks = append(t.Ticks, d.Start.Add(whole*i/3))
	}
	t.Height = laneHeight * len(boxes)
	return t
}

// A share is a feature with what it used, as a percentage of the most that any feature used.
type share struct {
	*Feature
	Percent float64
}

// HasPrices reports whether any feature has a cost.
func (d *Document) HasPrices() bool {
	return slices.ContainsFunc(d.Features, func(f *Feature) bool { return f.CostUSD > 0 })
}

// costs returns the features that were worked on, the most expensive first. If nothing has a price, it goes by time.
func (d *Document) costs() []share {
	hasPrices := d.HasPrices()
	used := func(f *Feature) float64 {
		if !hasPrices {
			return f.Took().Seconds()
		}
		return f.CostUSD
	}
	var shares []share
	for _, f := range d.Features {
		if len(f.Iterations) > 0 {
			shares = append(shares, share{Feature: f})
		}
	}
	slices.SortStableFunc(shares, func(a, b share) int { return cmp.Compare(used(b.Feature), used(a.Feature)) })
	for i, s := range shares {
		if most := used(shares[0].Feature); most > 0 {
			shares[i].Percent = used(s.Feature) * (100 / most)
		}
	}
	return shares
}
