package plan

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// A checklistReader finds the sections and the boxes of a Markdown file. It reads line by line and not as CommonMark.
// The rules of CommonMark would turn a checkbox that is indented a little wrongly into code or prose, and its parsers
// take more than linear time on hostile input.
type checklistReader struct {
	source string
	// nestsSubtasks makes a numbered box inside another a step like any other.
	nestsSubtasks bool
	// letters is a legend from an earlier pass, whose letters count as marks.
	letters legend

	// These are the results.
	outline    outline
	items      []*item
	legend     legend
	strayBoxes []int // the offsets of open checkboxes that were not read as tasks
	openRows   []int // the offsets of the rows of tables that call something open
	end        int   // where new tasks can be appended: the end of the file, or the start of an unclosed block

	// These are the state between two lines.
	current       *item // the task that the next line may belong to
	indents       []int // the indentation of each list item that is open
	block         hiddenBlock
	previousProse sourceLine // the previous line if it was prose, which an underline turns into a heading
	followsBlank  bool
	label         sourceLine // the line that began the current label
	inLegend      bool
	legendEntries int // how many lines the current legend has had
	checkboxEnd   int // where the last checkbox that was read ends
}

func newChecklistReader(source string) *checklistReader {
	return &checklistReader{source: source, outline: newOutline(source), legend: legend{}, end: len(source)}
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
	colourCodes    = lazy.Regexp(`^(\x1b\[[\d;]*m)+`)
	frontMatter    = lazy.Regexp(`^---\r?\n\w+:.*\n(?:(?:[^-#\n].*)?\n)*---\r?\n`)

	strayCheckbox = lazy.Regexp("" +
		"^\\s*[-*+] +(?:`\\[ \\]`|[🚧⏳🔄])" + // a list item with a checkbox in code, or with a sign of work
		"|`[^`]*`" + // other code, which is matched so that nothing in it is
		"|\\[[ \t\u00a0]+\\\\?\\]|[☐⬜]" + // an empty checkbox
		"|\\[(\\pL[\\pL _-]+)\\](?:[^(\\[]|$)") // words in brackets that are not a link, which are captured
)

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
		start = nextLine(r.source, end)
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
	colour := ""
	if strings.HasPrefix(content, "\x1b") { // the line was pasted from a terminal
		colour = colourCodes.FindString(content)
	}
	content = strings.TrimRight(content[len(colour):], " \t")
	start += len(indentation) + len(colour)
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
	previous, followsBlank := r.previousProse, r.followsBlank
	r.previousProse = sourceLine{}
	r.followsBlank = line.text == ""
	if r.readHiddenLine(line) {
		return
	}
	if line.text == "" {
		r.readBlankLine()
		return
	}
	r.endItemAt(line.indent)
	r.endLabelAt(line, followsBlank)
	hashes := headingPattern.FindStringSubmatch(line.text)
	if hashes != nil && (r.current == nil || r.current.isHeading()) {
		r.readHashHeading(len(hashes[1]), line, line.start+len(hashes[0]))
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
	case previous.text != "" && strings.Trim(line.text, "=") == "":
		r.readUnderline(1, previous, line)
	case previous.text != "" && len(line.text) > 1 && strings.Trim(line.text, "-") == "":
		r.readUnderline(2, previous, line)
	case isLabel(line.text):
		r.readLabel(line)
	default:
		r.readProse(line)
	}
}

func (r *checklistReader) readBlankLine() {
	if r.current != nil {
		r.current.continued = nil
	}
	if r.legendEntries > 0 {
		r.inLegend = false
		r.legendEntries = 0
	}
}

// endItemAt ends the current task if it is a list item, and a line with this indentation is not inside it. The line
// may still be inside the task's group.
func (r *checklistReader) endItemAt(indent int) {
	for r.current != nil && !r.current.isHeading() && indent < r.current.indent+2 {
		r.current = r.current.group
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
	if _, isCheckbox := r.letters.readCheckbox(line.text[len(bullet):], 0, bullet != ""); isCheckbox {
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

// readHashHeading reads a heading that is written with hashes. Only such a heading can be a box.
func (r *checklistReader) readHashHeading(level int, line sourceLine, titleStart int) {
	title := span{titleStart, line.end}
	box, isCheckbox := r.letters.readCheckbox(r.source[title.start:title.end], titleStart, false)
	if r.current != nil && level > r.current.headingLevel && !isCheckbox {
		r.current.addLine(r.source[title.start:title.end], line.span)
		return
	}
	if !isCheckbox {
		r.enterSection(level, line.span, title)
		return
	}
	r.enterSection(level, line.span, span{})
	r.beginItem(box, line.span, 0)
	r.current.headingLevel = level
	r.checkboxEnd = box.textStart
}

// readUnderline makes a heading of the line before.
func (r *checklistReader) readUnderline(level int, title, underline sourceLine) {
	s := r.outline.current
	s.prose = s.prose[:len(s.prose)-1]
	r.enterSection(level, span{title.start, underline.end}, title.span)
}

// enterSection begins the section of a heading, which takes up some lines and has a title in them.
func (r *checklistReader) enterSection(level int, lines, title span) {
	s := &section{level: level, title: r.source[title.start:title.end], titleSpan: title, bodyStart: lines.end}
	s.start = lineStart(r.source, lines.start)
	r.outline.enter(s)
	r.current = nil
	r.indents = nil
	r.inLegend = legendTitle.MatchString(s.title)
	r.legendEntries = 0
}

// readListItem reads a line as a task, a step of the current task, or an entry of a legend. It returns false if the
// line is none of those.
func (r *checklistReader) readListItem(line sourceLine, bullet string) bool {
	content := line.text[len(bullet):]
	box, isCheckbox := r.letters.readCheckbox(content, line.start+len(bullet), bullet != "")
	r.checkboxEnd = box.textStart
	isSubtask := isCheckbox && !r.nestsSubtasks && r.current != nil &&
		(r.current.subtasks != nil || r.current.groupFor(box) != nil)
	switch {
	case r.current != nil && !isSubtask && (isCheckbox || bullet != ""):
		r.current.addStep(content, box, isCheckbox, line.span)
	case !isCheckbox:
		return false
	case r.isLegendEntry(box, line):
		r.inLegend = true
		r.readProse(line)
	default:
		r.inLegend = false
		r.beginItem(box, line.span, line.indent)
	}
	return true
}

// isLegendEntry reports whether a box explains its own mark. Outside a legend, only "[x] = done" and the like do, and
// the first of two lines such as "[ ] Not started" and "[x] Done".
func (r *checklistReader) isLegendEntry(box checkbox, line sourceLine) bool {
	if explanation.MatchString(box.text) {
		return true
	}
	if !r.inLegend {
		if !namesOnlyAState.MatchString(line.text) {
			return false
		}
		next := nextLine(r.source, line.end)
		return namesOnlyAState.MatchString(strings.TrimSpace(r.source[next:lineEnd(r.source, next)]))
	}
	meaning, isFirstWord := meaningOf(box.text)
	switch box.state {
	case stateTodo:
		return meaning.isToDo() && (isFirstWord || r.legendEntries == 0)
	case stateDone:
		return meaning != stateUnknown
	default:
		_, isDefined := r.legend[box.mark]
		return !isDefined && (meaning != stateUnknown || r.legendEntries > 0)
	}
}

// beginItem starts a new task and makes it the current one.
func (r *checklistReader) beginItem(box checkbox, line span, indent int) {
	s := r.outline.current
	it := &item{
		checkbox: box,
		title:    readTitle(box.text, box.textStart),
		source:   r.source,
		line:     line,
		end:      lineEnd(r.source, line.end),
		indent:   indent,
		section:  s,
	}
	if len(s.items) > 0 {
		it.group = s.items[len(s.items)-1].groupFor(box)
	}
	if it.group != nil {
		it.title.takeNumberAsID()
	} else if r.current != nil && r.current.subtasks != nil {
		it.group = r.current // a group is never built, so a box in it is a subtask even without a number
	}
	if it.group != nil {
		it.group.subtasks = append(it.group.subtasks, it)
	}
	it.descriptionLines = []string{it.title.text}
	it.continued = &it.descriptionLines
	r.current = it
	r.items = append(r.items, it)
	s.items = append(s.items, it)
}

// readProse reads a line outside any task.
func (r *checklistReader) readProse(line sourceLine) {
	s := r.outline.current
	s.prose = append(s.prose, line.span)
	if bulletPattern.FindString(line.text) == "" {
		r.previousProse = line
	}
	r.inLegend = r.inLegend || legendTitle.MatchString(line.text)
	isLegend := r.inLegend || legendLine.MatchString(line.text)
	if line.text[0] == '|' && !isLegend && s.purpose == forWork && openTableCell.MatchString(line.text) {
		r.openRows = append(r.openRows, line.start)
	}
	if !strings.Contains(line.text, "[") {
		return
	}
	if r.inLegend {
		r.legendEntries++
	}
	isLegend = isLegend || len(legendMark.FindAllString(line.text, 3)) == 3
	r.legend.learn(line.text, isLegend)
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
