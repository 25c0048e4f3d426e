package toolchains

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains/release"
)

// A Choice says which releases of a tool an image may have, and why.
type Choice struct {
	Name, Title string
	// Asked is what the project asks for, and From is where. Both are empty if it asks for nothing.
	Asked, From string
	// InBase means that the base image has the tool, so nothing is installed.
	InBase bool
	// fromDebian means that the toolchain's script installs it.
	fromDebian bool
	// ranges are in conda's notation, the best first. There are none if conda-forge is not the source.
	ranges []string
}

// choose works out what to install. An agent can write the project's files and a build has a network, so nothing of
// their text reaches the build but the numbers of a range.
//
// The pin of a tool that no code is seen to use is never an error, unless it is the user's own choice.
func (t *tool) choose(s *survey, isUsed bool) Choice {
	found := t.request(s)
	if !isUsed && found.from != versionsSetting && plainVersion.MatchString(t.asRange(found.asked)) {
		found.orNearest = true
	}
	choice := Choice{Name: t.name, Title: t.title, Asked: text.Line(found.asked, 60), From: found.from}
	if t.isElsewhere != nil && t.isElsewhere(s) {
		return choice
	}
	asked := t.asRange(found.asked)

	accepted, preferred := release.Any, t.seriesFor(s)
	switch parsed, isRange := release.Parse(asked); {
	case isRange && found.orNearest:
		preferred = slices.Concat(release.Widen(asked), preferred)
	case isRange:
		accepted = parsed
		// Within a range, the series on which CI tests is known to work.
		if tested := t.inWorkflow(s).asked; plainVersion.MatchString(tested) && !plainVersion.MatchString(asked) {
			preferred = slices.Concat(t.seriesAround(tested), preferred)
		}
	case slices.Contains(newestWords, asked):
		preferred = nil
	case !slices.Contains(defaultWords, asked) && asked != fromBase:
		s.warnf("%s asks for %q, which is not a version; the box gets the default", found.from, choice.Asked)
		choice.Asked, choice.From = "", ""
	}
	choice.InBase = asked == fromBase || accepted.Has(t.asRange(s.baseVariable(t.baseVariable)))
	choice.fromDebian = accepted.Has(t.inDebian)
	if !choice.InBase && !choice.fromDebian {
		choice.ranges = accepted.Choices(preferred, t.usualSeries(s))
	}
	return choice
}

// seriesAround returns the series that a release is in, in the form of the tool's own, or none if it has no such form.
func (t *tool) seriesAround(version string) []string {
	numbers := strings.Split(version, ".")
	switch {
	case t.seriesIn != nil:
		return numbers[:1]
	case t.series == nil:
		return nil
	default:
		return []string{strings.Join(numbers[:min(len(numbers), strings.Count(t.series[0], ".")+1)], ".")}
	}
}

// String describes the choice, as in "Node >=18, from package.json".
func (c Choice) String() string {
	switch {
	case c.InBase:
		return c.Title + ", from the base image"
	case c.fromDebian:
		return c.Title + ", in Debian's version"
	case c.Asked == "":
		return c.Title + ", in its default version"
	default:
		return c.Title + " " + c.Asked + ", from " + c.From
	}
}
