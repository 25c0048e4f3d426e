package lessons

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Title is the heading of the section.
const Title = "Project-Learned Patterns"

// A Document is a file of instructions, split around the section's content.
type Document struct {
	File     folder.File
	Standing []Lesson

	before, section, after string
	found                  bool
	encoding               text.Encoding
}

// Parse refuses a file in which the section could not be told from the rest.
func Parse(file folder.File) (*Document, error) {
	source, encoding := text.Decode(file.Data)
	if strings.Contains(source, "\x00") || !bytes.Equal(encoding.Encode(source), file.Data) {
		return nil, problem.Usage("%s is not text", file.Name).WithFix("save it as UTF-8, or name another with --file")
	}
	d := &Document{File: file, before: source, encoding: encoding}
	blocks, unclosed := outline(source)
	if i := slices.IndexFunc(blocks, func(b block) bool { return b.level > 0 && strings.EqualFold(b.text, Title) }); i >= 0 {
		// Below a heading of the first level, those of the second are seldom meant as its parts.
		heading, blocks, end := blocks[i], blocks[i+1:], len(source)
		if next := slices.IndexFunc(blocks, func(b block) bool { return b.level > 0 && b.level <= max(heading.level, 2) }); next >= 0 {
			blocks, end = blocks[:next], blocks[next].start
		}
		d.before, d.section, d.after = source[:heading.end], source[heading.end:end], source[end:]
		d.found, d.Standing = true, listed(blocks)
	}
	if unclosed && d.after == "" {
		return nil, problem.Usage("%s ends inside a code fence or a comment", file.Name).WithFix("close it, and commit that")
	}
	return d, nil
}

func listed(blocks []block) (all []Lesson) {
	item := ""
	for _, b := range append(slices.Clip(blocks), block{}) {
		if item != "" && strings.HasPrefix(b.text, " ") { // the item goes on
			item += " " + strings.TrimSpace(b.text)
			continue
		}
		if item != "" {
			all = append(all, parseLine(item))
		}
		if item = ""; b.level == 0 && (strings.HasPrefix(b.text, "- ") || strings.HasPrefix(b.text, "* ")) {
			item = strings.TrimSpace(b.text[2:])
		}
	}
	return all
}

// ChangedBy is false for no lessons, and for the standing ones in any order.
func (d *Document) ChangedBy(lessons []Lesson) bool {
	return len(lessons) > 0 && !slices.Equal(slices.Sorted(slices.Values(lines(lessons))), slices.Sorted(slices.Values(lines(d.Standing))))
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
	if added += "\n" + strings.Join(lines(lessons), "\n") + "\n"; d.after != "" {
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
