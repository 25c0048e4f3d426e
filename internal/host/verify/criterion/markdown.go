package criterion

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

var (
	heading         = lazy.Regexp(`^(#{1,6}) +(.*)|^\*\*([^*]+)\*\*:?$|^((?i:acceptance criteria)):$`)
	criteriaHeading = lazy.Regexp(`(?i)\b(acceptance|success criteria|definition of done)\b|^criteria\b`)
	bullet          = lazy.Regexp(`^(?:[-*+]|\d+[.)]) +(\[[ xX]\] +)?(.*)`)
	fence           = lazy.Regexp("^(```+|~~~+) *(\\w*)")
	namesChecks     = lazy.Regexp(`(?m)(^|[{,])\s*"?(checks"?\s*:|type"?\s*:\s*"?(cli|api|ui)\b)`)
	notInName       = lazy.Regexp(`[^\pL\pN_.-]+`)
	blockFormats    = map[string]plan.Format{"json": plan.JSON, "jsonc": plan.JSON, "yaml": plan.YAML, "yml": plan.YAML}
)

// FromMarkdown returns the criteria of a spec file: the list under a heading that
// names them, or else its checkboxes, or else its bullets; and its fenced checks.
// Their spec is named after its path in the project.
func FromMarkdown(name string, data []byte) ([]Criterion, error) {
	source, _ := text.Decode(data)
	var s spec
	for line := range strings.Lines(text.Mend(source)) {
		s.read(strings.TrimRight(line, " \t\r\n"))
	}
	prose := s.pick(func(it item) bool { return it.isHeaded })
	if prose == nil {
		prose = s.pick(func(it item) bool { return it.isBox })
	}
	if prose == nil {
		prose = s.pick(func(item) bool { return true })
	}
	var lists []json.RawMessage
	for _, b := range s.blocks {
		if format, ok := blockFormats[b.language]; ok && namesChecks.MatchString(b.body) {
			checks, more, err := plan.ReadChecks(b.body, format)
			if err != nil {
				return nil, within(name+": a block of checks", err)
			}
			lists, prose = append(lists, checks), append(prose, more...)
		}
	}
	stem := strings.TrimSuffix(strings.TrimPrefix(name, "specs/"), filepath.Ext(name))
	all, err := gather(cmp.Or(strings.Trim(notInName.ReplaceAllString(stem, "-"), "-."), "spec"), prose, lists...)
	return all, within(name, err)
}

type item struct {
	words           string
	indent, section int
	isBox, isHeaded bool
}

type block struct{ language, body string }

// A spec is a Markdown file, as far as it has been read.
type spec struct {
	items  []item
	blocks []block

	fence     string // that is open
	inComment bool
	section   int  // counts what ends a list
	level     int  // of the heading of criteria that is in force, or 0
	isWrapped bool // a line of text would continue the last item
}

func (s *spec) read(line string) {
	content := strings.TrimLeft(line, " \t")
	indent := len(line) - len(content)
	switch {
	case s.fence != "" && strings.HasPrefix(content, s.fence):
		s.fence = ""
	case s.fence != "":
		s.blocks[len(s.blocks)-1].body += line + "\n"
	case s.inComment || strings.HasPrefix(content, "<!--"):
		s.inComment = !strings.Contains(content, "-->")
	case fence.MatchString(content):
		match := fence.FindStringSubmatch(content)
		s.fence, s.isWrapped, s.blocks = match[1], false, append(s.blocks, block{language: strings.ToLower(match[2])})
	case heading.MatchString(line):
		match := heading.FindStringSubmatch(line)
		level := cmp.Or(len(match[1]), 7) // a bold line is below every heading
		if level <= s.level {
			s.level = 0
		}
		if s.level == 0 && criteriaHeading.MatchString(match[2]+match[3]+match[4]) {
			s.level = level
		}
		s.section, s.isWrapped = s.section+1, false
	case strings.Trim(content, "-*_ ") == "":
		s.isWrapped = false
	case bullet.MatchString(content):
		match := bullet.FindStringSubmatch(content)
		s.items, s.isWrapped = append(s.items, item{match[2], indent, s.section, match[1] != "", s.level > 0}), true
	case s.isWrapped:
		s.items[len(s.items)-1].words += " " + content
	case indent == 0:
		s.section++
	}
}

// pick returns the outermost of the wanted items, each with those nested in it.
func (s *spec) pick(wanted func(item) bool) (all []string) {
	var outer *item
	for _, it := range s.items {
		switch {
		case outer != nil && it.section == outer.section && it.indent > outer.indent:
			all[len(all)-1] += "; " + it.words
		case wanted(it):
			all, outer = append(all, it.words), &it
		default:
			outer = nil
		}
	}
	return all
}
