package plan

import (
	"math"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

const (
	noRank       = math.MaxFloat64 / 2 // a task with no priority comes after those with one
	optionalRank = math.MaxFloat64     // an optional task comes after even that
)

var (
	priorityWords = indexWords(map[float64]string{
		1:            "critical urgent highest blocker",
		2:            "high higher must musthave important",
		3:            "medium med normal moderate should shouldhave",
		4:            "low lower could couldhave minor",
		5:            "lowest trivial",
		optionalRank: "optional nicetohave future someday later stretch stretchgoals",
	})
	standardPriorities = []string{"critical", "high", "medium", "low"}
	priorityNumber     = lazy.Regexp(`^(p-?)?(-?\d{1,15}(?:\.\d+)?)\b`)
)

// rank turns a priority into a number. The task with the lowest rank is built first.
func rank(priority string) float64 {
	if priority == "" {
		return noRank
	}
	if word, ok := priorityWords[strings.TrimSuffix(normalize(priority), "priority")]; ok {
		return word.meaning
	}
	if match := priorityNumber.FindStringSubmatch(priority); match != nil {
		n, _ := strconv.ParseFloat(match[2], 64)
		return n
	}
	return noRank
}

// A priorityScale describes the priorities that a plan uses, so that a new feature can be given one in the same style.
type priorityScale struct {
	isNumbers   bool
	prefix      string  // what comes before each number, such as "p"
	first, last float64 // the lowest and highest ranks in use, apart from noRank and optionalRank
	latest      float64 // the highest rank in use, with those two
}

func (p *Plan) priorityScale() priorityScale {
	s := priorityScale{first: noRank, last: -noRank, latest: -noRank}
	for _, f := range p.Features {
		r := rank(f.Priority)
		s.latest = max(s.latest, r)
		if r >= noRank {
			continue
		}
		s.first = min(s.first, r)
		s.last = max(s.last, r)
		if match := priorityNumber.FindStringSubmatch(f.Priority); match != nil {
			s.isNumbers = true
			s.prefix = match[1]
		}
	}
	return s
}

func (s priorityScale) number(n float64) string {
	return s.prefix + strconv.FormatFloat(n, 'f', -1, 64)
}

// lowest returns a priority that outranks no feature.
func (s priorityScale) lowest() string {
	switch {
	case s.latest == optionalRank:
		return "optional"
	case s.latest == noRank:
		return ""
	case s.isNumbers:
		return s.number(s.last + 1)
	case s.last > rank("low"):
		return "lowest"
	default:
		return "low"
	}
}

// translate converts a priority to the plan's style: a word to a number in a plan of numbers, and a number to a word in
// a plan of words. Critical is P0, or 1 without a prefix.
func (s priorityScale) translate(priority string) string {
	r := rank(priority)
	isNumber := priorityNumber.MatchString(priority)
	switch {
	case r >= noRank || s.first == noRank:
		return priority
	case isNumber && s.isNumbers:
		return s.number(r)
	case isNumber && strings.HasPrefix(priority, "p"):
		return standardPriorities[int(min(max(r, 0), 3))]
	case isNumber:
		return standardPriorities[int(min(max(r-1, 0), 3))]
	case !s.isNumbers:
		return priority
	case r >= rank("low"):
		return s.number(max(s.last, min(s.first, 1)+3))
	case s.prefix != "":
		return s.number(r - 1)
	default:
		return s.number(min(s.first, 1) + r - 1)
	}
}
