package toolchains

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// notTheProject names folders whose manifests say nothing of what the project needs.
var notTheProject = []string{"node_modules", "vendor", "third_party", "testdata", "fixtures", "examples"}

// A survey reads the files from which an image's toolchains and their versions are chosen.
type survey struct {
	content  func(name string) ([]byte, error)
	files    []string // nearest to the root first
	warnings []string
}

func newSurvey(tracked []string, read func(name string) ([]byte, error)) *survey {
	s := &survey{content: read}
	isForeign := func(part string) bool { return slices.Contains(notTheProject, part) }
	for _, name := range tracked {
		if strings.Count(name, "/") <= maxDepth && !slices.ContainsFunc(strings.Split(name, "/"), isForeign) {
			s.files = append(s.files, name)
		}
	}
	slices.SortStableFunc(s.files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return s
}

// find lists the files whose base name matches a pattern.
func (s *survey) find(patterns ...string) []string {
	var found []string
	for _, name := range s.files {
		if matchesAny(path.Base(name), patterns...) {
			found = append(found, name)
		}
	}
	return found
}

func (s *survey) has(patterns ...string) bool { return len(s.find(patterns...)) > 0 }

func (s *survey) read(name string) string {
	data, err := s.content(name)
	if err != nil {
		s.warnf("%v, so the image does not go by it", err)
	}
	content, _ := text.Decode(data)
	return content
}

func (s *survey) warnf(format string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}

// plainVersion matches a version such as 3.12 or 1.26rc1.
var plainVersion = lazy.Regexp(`^[0-9]+(\.[0-9]+)*(rc[0-9]+)?$`)

// version returns the first version that extract finds in the files that match a pattern, or "" if that one is not
// valid. An agent can write those files and a build has a network, so valid must let no address, path or option pass.
func (s *survey) version(valid lazy.Pattern, extract func(content string) string, patterns ...string) string {
	for _, name := range s.find(patterns...) {
		value := strings.ToLower(strings.TrimSpace(extract(s.read(name))))
		if valid.MatchString(value) {
			return value
		}
		if value != "" {
			s.warnf("%s asks for %q, which is not a version; the box gets the default", name, text.Line(value, 60))
			return ""
		}
	}
	return ""
}

// firstLine returns the first line that has more than a comment, without its comment.
func firstLine(content string) string {
	for line := range strings.Lines(content) {
		value, _, _ := strings.Cut(line, "#")
		if strings.TrimSpace(value) != "" {
			return value
		}
	}
	return ""
}
