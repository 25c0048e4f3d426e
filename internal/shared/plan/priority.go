package plan

import (
	"math"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

const (
	noRank       = math.MaxFloat64 / 2
	optionalRank = math.MaxFloat64 // even a task with no priority is wanted more
)

var (
	priorityWords = terms(map[float64]string{
		1:            "critical urgent highest blocker",
		2:            "high higher must musthave important",
		3:            "medium med normal moderate should shouldhave",
		4:            "low lower could couldhave minor",
		5:            "lowest trivial",
		optionalRank: "optional nicetohave future someday later stretch stretchgoals",
	})
	kitPriorities  = []string{"critical", "high", "medium", "low"}
	priorityNumber = lazy.Regexp(`^(p-?)?(-?\d{1,15}(?:\.\d+)?)\b`)
)

// rank orders priorities, lowest first.
func rank(priority string) float64 {
	if priority == "" {
		return noRank
	}
	if word, ok := priorityWords[strings.TrimSuffix(fold(priority), "priority")]; ok {
		return word.meaning
	}
	if match := priorityNumber.FindStringSubmatch(priority); match != nil {
		n, _ := strconv.ParseFloat(match[2], 64)
		return n
	}
	return noRank
}

// A scale is the way in which a plan gives priorities.
type scale struct {
	isNumbers   bool
	prefix      string  // of the numbers
	first, last float64 // ranks in use
	latest      float64 // the same as last, unless a feature has none or is optional
}

func (p *Plan) scale() scale {
	s := scale{first: noRank, last: -noRank, latest: -noRank}
	for _, f := range p.Features {
		r := rank(f.Priority)
		if s.latest = max(s.latest, r); r >= noRank {
			continue
		}
		s.first, s.last = min(s.first, r), max(s.last, r)
		if match := priorityNumber.FindStringSubmatch(f.Priority); match != nil {
			s.isNumbers, s.prefix = true, match[1]
		}
	}
	return s
}

func (s scale) number(n float64) string { return s.prefix + strconv.FormatFloat(n, 'f', -1, 64) }

// lowest returns a priority that outranks no feature.
func (s scale) lowest() string {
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

// translate says a word in a plan of numbers, and a number in a plan of words.
func (s scale) translate(priority string) string {
	r, isNumber := rank(priority), priorityNumber.MatchString(priority)
	switch {
	case r >= noRank || s.first == noRank:
		return priority
	case isNumber && s.isNumbers:
		return s.number(r)
	case isNumber && strings.HasPrefix(priority, "p"):
		return kitPriorities[int(min(max(r, 0), 3))]
	case isNumber:
		return kitPriorities[int(min(max(r-1, 0), 3))]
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
