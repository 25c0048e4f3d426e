package plan

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A checklist is a Markdown plan. It is read line by line and not as CommonMark. The rules of CommonMark would turn a
// checkbox that is indented a little wrongly into code or prose, and its parsers take more than linear time on hostile
// input.
type checklist struct {
	source string
	items  []*item // one for each feature
	outline
	end int // where new tasks can be appended: the end of the file, or the start of a block that is never closed
}

// A checklistReader holds the state between the lines of a checklist.
type checklistReader struct {
	checklist

	current       *item // the task that the next line may belong to
	indents       []int // the indentation of each list item that is open
	block         hiddenBlock
	previousProse string // the previous line if it was prose, which an underline turns into a heading
	inLegend      bool
	legend        map[string]state // the meanings that the file's legend gives to marks
	checkboxEnd   int              // where the last checkbox that was read ends
	strayBoxes    []int            // the offsets of open checkboxes that were not read as tasks
}

// A hiddenBlock is a code fence or an HTML comment, whose lines hold no tasks.
type hiddenBlock struct {
	closer      string // what ends it; empty if no block is open
	start       int
	indent      int // of a fence
	hasCheckbox bool
}

const commentCloser = "-->"

func (b hiddenBlock) isOpen() bool { return b.closer != "" }

// A sourceLine is one line of a checklist, without the white space around it.
type sourceLine struct {
	span
	text   string
	indent int // in columns
}

var (
	bulletPattern = lazy.Regexp(`^(?:[-*+•]|\d{1,9}[.)])[ \t\x{a0}]+`)
	// tightBullet matches a bullet with no space before its checkbox.
	tightBullet    = lazy.Regexp(`^([-*+•]|\d{1,9}[.)])[\[☐⬜☑]`)
	headingPattern = lazy.Regexp(`^(#{1,6})(?:[ \t\x{a0}]+|$)`)
	boldLine       = lazy.Regexp(`^\*\*[^*]+\*\*:?$`)
	legendTitle    = lazy.Regexp(`(?i)^\W*((status|task|checkbox|progress) )*(legend|key)\W*$`)
	legendLine     = lazy.Regexp(`(?i)^\W*(\w+ )?legend\b`)
	// legendEntry captures the mark and the first word of an entry such as "[-] skipped".
	legendEntry = lazy.Regexp("\\[([-~/>?])\\][`* =:–—-]*([\\pL']+)")
	frontMatter = lazy.Regexp(`^---\r?\n\w+:.*\n(?:(?:[^-#\n].*)?\n)*---\r?\n`)

	strayCheckbox = lazy.Regexp("" +
		"^\\s*[-*+] +(?:`\\[ \\]`|[🚧⏳🔄])" + // a list item with a checkbox in code, or with a sign of work
		"|`[^`]*`" + // other code, which is matched so that nothing in it is
		"|\\[[ \t\u00a0]+\\\\?\\]|[☐⬜]" + // an empty checkbox
		"|\\[(\\pL[\\pL _-]+)\\](?:[^(\\[]|$)") // words in brackets that are not a link, which are captured
)

// readChecklist fills in the features of a Markdown plan, and returns its editor.
func readChecklist(p *Plan) (editor, error) {
	r := &checklistReader{
		checklist: checklist{source: p.source, end: len(p.source)},
		legend:    map[string]state{},
	}
	if err := r.readLines(); err != nil {
		return nil, err
	}
	if r.strayBoxes != nil {
		p.warnf("%s: a box that does not start a list item is not a task (%s in all)",
			describePosition(r.source, r.strayBoxes[0]), text.Count(len(r.strayBoxes), "such line"))
	}
	r.items = slices.DeleteFunc(r.items, (*item).isBlank)
	for _, it := range r.items {
		if meaning, ok := r.legend[it.mark]; ok {
			it.state = meaning
		} else if it.state == stateUnknown {
			p.warnf("the mark [%s] counts as open; strike a task out, as in ~~this~~, to skip it", it.mark)
		}
		if err := p.appendFeature(it.feature()); err != nil {
			return nil, err
		}
		id := p.Features[len(p.Features)-1].ID
		if it.state == stateDone && it.hasOpenStep {
			p.warnf("feature %s is ticked and counts as done, though a box in it is open", id)
		}
		if it.state == stateSkipped && it.isWord && it.hasOpenStep {
			p.warnf("feature %s is skipped, though a box in it is open", id)
		}
	}
	return &r.checklist, nil
}

// readLines reads every line after the front matter.
func (r *checklistReader) readLines() error {
	start := len(frontMatter.FindString(r.source))
	for start < len(r.source) {
		end := lineEnd(r.source, start)
		wasHidden := r.block.isOpen()
		r.readLine(r.trimLine(start, end))
		if !wasHidden && !r.block.isOpen() {
			r.noteStrayCheckbox(max(start, r.checkboxEnd), end)
		}
		if len(r.items) > maxTasks {
			return errTooMany
		}
		if len(r.indents) > maxDepth {
			return errTooDeep
		}
		start = end + 1
		if strings.HasPrefix(r.source[end:], "\r\n") {
			start++
		}
	}
	if !r.block.isOpen() {
		return nil
	}
	if r.block.hasCheckbox {
		position := describePosition(r.source, r.block.start)
		return problem.Usage("%s: this is never closed, and hides the boxes after it", position).
			WithFix("close it with %s", r.block.closer)
	}
	r.end = lineStart(r.source, r.block.start)
	return nil
}

func (r *checklistReader) trimLine(start, end int) sourceLine {
	whole := r.source[start:end]
	content := strings.TrimLeft(whole, " \t\u00a0")
	indentation := whole[:len(whole)-len(content)]
	content = strings.TrimRight(content, " \t")
	start += len(indentation)
	return sourceLine{span: span{start, start + len(content)}, text: content, indent: widthOf(indentation)}
}

// widthOf returns the number of columns that s takes, with a tab stop at every fourth.
func widthOf(s string) int {
	width := 0
	for _, c := range s {
		if c == '\t' {
			width += 4 - width%4
		} else {
			width++
		}
	}
	return width
}

// bulletOf returns the list marker at the start of a line, with the space after it, or "".
func bulletOf(line string) string {
	if tight := tightBullet.FindStringSubmatch(line); tight != nil {
		return tight[1]
	}
	return bulletPattern.FindString(line)
}

func (r *checklistReader) readLine(line sourceLine) {
	previous := r.previousProse
	r.previousProse = ""
	if r.readHiddenLine(line) {
		return
	}
	if line.text == "" {
		if r.current != nil {
			r.current.continued = nil
		}
		return
	}
	r.endItemAt(line.indent)
	hashes := headingPattern.FindStringSubmatch(line.text)
	if hashes != nil && (r.current == nil || r.current.isHeading()) {
		r.readHeading(len(hashes[1]), line.text[len(hashes[0]):], line.span)
		return
	}
	if bullet := bulletOf(line.text); bullet != "" || line.text[0] == '[' {
		r.trackNesting(line.indent)
		if r.readListItem(line, bullet) {
			return
		}
	}
	switch {
	case r.current != nil:
		r.current.addLine(line.text, line.span)
	case previous != "" && strings.Trim(line.text, "=") == "":
		r.readHeading(1, previous, span{})
	case previous != "" && len(line.text) > 1 && strings.Trim(line.text, "-") == "":
		r.readHeading(2, previous, span{})
	case boldLine.MatchString(line.text):
		r.readHeading(boldLevel, line.text, span{})
	default:
		r.readProse(line.text)
	}
}

// endItemAt ends the current task if it is a list item, and a line with this indentation is not inside it.
func (r *checklistReader) endItemAt(indent int) {
	if r.current != nil && !r.current.isHeading() && indent < r.current.indent+2 {
		r.current = nil
	}
}

// trackNesting records a list item, and closes those that it is not inside.
func (r *checklistReader) trackNesting(indent int) {
	for len(r.indents) > 0 && r.indents[len(r.indents)-1]+2 > indent {
		r.indents = r.indents[:len(r.indents)-1]
	}
	r.indents = append(r.indents, indent)
}

// readHiddenLine reads a line if it is part of a code fence or a comment, and reports whether it is. The lines of a
// fence inside a task become its details.
func (r *checklistReader) readHiddenLine(line sourceLine) bool {
	if r.block.closer == commentCloser {
		r.continueBlock(line, strings.Contains(line.text, commentCloser))
		return true
	}
	switch {
	case r.block.isOpen():
		fence := r.block.closer
		isFence := strings.HasPrefix(line.text, fence) && strings.Trim(line.text, fence[:1]) == ""
		r.continueBlock(line, isFence && line.indent < r.block.indent+4)
	case strings.HasPrefix(line.text, "<!--"):
		if !strings.Contains(line.text[2:], commentCloser) {
			r.block = hiddenBlock{closer: commentCloser, start: line.start}
		}
		return true
	default:
		bullet := bulletOf(line.text)
		fence := openingFenceOf(line.text[len(bullet):])
		if fence == "" {
			return false
		}
		r.block = hiddenBlock{closer: fence, start: line.start, indent: line.indent + len(bullet)}
		r.endItemAt(line.indent)
	}
	if it := r.current; it != nil {
		extraIndent := min(max(line.indent-r.block.indent, 0), 80)
		it.addDetail(strings.Repeat(" ", extraIndent) + line.text)
		if !r.block.isOpen() {
			it.end = lineEnd(r.source, line.end)
		}
	}
	return true
}

// continueBlock reads a line of the block that is open.
func (r *checklistReader) continueBlock(line sourceLine, closesBlock bool) {
	if closesBlock {
		r.block.closer = ""
		return
	}
	bullet := bulletOf(line.text)
	if _, isCheckbox := readCheckbox(line.text[len(bullet):], 0, bullet != ""); isCheckbox {
		r.block.hasCheckbox = true
	}
}

// openingFenceOf returns the backticks or tildes with which s opens a code fence, or "".
func openingFenceOf(s string) string {
	if !strings.HasPrefix(s, "```") && !strings.HasPrefix(s, "~~~") {
		return ""
	}
	info := strings.TrimLeft(s, s[:1])
	if strings.Contains(info, s[:1]) { // it is inline code, or text that is struck out
		return ""
	}
	return s[:len(s)-len(info)]
}

// readHeading reads a heading. line is zero unless it is written with hashes, and only then can it be a task.
func (r *checklistReader) readHeading(level int, title string, line span) {
	box, isCheckbox := readCheckbox(title, line.end-len(title), false)
	if r.current != nil && level > r.current.headingLevel && !isCheckbox {
		r.current.addLine(title, line)
		return
	}
	r.current = nil
	r.indents = nil
	r.inLegend = legendTitle.MatchString(title)
	if !isCheckbox || line == (span{}) {
		r.enterSection(level, title)
		return
	}
	r.enterSection(level, "")
	r.beginItem(box, line, 0)
	r.current.headingLevel = level
	r.checkboxEnd = box.textStart
}

// readListItem reads a line as a task, a step of the current task, or an entry of a legend. It returns false if the
// line is none of those.
func (r *checklistReader) readListItem(line sourceLine, bullet string) bool {
	content := line.text[len(bullet):]
	box, isCheckbox := readCheckbox(content, line.start+len(bullet), bullet != "")
	r.checkboxEnd = box.textStart
	switch {
	case r.current != nil && (isCheckbox || bullet != ""):
		r.current.addStep(content, box, isCheckbox, line.span)
	case !isCheckbox:
		return false
	case r.inLegend && isLegendEntry(box.text):
		r.readProse(line.text)
	default:
		r.inLegend = false
		r.beginItem(box, line.span, line.indent)
	}
	return true
}

var legendSeparators = strings.NewReplacer("(", "/", " - ", "/", ":", "/", "—", "/", ",", "/")

// isLegendEntry reports whether the text after a checkbox starts with the name of a state, as "Done (tested)" does.
func isLegendEntry(s string) bool {
	s = strings.TrimLeft(s, " =:-—")
	name, _, _ := strings.Cut(legendSeparators.Replace(s), "/")
	return stateOf(name) != stateUnknown
}

// beginItem starts a new task and makes it the current one.
func (r *checklistReader) beginItem(box checkbox, line span, indent int) {
	it := &item{
		checkbox: box,
		title:    readTitle(box.text, box.textStart),
		source:   r.source,
		line:     line,
		end:      lineEnd(r.source, line.end),
		indent:   indent,
		section:  r.currentSection(),
	}
	it.descriptionLines = []string{it.title.text}
	it.continued = &it.descriptionLines
	r.current = it
	r.items = append(r.items, it)
}

// readProse reads a line outside any task, which matters only if it is part of a legend or turns out to be a heading.
func (r *checklistReader) readProse(line string) {
	if bulletPattern.FindString(line) == "" {
		r.previousProse = line
	}
	r.inLegend = r.inLegend || legendTitle.MatchString(line)
	if !strings.Contains(line, "[") {
		return
	}
	for _, entry := range legendEntry.FindAllStringSubmatch(line, 10) {
		mark, word := entry[1], entry[2]
		meaning := stateOf(word)
		switch {
		case meaning == stateSkipped || meaning == stateBlocked:
			r.legend[mark] = meaning
		case meaning != stateUnknown || strings.EqualFold(word, "in"): // as in "in progress"
			r.legend[mark] = stateStarted
		}
	}
}

// noteStrayCheckbox records the first thing that looks like an open task in a part of a line that was not read as one.
func (r *checklistReader) noteStrayCheckbox(start, end int) {
	s := r.source[start:max(start, end)]
	if !strings.ContainsAny(s, "[☐⬜🚧⏳🔄") {
		return
	}
	isOutsideTask := r.current == nil
	if isOutsideTask && (r.inLegend || legendLine.MatchString(s)) {
		return
	}
	masked, _ := maskComments(s)
	for _, m := range strayCheckbox().FindAllStringSubmatchIndex(masked, -1) {
		if s[m[0]] == '`' {
			continue
		}
		isWords := m[2] >= 0
		if !isWords || isOutsideTask && stateOf(s[m[2]:m[3]]).isToDo() {
			r.strayBoxes = append(r.strayBoxes, start+m[0])
			return
		}
	}
}
