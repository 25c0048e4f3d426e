package plan

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A checklist is a Markdown plan. It is read line by line and not as
// CommonMark, whose rules would turn a box that is indented a little wrongly
// into code or prose, and whose parsers are not linear on hostile input.
type checklist struct {
	source string
	items  []*item // one for each feature
	outline
	end int // of the part that can be appended to
}

type checklistReader struct {
	checklist
	plan *Plan

	current *item
	indents []int // of the open list items
	// hider is the fence or comment that is open.
	hider struct {
		closer     string
		at, indent int
		hidesBox   bool
	}
	previous string // a line of prose, which an underline would make a heading
	inLegend bool
	taken    int              // where the last box that was read ends
	strays   []int            // the places of open boxes that were not
	legend   map[string]state // the file's own meanings of marks
}

var (
	bulletPattern  = lazy.Regexp(`^(?:[-*+•]|\d{1,9}[.)])[ \t\x{a0}]+`)
	tightBullet    = lazy.Regexp(`^([-*+•]|\d{1,9}[.)])[\[☐⬜☑]`)
	headingPattern = lazy.Regexp(`^(#{1,6})(?:[ \t\x{a0}]+|$)`)
	boldLine       = lazy.Regexp(`^\*\*[^*]+\*\*:?$`)
	legendTitle    = lazy.Regexp(`(?i)^\W*((status|task|checkbox|progress) )*(legend|key)\W*$`)
	legendLine     = lazy.Regexp(`(?i)^\W*(\w+ )?legend\b`)
	legendEntry    = lazy.Regexp("\\[([-~/>?])\\][`* =:–—-]*([\\pL']+)")
	// Code is matched so that what is in it is not.
	strayBox    = lazy.Regexp("^\\s*[-*+] +(?:`\\[ \\]`|[🚧⏳🔄])|`[^`]*`|\\[[ \t\u00a0]+\\\\?\\]|[☐⬜]|\\[(\\pL[\\pL _-]+)\\](?:[^(\\[]|$)")
	frontMatter = lazy.Regexp(`^---\r?\n\w+:.*\n(?:(?:[^-#\n].*)?\n)*---\r?\n`)
)

func readChecklist(p *Plan) (editor, error) {
	r := &checklistReader{plan: p, legend: map[string]state{}}
	r.source, r.end = p.source, len(p.source)
	for at := len(frontMatter.FindString(r.source)); at < len(r.source); at++ {
		end, wasHidden := lineEnd(r.source, at), r.hider.closer != ""
		if r.line(span{at, end}); !wasHidden && r.hider.closer == "" {
			r.findStray(max(at, r.taken), end)
		}
		if at = end; strings.HasPrefix(r.source[at:], "\r\n") {
			at++
		}
		if len(r.items) > maxTasks {
			return nil, errTooMany
		}
		if len(r.indents) > maxDepth {
			return nil, errTooDeep
		}
	}
	if r.hider.closer != "" {
		if r.hider.hidesBox {
			return nil, problem.Usage("%s: this is never closed, and hides the boxes after it", placeOf(r.source, r.hider.at)).
				WithFix("close it with %s", r.hider.closer)
		}
		r.end = lineStart(r.source, r.hider.at)
	}

	if r.strays != nil {
		p.warnf("%s: a box that does not start a list item is not a task (%s in all)", placeOf(r.source, r.strays[0]), text.Count(len(r.strays), "such line"))
	}
	r.items = slices.DeleteFunc(r.items, (*item).isBlank)
	for _, it := range r.items {
		if said, ok := r.legend[it.mark]; ok {
			it.state = said
		} else if it.state == unknown {
			p.warnf("the mark [%s] counts as open; strike a task out, as in ~~this~~, to skip it", it.mark)
		}
		if err := p.take(it.feature()); err != nil {
			return nil, err
		}
		if it.state == done && it.hasOpenStep {
			p.warnf("feature %s is ticked and counts as done, though a box in it is open", p.Features[len(p.Features)-1].ID)
		}
		if it.state == skipped && it.isWord && it.hasOpenStep {
			p.warnf("feature %s is skipped, though a box in it is open", p.Features[len(p.Features)-1].ID)
		}
	}
	return &r.checklist, nil
}

// findStray notes what looks like an open task in a part of a line that was not read as one.
func (r *checklistReader) findStray(start, end int) {
	s := r.source[start:max(start, end)]
	if !strings.ContainsAny(s, "[☐⬜🚧⏳🔄") || r.current == nil && (r.inLegend || legendLine.MatchString(s)) {
		return
	}
	for _, m := range strayBox().FindAllStringSubmatchIndex(hideComments(s, func(string) {}), -1) {
		if s[m[0]] != '`' && (m[2] < 0 || r.current == nil && stateOf(s[m[2]:m[3]]).isToDo()) {
			r.strays = append(r.strays, start+m[0])
			return
		}
	}
}

func bulletOf(line string) string {
	if tight := tightBullet.FindStringSubmatch(line); tight != nil {
		return tight[1]
	}
	return bulletPattern.FindString(line)
}

func (r *checklistReader) line(at span) {
	whole := r.source[at.start:at.end]
	line := strings.TrimLeft(whole, " \t\u00a0")
	indent := widthOf(whole[:len(whole)-len(line)])
	at.start, line = at.end-len(line), strings.TrimRight(line, " \t")
	at.end = at.start + len(line)

	previous := r.previous
	r.previous = ""
	if r.hidden(line, at, indent) {
		return
	}
	if line == "" {
		if r.current != nil {
			r.current.wrapped = nil
		}
		return
	}
	if it := r.current; it != nil && it.level == 0 && indent < it.indent+2 {
		r.current = nil
	}
	if hashes := headingPattern.FindStringSubmatch(line); hashes != nil && (r.current == nil || r.current.level > 0) {
		r.heading(len(hashes[1]), line[len(hashes[0]):], at)
		return
	}
	if bullet := bulletOf(line); bullet != "" || line[0] == '[' {
		for len(r.indents) > 0 && r.indents[len(r.indents)-1]+2 > indent {
			r.indents = r.indents[:len(r.indents)-1]
		}
		r.indents = append(r.indents, indent)
		if r.listItem(line, len(bullet), at, indent) {
			return
		}
	}
	switch {
	case r.current != nil:
		r.current.addLine(line, at)
	case previous != "" && strings.Trim(line, "=") == "":
		r.heading(1, previous, span{})
	case previous != "" && len(line) > 1 && strings.Trim(line, "-") == "":
		r.heading(2, previous, span{})
	case boldLine.MatchString(line):
		r.heading(boldLevel, line, span{})
	default:
		r.prose(line)
	}
}

func widthOf(indent string) int {
	width := 0
	for _, c := range indent {
		if width++; c == '\t' {
			width += (4 - width%4) % 4
		}
	}
	return width
}

// hidden reports whether a line is part of a fence or a comment.
func (r *checklistReader) hidden(line string, at span, indent int) bool {
	h := &r.hider
	content := line[len(bulletOf(line)):]
	isComment := h.closer == "-->"
	switch {
	case h.closer == "" && strings.HasPrefix(line, "<!--"):
		if !strings.Contains(line[2:], "-->") {
			h.closer, h.at, h.hidesBox = "-->", at.start, false
		}
		isComment = true
	case h.closer == "":
		if !strings.HasPrefix(content, "```") && !strings.HasPrefix(content, "~~~") {
			return false
		}
		info := strings.TrimLeft(content, content[:1])
		if strings.Contains(info, content[:1]) { // code or a strike within the line
			return false
		}
		h.closer, h.at, h.hidesBox = content[:len(content)-len(info)], at.start, false
		h.indent = indent + len(line) - len(content)
		if it := r.current; it != nil && it.level == 0 && indent < it.indent+2 {
			r.current = nil
		}
	case isComment && strings.Contains(line, "-->"),
		!isComment && strings.HasPrefix(line, h.closer) && strings.Trim(line, h.closer[:1]) == "" && indent < h.indent+4:
		h.closer = ""
	default:
		_, isBox := readBox(content, 0, content != line)
		h.hidesBox = h.hidesBox || isBox
	}
	if it := r.current; it != nil && !isComment {
		it.wrapped, it.details = nil, append(it.details, strings.Repeat(" ", min(max(indent-h.indent, 0), 80))+line)
		if h.closer == "" {
			it.end = lineEnd(r.source, at.end)
		}
	}
	return true
}

func (r *checklistReader) heading(level int, title string, at span) {
	b, isBox := readBox(title, at.end-len(title), false)
	if r.current != nil && level > r.current.level && !isBox {
		r.current.addLine(title, at)
		return
	}
	r.current, r.indents, r.inLegend = nil, nil, legendTitle.MatchString(title)
	if isBox && at != (span{}) {
		r.enter(level, "")
		r.begin(b, at, 0).level, r.taken = level, b.textStart
		return
	}
	r.enter(level, title)
}

// listItem reports whether it has dealt with the line.
func (r *checklistReader) listItem(line string, bullet int, at span, indent int) bool {
	b, isBox := readBox(line[bullet:], at.start+bullet, bullet > 0)
	r.taken = b.textStart
	switch {
	case r.current != nil && (isBox || bullet > 0):
		r.current.addStep(line[bullet:], b, isBox, at)
	case !isBox:
		return false
	case r.inLegend && isLegendEntry(b.text):
		r.prose(line)
	default:
		r.inLegend = false
		r.begin(b, at, indent)
	}
	return true
}

func isLegendEntry(s string) bool {
	word, _, _ := strings.Cut(strings.NewReplacer("(", "/", " - ", "/", ":", "/", "—", "/", ",", "/").Replace(strings.TrimLeft(s, " =:-—")), "/")
	return stateOf(word) != unknown
}

func (r *checklistReader) begin(b box, line span, indent int) *item {
	it := &item{box: b, title: readTitle(b.text, b.textStart), line: line, indent: indent, section: r.section()}
	it.end, it.words = lineEnd(r.source, line.end), []string{it.title.text}
	it.wrapped, it.source = &it.words, r.source
	r.current, r.items = it, append(r.items, it)
	return it
}

func (r *checklistReader) prose(line string) {
	if bulletPattern.FindString(line) == "" {
		r.previous = line
	}
	r.inLegend = r.inLegend || legendTitle.MatchString(line)
	if !strings.Contains(line, "[") {
		return
	}
	for _, entry := range legendEntry.FindAllStringSubmatch(line, 10) {
		if said := stateOf(entry[2]); said == skipped || said == blocked {
			r.legend[entry[1]] = said
		} else if said != unknown || strings.EqualFold(entry[2], "in") {
			r.legend[entry[1]] = started
		}
	}
}
