// Package release reads the ranges of versions that projects ask for, in the notations of npm, Python, Ruby, Composer
// and the version managers, and orders the releases that fit them.
package release

import (
	"slices"
	"strconv"
	"strings"
)

// A version is a list of numbers, such as 3.12. It stands both for a release and for the series that starts there.
type version []int

// parseVersion takes digits and dots.
func parseVersion(text string) version {
	var v version
	for part := range strings.SplitSeq(text, ".") {
		number, _ := strconv.Atoi(part)
		v = append(v, number)
	}
	return v
}

func (v version) String() string {
	parts := make([]string, len(v))
	for i, number := range v {
		parts[i] = strconv.Itoa(number)
	}
	return strings.Join(parts, ".")
}

// compare takes 3 and 3.0 for the same.
func (v version) compare(other version) int {
	length := max(len(v), len(other))
	pad := func(short version) version { return slices.Concat(short, make(version, length-len(short))) }
	return slices.Compare(pad(v), pad(other))
}

// next returns the start of the series after the one that the first numbers of v name. With two, 3.12.1 gives 3.13.
func (v version) next(numbers int) version {
	following := slices.Clone(v[:min(max(numbers, 1), len(v))])
	following[len(following)-1]++
	return following
}

// A span is the releases from one version up to, but without, another. A nil end is open.
type span struct{ from, below version }

// seriesOf returns the releases whose numbers start with those of v.
func seriesOf(v version) span { return span{from: v, below: v.next(len(v))} }

func (s span) equals(other span) bool {
	return s.from.compare(other.from) == 0 && s.below.compare(other.below) == 0
}

// String returns the span in conda's notation.
func (s span) String() string {
	switch {
	case s.from == nil && s.below == nil:
		return ">=0"
	case s.below == nil:
		return ">=" + s.from.String()
	case s.from == nil:
		return "<" + s.below.String()
	default:
		return ">=" + s.from.String() + ",<" + s.below.String()
	}
}

// A Range is the releases that a project accepts. The zero Range is empty.
type Range struct{ spans []span }

// Any is the range of a project that asks for nothing.
var Any = Range{[]span{{}}}

func rangeOf(spans ...span) Range { return Range{spans} }

// Or returns the releases that are in either range.
func (r Range) Or(other Range) Range { return Range{slices.Concat(r.spans, other.spans)} }

// and returns the releases that are in both ranges.
func (r Range) and(other Range) Range {
	var both Range
	for _, a := range r.spans {
		for _, b := range other.spans {
			common := a
			if b.from.compare(a.from) > 0 {
				common.from = b.from
			}
			if a.below == nil || b.below != nil && b.below.compare(a.below) < 0 {
				common.below = b.below
			}
			if common.below == nil || common.from.compare(common.below) < 0 {
				both.spans = append(both.spans, common)
			}
		}
	}
	return both
}

// Has reports whether a release, such as 22.1.0, is in the range.
func (r Range) Has(release string) bool {
	only, ok := Parse(release)
	return ok && len(r.and(only).spans) > 0
}

// Choices returns parts of the range in conda's notation, the best first. An installer takes the newest release of
// the first part that has any.
//
// preferred are series such as "22", the best first. certain is a series that is known to exist. If it comes first
// and all of it fits, there is no other choice, so that projects whose ranges differ get the same image.
func (r Range) Choices(preferred []string, certain string) []string {
	var parts []span
	for _, name := range preferred {
		parts = append(parts, r.and(rangeOf(seriesOf(parseVersion(name)))).spans...)
	}
	if len(parts) > 0 && parts[0].equals(seriesOf(parseVersion(certain))) {
		return []string{parts[0].String()}
	}
	newestFirst := slices.Clone(r.spans)
	slices.SortStableFunc(newestFirst, func(a, b span) int { return b.from.compare(a.from) })

	var choices []string
	for _, part := range append(parts, newestFirst...) {
		if !slices.Contains(choices, part.String()) {
			choices = append(choices, part.String())
		}
	}
	return choices
}

// Widen returns a version and the series that it is in, from the narrowest: 8.5.1, 8.5 and 8.
func Widen(release string) []string {
	var series []string
	for v := parseVersion(release); len(v) > 0; v = v[:len(v)-1] {
		series = append(series, v.String())
	}
	return series
}
