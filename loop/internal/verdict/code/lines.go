package code

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// File is a changed source file. Before or After is empty for a side on which it does not exist.
type File struct{ Name, Before, After string }

// Line is one line of a file, counted from 1 and without its line ending.
type Line struct {
	File   string
	Number int
	Text   string
}

// Added returns the lines of After that are new code. Blank lines, comments, docstrings and inline tests are not, and
// neither is a line that only lost members of a list or had its spacing changed.
func Added(files []File) []Line {
	var lines []Line
	for _, file := range files {
		lines = append(lines, quote(file.Name, file.After, compare(file).added)...)
	}
	return lines
}

// Removed returns the lines of Before that were code, and are gone or changed.
func Removed(files []File) []Line {
	var lines []Line
	for _, file := range files {
		lines = append(lines, quote(file.Name, file.Before, compare(file).removed)...)
	}
	return lines
}

func quote(name, content string, rows []row) []Line {
	texts := strings.Split(content, "\n")
	var lines []Line
	for _, r := range rows {
		lines = append(lines, Line{name, r.number, strings.TrimSuffix(texts[r.number-1], "\r")})
	}
	return lines
}

// A row is a line that holds code.
type row struct {
	number int
	span            // the tokens that touch the line
	pieces []string // their text on this line, after the indentation where that has a meaning
}

func (r row) key() string { return strings.Join(r.pieces, " ") }

func (s *source) rows() []row {
	var rows []row
	for i, t := range s.tokens {
		if s.lang == langGo && t.text == "import" && !s.is(i+1, "(") {
			continue // An import is the same inside a group and outside.
		}
		for offset, piece := range strings.Split(t.text, "\n") {
			piece = strings.TrimSuffix(piece, "\r")
			if strings.TrimSpace(piece) == "" {
				continue
			}
			if len(rows) == 0 || rows[len(rows)-1].number != t.line+offset {
				fresh := row{number: t.line + offset, span: span{i, i}}
				if s.lang == langPython && t.parent < 0 && offset == 0 && !closers[piece] {
					fresh.pieces = []string{strings.Repeat(" ", s.indent(i))}
				}
				rows = append(rows, fresh)
			}
			last := &rows[len(rows)-1]
			last.last = i
			last.pieces = append(last.pieces, piece)
		}
	}
	return rows
}

// A change is the difference between the code of a file's two sides.
type change struct {
	before, after  *source
	added, removed []row
	replaced       map[int][]row // by an added line's number, the lines that were in its place
}

func compare(file File) change {
	c := change{
		before:   readCode(file.Name, file.Before),
		after:    readCode(file.Name, file.After),
		replaced: map[int][]row{},
	}
	for _, h := range hunks(c.before.rows(), c.after.rows()) {
		gone, came := h.gone, h.came
		c.removed = append(c.removed, gone...)
		if onlyLostMembers(pieces(gone), pieces(came)) {
			continue
		}
		for _, r := range came {
			if !slices.ContainsFunc(gone, func(was row) bool { return onlyLostMembers(was.pieces, r.pieces) }) {
				c.added = append(c.added, r)
				c.replaced[r.number] = gone
			}
		}
	}
	return c
}

// A hunk is a run of lines that went, and of those that came in their place.
type hunk struct{ gone, came []row }

func hunks(old, fresh []row) []hunk {
	// The library compares runes, so each distinct line gets one, above those that UTF-8 cannot hold.
	runes := map[string]rune{}
	encode := func(rows []row) []rune {
		encoded := make([]rune, len(rows))
		for n, r := range rows {
			key := r.key()
			if runes[key] == 0 {
				runes[key] = rune(0x10000 + len(runes))
			}
			encoded[n] = runes[key]
		}
		return encoded
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // With no limit the difference is the smallest, so a pure deletion adds nothing.
	found := []hunk{{}}
	for _, d := range differ.DiffMainRunes(encode(old), encode(fresh), false) {
		count, last := utf8.RuneCountInString(d.Text), &found[len(found)-1]
		switch d.Type {
		case diffmatchpatch.DiffDelete:
			last.gone, old = append(last.gone, old[:count]...), old[count:]
		case diffmatchpatch.DiffInsert:
			last.came, fresh = append(last.came, fresh[:count]...), fresh[count:]
		case diffmatchpatch.DiffEqual:
			old, fresh = old[count:], fresh[count:]
			found = append(found, hunk{})
		}
	}
	return found
}

func pieces(rows []row) []string {
	var pieces []string
	for _, r := range rows {
		pieces = append(pieces, r.pieces...)
	}
	return pieces
}

var (
	beforeMember = setOf("( [ { , import")
	afterMember  = setOf(") ] } , ; from")
)

// onlyLostMembers reports whether taking members out of the lists in old, and nothing else, can make it fresh.
func onlyLostMembers(old, fresh []string) bool {
	tried := map[[2]int]bool{}
	var matches func(i, j int) bool
	matches = func(i, j int) bool {
		if i == len(old) {
			return j == len(fresh)
		}
		if len(old)-i < len(fresh)-j || tried[[2]int{i, j}] {
			return false
		}
		tried[[2]int{i, j}] = true
		if j < len(fresh) && old[i] == fresh[j] && matches(i+1, j+1) {
			return true
		}
		if old[i] == "," {
			return matches(memberEnd(old, i+1), j)
		}
		if i == 0 || !beforeMember[old[i-1]] {
			return false
		}
		end := memberEnd(old, i)
		if end < len(old) && old[end] == "," {
			return matches(end+1, j)
		}
		return end < len(old) && (old[i-1] == "{" || old[i-1] == "[") && matches(end, j)
	}
	return matches(0, 0)
}

// memberEnd returns the index just after the member of a list that starts at i.
func memberEnd(pieces []string, i int) int {
	for depth := 0; i < len(pieces) && (depth > 0 || !afterMember[pieces[i]]); i++ {
		if closerOf[pieces[i]] != "" {
			depth++
		} else if closers[pieces[i]] {
			depth--
		}
	}
	return i
}
