package report

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// laneHeight is that of one box in the timeline, in pixels.
const laneHeight = 26

// A timeline has a lane for each box. Lengths are in percent, so that it fits any screen.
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
func (r *Report) chart() (t timeline) {
	whole := max(r.End.Sub(r.Start), time.Millisecond)
	percent := func(d time.Duration) float64 { return 100 * float64(d) / float64(whole) }
	lanes := map[int]bool{}
	for _, span := range r.Timeline {
		lanes[span.Box] = true
	}
	boxes := slices.Sorted(maps.Keys(lanes))
	// A wait is within an iteration, and so is drawn over it.
	for _, kind := range []Outcome{accepted, rejected, unfinished, waited, verified} {
		for _, span := range r.Timeline {
			if span.Outcome == kind {
				t.Bars = append(t.Bars, bar{span, percent(span.Start.Sub(r.Start)), max(percent(span.Took())*0.97, 0.1), laneHeight * slices.Index(boxes, span.Box)})
				t.Kinds = slices.Compact(append(t.Kinds, kind))
			}
		}
	}
	for i := range time.Duration(4) {
		t.Ticks = append(t.Ticks, r.Start.Add(whole*i/3))
	}
	t.Height = laneHeight * len(boxes)
	return t
}

// A share is a feature with what it used, in percent of the most that any did.
type share struct {
	*Feature
	Percent float64
}

// costs goes by time if nothing has a price.
func (r *Report) costs() (shares []share) {
	for _, f := range r.Features {
		if used := f.CostUSD; len(f.Iterations) > 0 {
			if r.CostUSD == 0 {
				used = f.Took().Seconds()
			}
			shares = append(shares, share{f, used})
		}
	}
	slices.SortStableFunc(shares, func(a, b share) int { return cmp.Compare(b.Percent, a.Percent) })
	for i := len(shares) - 1; i >= 0 && shares[0].Percent > 0; i-- {
		shares[i].Percent *= 100 / shares[0].Percent
	}
	return shares
}
