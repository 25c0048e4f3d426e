package lessons

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Title is the heading of the section that holds the lessons.
const Title = "Project-Learned Patterns"

// A Document is a file of instructions for agents, split around the content of the lessons' section.
type Document struct {
	File folder.File
	// Existing are the lessons that the section has now.
	Existing []Lesson

	before, section, after string
	found                  bool // The file has the section.
	encoding               text.Encoding
}

// Parse finds the lessons' section in a file. It refuses a file in which that could not be told from the rest.
func Parse(file folder.File) (*Document, error) {
	source, encoding := text.Decode(file.Data)
	if strings.Contains(source, "\x00") || !bytes.Equal(encoding.Encode(source), file.Data) {
		return nil, problem.Usage("%s is not text", file.Name).WithFix("save it as UTF-8, or name another with --file")
	}
	d := &Document{File: file, before: source, encoding: encoding}
	blocks, unclosed := outline(source)
	isTitle := func(b block) bool { return b.level > 0 && strings.EqualFold(b.text, Title) }
	if i := slices.IndexFunc(blocks, isTitle); i >= 0 {
		d.split(source, blocks[i], blocks[i+1:])
	}
	if unclosed && d.after == "" {
		return nil, problem.Usage("%s ends inside a code fence or a comment", file.Name).
			WithFix("close it, and commit that")
	}
	return d, nil
}

// split divides the source around the section that starts with heading. rest are the blocks after that heading.
func (d *Document) split(source string, heading block, rest []block) {
	// Below a heading of the first level, those of the second are seldom meant as its parts.
	endsSection := func(b block) bool { return b.level > 0 && b.level <= max(heading.level, 2) }
	end := len(source)
	if next := slices.IndexFunc(rest, endsSection); next >= 0 {
		end = rest[next].start
		rest = rest[:next]
	}
	d.before = source[:heading.end]
	d.section = source[heading.end:end]
	d.after = source[end:]
	d.found = true
	d.Existing = parseItems(rest)
}

// parseItems returns a lesson for each list item among the blocks.
func parseItems(blocks []block) (all []Lesson) {
	item := ""
	for _, b := range append(slices.Clip(blocks), block{}) { // The empty block ends the last item.
		if item != "" && strings.HasPrefix(b.text, " ") { // The item goes on.
			item += " " + strings.TrimSpace(b.text)
			continue
		}
		if item != "" {
			all = append(all, parseLine(item))
		}
		item = ""
		if b.level == 0 && (strings.HasPrefix(b.text, "- ") || strings.HasPrefix(b.text, "* ")) {
			item = strings.TrimSpace(b.text[2:])
		}
	}
	return all
}

// ChangedBy reports whether these lessons would change the section. No lessons at all do not, and neither do the
// present ones in another order.
func (d *Document) ChangedBy(lessons []Lesson) bool {
	proposed, present := lines(lessons), lines(d.Existing)
	slices.Sort(proposed)
	slices.Sort(present)
	return len(lessons) > 0 && !slices.Equal(proposed, present)
}

// With returns the file with these lessons as the section's content.
func (d *Document) With(lessons []Lesson) folder.File {
	var added string
	if d.before != "" && !strings.HasSuffix(d.before, "\n") {
		added = "\n"
	}
	if !d.found {
		if d.before != "" {
			added += "\n"
		}
		added += "## " + Title + "\n"
	}
	added += "\n" + strings.Join(lines(lessons), "\n") + "\n"
	if d.after != "" {
		added += "\n"
	}
	if first, _, _ := strings.Cut(d.before, "\n"); strings.HasSuffix(first, "\r") {
		added = strings.ReplaceAll(added, "\n", "\r\n")
	}
	file := d.File
	file.Data = d.encoding.Encode(d.before + added + d.after)
	return file
}

func lines(lessons []Lesson) (all []string) {
	for _, l := range lessons {
		all = append(all, l.String())
	}
	return all
}
