package plan

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

func (c *checklist) change(index int, ch change) ([]splice, error) {
	it := c.items[index]
	var splices []splice
	mark := func(s string, when bool) {
		if it.isBare {
			s = cmp.Or(map[string]string{" ": "☐"}[s], "☑")
		}
		if when {
			splices = append(splices, splice{it.markSpan, s})
		}
		if when && it.isLikeLink {
			splices = append(splices, insert(it.textStart, " "))
		}
	}
	remove := func(spans ...span) {
		for _, s := range spans {
			splices = append(splices, splice{span: s})
		}
	}
	switch ch.verb {
	case markDone:
		mark(c.tick(it.isWord), it.state != done)
	case reopen:
		mark(" ", it.state == done || it.state == skipped)
		remove(slices.Concat(it.strike, it.title.tildes)...)
	case block:
		mark("!", it.state == todo && !it.isWord && !it.isBare) // another mark would be lost, and the note alone blocks
		remove(it.title.note)
		splices = append(splices, insert(it.line.end, blockNote(ch.reason)))
	case unblock:
		mark(" ", it.state == blocked)
		remove(append(it.reasonLines, it.title.note)...)
	}
	return splices, nil
}

// tick returns the file's own word for done, or its own sign.
func (c *checklist) tick(isWord bool) string {
	for _, it := range c.items {
		if it.state == done && it.isWord == isWord && !it.isBare {
			return strings.TrimSpace(c.source[it.markSpan.start:it.markSpan.end])
		}
	}
	return "x"
}

// add writes after the last task, or under a heading of its own if the last
// task's would say something of the new ones.
func (c *checklist) add(features []Feature) ([]splice, error) {
	last, eol := &item{section: section{isClosed: true}}, newline(c.source) // prose is no place for the first
	if len(c.items) > 0 {
		last = c.items[len(c.items)-1]
	}
	at, lines := last.end, []string{""}
	lead := c.source[lineStart(c.source, last.line.start):last.line.start]
	bullet := bulletPattern.FindString(c.source[last.line.start:last.line.end])

	isApart := last.isClosed || slices.ContainsFunc(features, func(f Feature) bool { return f.Priority == "" && last.priority != "" })
	if isApart {
		level := 2
		if len(c.open) > 0 && c.open[0].level == 1 && c.open[0].priority != "" {
			level = 1
		}
		at, lead = lineEnd(c.source, len(strings.TrimRight(c.source[:c.end], " \t\r\n"))), ""
		lines = append(lines, "", strings.Repeat("#", level)+" Added tasks", "")
	}
	for i, f := range features {
		if !isApart && f.Priority == last.priority {
			f.Priority = ""
		}
		var number int
		marker := cmp.Or(bullet, "- ")
		if _, err := fmt.Sscanf(bullet, "%d", &number); err == nil {
			marker = fmt.Sprint(number+i+1) + strings.TrimLeft(bullet, "0123456789")
		}
		if last.level > 0 && !isApart {
			lines = append(append(lines, ""), writeItem(f, strings.Repeat("#", last.level)+" ", "")...)
		} else {
			lines = append(lines, writeItem(f, lead+marker, lead+strings.Repeat(" ", widthOf(marker)))...)
		}
	}
	return []splice{insert(at, strings.Join(lines, eol))}, nil
}

// writeItem returns the lines of a task.
func writeItem(f Feature, marker, indent string) []string {
	mark, title := " ", writeTitle(f)
	switch {
	case f.Done:
		mark = "x"
	case f.Blocked():
		mark = "!"
	}
	if f.BlockedReason != "" {
		title += blockNote(f.BlockedReason)
	}
	lines := []string{marker + "[" + mark + "] " + title}
	for line := range strings.Lines(text.Clean(f.Details)) {
		lines = append(lines, strings.TrimRight(indent+"> "+escape(line, "<["), " \n"))
	}
	put := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				lines = append(lines, indent+"- "+name+" "+value)
			}
		}
	}
	if f.Type != "feature" && slices.Contains(kitTypes, f.Type) {
		put("Type:", f.Type)
	}
	if rank(f.Priority) != noRank {
		put("Priority:", escapeLine(f.Priority))
	}
	ids := make([]string, len(f.DependsOn))
	for i, id := range f.DependsOn {
		if ids[i] = escapeLine(id); !slices.Equal(splitIDs(ids[i]), []string{id}) {
			ids[i] = escapeAll(id)
		}
	}
	put("Depends on:", strings.Join(ids, ", "))
	for _, step := range f.Steps {
		put("["+map[bool]string{true: "x", false: " "}[f.Done]+"]", escapeLine(step))
	}
	for _, criterion := range f.Criteria {
		put("Acceptance:", escapeLine(criterion))
	}
	return lines
}

// writeTitle takes the plainest spelling that reads back as it is meant.
func writeTitle(f Feature) string {
	description, id := oneLine(f.Description), f.ID
	forms := []string{"%[2]s %[1]s", "**%[2]s** %[1]s", "%[1]s <!-- id: %[2]s -->"}
	if f.Unnamed || id == "" {
		id, forms = "", []string{"%[1]s%[2]s"}
	}
	var written string
	for _, s := range []string{escapeLine(description), escapeAll(description)} {
		if f.Skipped {
			s = "~~" + s + "~~"
		}
		for _, form := range forms {
			written = fmt.Sprintf(form, s, escape(id, "<>"))
			t := readTitle(written, 0)
			if t.text == description && t.id == id && t.reason == "" && (t.tildes != nil) == f.Skipped && t.dependsOn == nil && t.priority == "" {
				return written
			}
		}
	}
	return written
}

func blockNote(reason string) string { return " - BLOCKED: " + escapeLine(reason) }

// Text that would read as structure is written with character references,
// which Markdown shows as the characters.
var (
	reference  = lazy.Regexp(`&#\d{1,7};`)
	htmlMarkup = lazy.Regexp(`<(?:!|/?[A-Za-z][\w-]*[ />])|-->`)
)

func escape(s, special string) string {
	var b strings.Builder
	for i, c := range s {
		if strings.ContainsRune(special, c) || strings.HasPrefix(s[i:], "&#") {
			fmt.Fprintf(&b, "&#%d;", c)
		} else {
			b.WriteRune(c)
		}
	}
	return b.String()
}

func escapeLine(s string) string {
	if s = oneLine(s); htmlMarkup.MatchString(s) {
		return escape(s, "<>")
	}
	return escape(s, "")
}

// escapeAll leaves nothing that the reader gives a meaning.
func escapeAll(s string) string {
	return escape(s, "<>~*`([:,;."+string([]rune(s + " ")[0]))
}

func unescape(s string) string {
	if !strings.Contains(s, "&#") {
		return s
	}
	return reference.ReplaceAllStringFunc(s, html.UnescapeString)
}

func plainText(s string) string { return oneLine(unescape(oneLine(text.Mend(s)))) }
