package toolchains

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// A request is the text in which a project asks for a version, and where that is. Both are empty if it asks for none.
type request struct {
	asked, from string
	// orNearest means that another release will do if that one cannot be had.
	orNearest bool
}

// These words ask for no version in particular.
var (
	defaultWords = []string{"", "lts", "lts/*", "stable"}
	newestWords  = []string{"latest", "current", "node"}
)

const (
	// fromBase is what version managers call a tool that they leave to the system. The base image then has to have it.
	fromBase = "system"
	// versionsSetting is where the user's own choices come from.
	versionsSetting = "image.versions"
)

// request returns what the project asks for, from the first source that says anything. A file at the root comes
// before any in a subfolder.
func (t *tool) request(s *survey) request {
	var ofSubfolder request
	for _, read := range []func(*survey) request{t.chosen, t.declared, t.pinned, t.required} {
		if read == nil {
			continue
		}
		found := read(s)
		if found.asked != "" && (!strings.Contains(found.from, "/") || slices.Contains(miseFiles, found.from)) {
			return found
		}
		ofSubfolder = cmp.Or(ofSubfolder, found)
	}
	if ofSubfolder.asked != "" {
		return ofSubfolder
	}
	return t.inWorkflow(s)
}

func (t *tool) isCalled(name string) bool { return name == t.name || slices.Contains(t.aliases, name) }

// chosen reads the user's setting.
func (t *tool) chosen(s *survey) request {
	for _, entry := range slices.Backward(s.Versions) {
		if name, asked, _ := strings.Cut(entry, "@"); t.isCalled(name) {
			return request{asked: asked, from: versionsSetting}
		}
	}
	return request{}
}

// miseFiles are those in which mise looks for a project's tools and tasks.
var miseFiles = []string{"mise.toml", ".mise.toml", "mise/config.toml", ".mise/config.toml", ".config/mise.toml"}

// declared reads the files of mise and asdf. A tool that they leave to the user's system is not declared.
func (t *tool) declared(s *survey) request {
	found := s.first(t.inMiseFile, miseFiles...)
	if found.asked == "" {
		found = s.first(t.inToolVersions, ".tool-versions")
	}
	if found.asked == fromBase {
		return request{}
	}
	return found
}

func (t *tool) inToolVersions(content string) string {
	for line := range strings.Lines(content) {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(line); len(words) > 1 && t.isCalled(words[0]) {
			return words[1]
		}
	}
	return ""
}

func (t *tool) inMiseFile(content string) string {
	var file struct{ Tools tomlTable }
	_ = toml.Unmarshal([]byte(content), &file) // what is malformed is for mise to complain of
	for _, name := range append([]string{t.name, "core:" + t.name}, t.aliases...) {
		if version := miseVersion(file.Tools[name]); version != "" {
			return strings.TrimPrefix(version, "prefix:")
		}
	}
	return ""
}

// miseVersion reads "22", {version = "22"}, or the first of a list of those.
func miseVersion(entry any) string {
	switch entry := entry.(type) {
	case string:
		return entry
	case map[string]any:
		return miseVersion(entry["version"])
	case []any:
		if len(entry) > 0 {
			return miseVersion(entry[0])
		}
	}
	return ""
}

// inWorkflow reads the version on which CI tests the project. Of several it takes the usual one, or else the newest.
func (t *tool) inWorkflow(s *survey) request {
	var versions []string
	for _, input := range t.setupInputs {
		for _, value := range s.workflow().Inputs[input] {
			versions = append(versions, strings.Fields(value)...)
		}
	}
	best := ""
	for _, version := range versions {
		number := strings.TrimRight(strings.TrimPrefix(t.asRange(version), "v"), ".x*")
		switch {
		case slices.Contains(defaultWords, version):
			return request{asked: version, from: s.workflow().File}
		case !plainVersion.MatchString(number), isIn(t.usualSeries(s), best):
		case best == "", isIn(">="+best, number), isIn(t.usualSeries(s), number):
			best = number
		}
	}
	if best == "" {
		return request{}
	}
	return request{asked: best, from: s.workflow().File, orNearest: true}
}

var plainVersion = lazy.Regexp(`^\d+(\.\d+)*$`)

func (t *tool) seriesFor(s *survey) []string {
	if t.seriesIn != nil {
		return t.seriesIn(s)
	}
	return t.series
}

// usualSeries returns the series that a project gets if it asks for none, or "" if that is the newest.
func (t *tool) usualSeries(s *survey) string {
	if series := t.seriesFor(s); len(series) > 0 {
		return series[0]
	}
	return ""
}

// isNamed reports whether the user or a version manager asks for the tool, which then needs no other sign of its use.
func (t *tool) isNamed(s *survey) bool { return t.chosen(s).asked != "" || t.declared(s).asked != "" }
