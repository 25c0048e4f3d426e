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
	unsafeInName    = lazy.Regexp(`[^\pL\pN_.-]+`)
	blockFormats    = map[string]plan.Format{"json": plan.JSON, "jsonc": plan.JSON, "yaml": plan.YAML, "yml": plan.YAML}
)

// FromMarkdown returns the criteria of a spec file: the list under a heading that
// names them, or else its checkboxes, or else its bullets; and its fenced checks.
// Their Spec is made from name, which is the file's path in the project.
func FromMarkdown(name string, data []byte) ([]Criterion, error) {
	source, _ := text.Decode(data)
	var s markdownReader
	for line := range strings.Lines(text.ToUTF8(source)) {
		s.read(strings.TrimRight(line, " \t\r\n"))
	}
	prose := s.pick(func(it listItem) bool { return it.isUnderCriteria })
	if prose == nil {
		prose = s.pick(func(it listItem) bool { return it.isCheckbox })
	}
	if prose == nil {
		prose = s.pick(func(listItem) bool { return true })
	}
	var lists []json.RawMessage
	for _, b := range s.blocks {
		if format, ok := blockFormats[b.language]; ok && namesChecks.MatchString(b.body) {
			checks, more, err := plan.ReadChecks(b.body, format)
			if err != nil {
				return nil, within(name+": a block of checks", err)
			}
			lists = append(lists, checks)
			prose = append(prose, more...)
		}
	}
	stem := strings.TrimSuffix(strings.TrimPrefix(name, "specs/"), filepath.Ext(name))
	id := strings.Trim(unsafeInName.ReplaceAllString(stem, "-"), "-.")
	all, err := parseAll(cmp.Or(id, "spec"), prose, lists...)
	return all, within(name, err)
}

// An listItem is an entry of a Markdown list.
type listItem struct {
	words           string
	indent          int
	section         int
	isCheckbox      bool
	isUnderCriteria bool // it is under a heading that names the criteria
}

// A codeBlock is a fenced block of code.
type codeBlock struct{ language, body string }

// A markdownReader collects the list items and code blocks of a Markdown file, line by line.
type markdownReader struct {
	items  []listItem
	blocks []codeBlock

	fence     string // the fence of the open block, or ""
	inComment bool
	section   int  // goes up at each heading or paragraph, since those end a list
	level     int  // the level of the criteria heading that the line is under, or 0
	isWrapped bool // a line of text would continue the last item
}

func (s *markdownReader) read(line string) {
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
		s.fence = match[1]
		s.isWrapped = false
		s.blocks = append(s.blocks, codeBlock{language: strings.ToLower(match[2])})
	case heading.MatchString(line):
		match := heading.FindStringSubmatch(line)
		level := cmp.Or(len(match[1]), 7) // a bold line is below every heading
		if level <= s.level {
			s.level = 0
		}
		if s.level == 0 && criteriaHeading.MatchString(match[2]+match[3]+match[4]) {
			s.level = level
		}
		s.section++
		s.isWrapped = false
	case strings.Trim(content, "-*_ ") == "":
		s.isWrapped = false
	case bullet.MatchString(content):
		match := bullet.FindStringSubmatch(content)
		s.items = append(s.items, listItem{
			words:           match[2],
			indent:          indent,
			section:         s.section,
			isCheckbox:      match[1] != "",
			isUnderCriteria: s.level > 0,
		})
		s.isWrapped = true
	case s.isWrapped:
		s.items[len(s.items)-1].words += " " + content
	case indent == 0:
		s.section++
	}
}

// pick returns the outermost of the wanted items, each with those nested in it.
func (s *markdownReader) pick(wanted func(listItem) bool) []string {
	var all []string
	var outer *listItem
	for _, it := range s.items {
		switch {
		case outer != nil && it.section == outer.section && it.indent > outer.indent:
			all[len(all)-1] += "; " + it.words
		case wanted(it):
			all = append(all, it.words)
			outer = &it
		default:
			outer = nil
		}
	}
	return all
}
