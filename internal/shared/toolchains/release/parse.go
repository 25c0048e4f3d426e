package release

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	// term matches the first condition of a range. Its groups are the operator and the numbers. What follows those is
	// left out: wildcards, and marks such as "rc1", "-0" or "+build".
	term = lazy.Regexp(`^[\s,]*(\^|~[>=]?|[<>!]=|[<>]|={1,3})?\s*v?(\d{1,9}(?:\.\d{1,9})*|[x*])` +
		`(?:\.[x*])*(?:[.+_-]?(?:a|b|rc|p|dev|alpha|beta)[.\d]*|[+_-]\d[\w.]*)?(?:[\s,]+|$)`)
	// hyphenRange matches npm's "18 - 20".
	hyphenRange = lazy.Regexp(`^\s*(\S+)\s+-\s+(\S+)\s*$`)
	// unspacedTerm matches the place between two conditions in ">=18<21".
	unspacedTerm = lazy.Regexp(`(\d)([<>])`)
)

// Parse reads a range such as "22", "3.12.1", ">=3.9,<4", "^18 || ^20" or "~> 3.1". A version with no operator stands
// for its series, so "22" accepts 22.1.0. ok is false if the text is anything else.
func Parse(text string) (r Range, ok bool) {
	isBar := func(c rune) bool { return c == '|' }
	for alternative := range strings.FieldsFuncSeq(strings.ToLower(text), isBar) {
		parsed, ok := parseConditions(alternative)
		if !ok {
			return Range{}, false
		}
		r = r.Or(parsed)
	}
	return r, len(r.spans) > 0
}

// parseConditions reads conditions that must all hold.
func parseConditions(text string) (Range, bool) {
	text = hyphenRange.ReplaceAllString(text, ">=$1 <=$2")
	text = unspacedTerm.ReplaceAllString(text, "$1 $2")
	r := Any
	for {
		match := term.FindStringSubmatch(text)
		if match == nil {
			return Range{}, false
		}
		if operator, numbers := match[1], match[2]; numbers != "x" && numbers != "*" {
			r = r.and(condition(operator, parseVersion(numbers)))
		}
		text = text[len(match[0]):]
		if text == "" {
			return r, true
		}
	}
}

// condition takes the narrower meaning where notations differ, as for Composer's "~8.1" and Python's ">3.9".
func condition(operator string, v version) Range {
	series := seriesOf(v)
	switch operator {
	case ">=":
		return rangeOf(span{from: v})
	case ">":
		return rangeOf(span{from: series.below})
	case "<":
		return rangeOf(span{below: v})
	case "<=":
		return rangeOf(span{below: series.below})
	case "!=":
		return rangeOf(span{below: v}, span{from: series.below})
	case "^":
		if v[0] == 0 {
			return rangeOf(span{from: v, below: v.next(2)})
		}
		return rangeOf(span{from: v, below: v.next(1)})
	case "~":
		return rangeOf(span{from: v, below: v.next(2)})
	case "~>", "~=":
		return rangeOf(span{from: v, below: v.next(len(v) - 1)})
	default:
		return rangeOf(series)
	}
}
