package toolchains

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/workflow"
)

// notTheProject names folders whose manifests say nothing of what the project needs.
var notTheProject = []string{
	"node_modules", "vendor", "third_party", "subprojects", "testdata", "fixtures",
	"__fixtures__", "templates", "examples", "_examples", "samples", "demo", "fuzz", "benchmarks",
	"android", // its build needs an SDK that no image has
}

// A survey reads the files from which an image's toolchains and their versions are chosen.
type survey struct {
	ImageInputs
	files    []string // nearest to the root first
	workflow func() workflow.Job
	warnings []string
}

func newSurvey(inputs ImageInputs) *survey {
	s := &survey{ImageInputs: inputs}
	s.workflow = sync.OnceValue(func() workflow.Job {
		return workflow.Find(gate.Tree{Names: inputs.Tracked, Read: s.read})
	})
	isForeign := func(part string) bool { return slices.Contains(notTheProject, part) }
	for _, name := range inputs.Tracked {
		if strings.Count(name, "/") <= maxDepth && !slices.ContainsFunc(strings.Split(name, "/"), isForeign) {
			s.files = append(s.files, name)
		}
	}
	slices.SortStableFunc(s.files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return s
}

// find lists the files whose base name matches a pattern. A pattern with a folder is a path from the root.
func (s *survey) find(patterns ...string) []string {
	var found []string
	for _, name := range s.files {
		if matchesAny(path.Base(name), patterns...) || slices.Contains(patterns, name) {
			found = append(found, name)
		}
	}
	return found
}

func (s *survey) has(patterns ...string) bool { return len(s.find(patterns...)) > 0 }

// hasWithout is has, but false if the project's root has the file of a build tool that takes precedence.
func (s *survey) hasWithout(other string, patterns ...string) bool {
	return s.has(patterns...) && !slices.Contains(s.files, other)
}

// tasksMention reports whether a Makefile or its like has a program's name.
func (s *survey) tasksMention(program string) bool {
	word := regexp.MustCompile(`(?m)^[^#\n]*\b` + regexp.QuoteMeta(program) + `\b`)
	files := s.find(slices.Concat(makefileNames, justfileNames, taskfileNames, miseFiles)...)
	return slices.ContainsFunc(files, func(name string) bool { return word.MatchString(s.read(name)) })
}

func (s *survey) read(name string) string {
	data, err := s.Read(name)
	if err != nil {
		s.warnf("%v, so the image does not go by it", err)
	}
	content, _ := text.Decode(data)
	return content
}

func (s *survey) warnf(format string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}

func (s *survey) baseVariable(name string) string {
	for _, entry := range s.BaseEnv {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// first returns the first text that extract finds in the files that match a pattern.
func (s *survey) first(extract func(content string) string, patterns ...string) request {
	for _, name := range s.find(patterns...) {
		if asked := strings.TrimSpace(extract(s.read(name))); asked != "" {
			return request{asked: asked, from: name}
		}
	}
	return request{}
}

// inFiles returns a reader of the first request that extract finds in the files that match a pattern.
func inFiles(extract func(content string) string, patterns ...string) func(*survey) request {
	return func(s *survey) request { return s.first(extract, patterns...) }
}

// firstGroup returns an extractor of what a pattern's first group matches.
func firstGroup(pattern lazy.Pattern) func(content string) string {
	return func(content string) string {
		if match := pattern.FindStringSubmatch(content); match != nil {
			return match[1]
		}
		return ""
	}
}

// minimum returns an extractor of the range that starts at the version in a pattern's first group.
func minimum(pattern lazy.Pattern) func(content string) string {
	return func(content string) string {
		if version := firstGroup(pattern)(content); version != "" {
			return ">=" + version
		}
		return ""
	}
}

// argument returns a request's text for a script, or "" if it is not valid. An agent can write the project's files
// and a build has a network, so valid must let no address, path or option pass.
func (s *survey) argument(found request, valid lazy.Pattern) string {
	asked := strings.ToLower(found.asked)
	if asked != "" && !valid.MatchString(asked) {
		s.warnf("%s asks for %q, which is not a version; the box gets the default", found.from, text.Line(asked, 60))
		return ""
	}
	return asked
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
