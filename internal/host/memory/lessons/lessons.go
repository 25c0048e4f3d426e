// Package lessons keeps the "Project-Learned Patterns" section of a project's
// instructions for agents. An agent proposes the lessons; only those that
// recur in real commits are kept, and no byte outside the section changes.
package lessons

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Every agent reads the section in every session, so it stays small.
const (
	minCommits = 2 // the fewest commits that a lesson must cite
	maxCommits = 5 // the most commits that are named beside one lesson
	maxLessons = 20
	maxLength  = 300 // the most characters in a lesson
	minID      = 7   // the fewest digits by which a commit can be cited
)

// A Lesson is one line of the section.
type Lesson struct {
	Text    string   `json:"text"`
	Commits []string `json:"commits"`
}

// citedLine matches a lesson that ends with the ids of its commits in parentheses.
var citedLine = lazy.Regexp(`^(.*) \(([0-9a-f]{7,64}(?:, [0-9a-f]{7,64})*)\)$`)

// String returns the lesson as a list item.
func (l Lesson) String() string {
	if len(l.Commits) == 0 { // A person wrote it.
		return "- " + l.Text
	}
	return fmt.Sprintf("- %s (%s)", l.Text, strings.Join(l.Commits, ", "))
}

func parseLine(line string) Lesson {
	if match := citedLine.FindStringSubmatch(line); match != nil {
		return Lesson{Text: match[1], Commits: strings.Split(match[2], ", ")}
	}
	return Lesson{Text: line, Commits: []string{}}
}

// Dropped is a lesson that the commits do not bear out.
type Dropped struct {
	Text string `json:"text"`
	Why  string `json:"why"`
}

// A Verdict says which lessons of an agent's draft are kept, and which are dropped.
type Verdict struct {
	Lessons []Lesson  `json:"lessons"`
	Dropped []Dropped `json:"dropped"`
}

// CheckDraft checks an agent's draft against the ids that it was given and the lessons that exist. It
// returns an error for a draft that the agent should mend. A lesson that lacks evidence is dropped
// instead, since sending it back would invite padding.
func CheckDraft(draft []byte, given []string, existing []Lesson) (Verdict, error) {
	v := Verdict{Lessons: []Lesson{}, Dropped: []Dropped{}}
	var file struct{ Lessons []Lesson }
	switch err := json.Unmarshal(draft, &file); {
	case err != nil:
		return v, fmt.Errorf("the JSON is not in the shape given: %w", err)
	case file.Lessons == nil:
		return v, errors.New(`there is no list named "lessons"`)
	case len(file.Lessons) > maxLessons:
		return v, fmt.Errorf("there are %d lessons; keep the best %d", len(file.Lessons), maxLessons)
	}
	for _, l := range existing {
		given = slices.Concat(given, l.Commits)
	}
	for n, proposed := range file.Lessons {
		// Any ids in the text are cut off, since only checked ones are written.
		words := parseLine(strings.TrimSpace(proposed.Text)).Text
		l := Lesson{Text: stripMarkup(words), Commits: []string{}}
		known := slices.IndexFunc(existing, func(e Lesson) bool { return e.Text == words || e.Text == l.Text })
		if known >= 0 {
			l = existing[known]
		}
		isRepeat := slices.ContainsFunc(v.Lessons, func(kept Lesson) bool { return kept.Text == l.Text })
		if isRepeat {
			continue
		}
		unknown := l.cite(proposed.Commits, given)
		switch {
		case known >= 0:
			v.Lessons = append(v.Lessons, l)
		case l.Text == "" || utf8.RuneCountInString(words) > maxLength:
			return v, fmt.Errorf(`the "text" of lesson %d must have 1 to %d characters`, n+1, maxLength)
		case unknown != nil:
			why := "not among the commits given: " + text.Line(text.List(unknown), 200)
			v.Dropped = append(v.Dropped, Dropped{Text: l.Text, Why: why})
		case len(l.Commits) < minCommits:
			why := "it cites " + text.Count(len(l.Commits), "commit") + ", and so does not recur"
			v.Dropped = append(v.Dropped, Dropped{Text: l.Text, Why: why})
		default:
			v.Lessons = append(v.Lessons, l)
		}
	}
	return v, nil
}

// cite adds to the lesson those of the ids that are among the given ones, and returns the others.
func (l *Lesson) cite(ids, given []string) (unknown []string) {
	for _, id := range ids {
		same := func(other string) bool {
			n := min(len(id), len(other))
			return n >= minID && strings.EqualFold(id[:n], other[:n])
		}
		if i := slices.IndexFunc(given, same); i < 0 {
			unknown = append(unknown, id)
		} else if len(l.Commits) < maxCommits && !slices.ContainsFunc(l.Commits, same) {
			l.Commits = append(slices.Clip(l.Commits), given[i])
		}
	}
	return unknown
}
