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
	minCommits = 2
	maxCommits = 5 // that are named beside one lesson
	maxLessons = 20
	maxLength  = 300
	minID      = 7
)

// A Lesson is one line of the section.
type Lesson struct {
	Text    string   `json:"text"`
	Commits []string `json:"commits"`
}

var cited = lazy.Regexp(`^(.*) \(([0-9a-f]{7,64}(?:, [0-9a-f]{7,64})*)\)$`)

func (l Lesson) String() string {
	if len(l.Commits) == 0 { // a person wrote it
		return "- " + l.Text
	}
	return fmt.Sprintf("- %s (%s)", l.Text, strings.Join(l.Commits, ", "))
}

func parseLine(line string) Lesson {
	if match := cited.FindStringSubmatch(line); match != nil {
		return Lesson{match[1], strings.Split(match[2], ", ")}
	}
	return Lesson{line, []string{}}
}

// Dropped is a lesson that the commits do not bear out.
type Dropped struct {
	Text string `json:"text"`
	Why  string `json:"why"`
}

// A Verdict is what is left of an agent's draft.
type Verdict struct {
	Lessons []Lesson  `json:"lessons"`
	Dropped []Dropped `json:"dropped"`
}

// Judge returns an error for a draft that the agent should mend. A lesson that
// lacks evidence is dropped instead, since sending it back would invite padding.
func Judge(draft []byte, given []string, standing []Lesson) (Verdict, error) {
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
	for _, l := range standing {
		given = slices.Concat(given, l.Commits)
	}
	for n, proposed := range file.Lessons {
		words := parseLine(strings.TrimSpace(proposed.Text)).Text // the ids are ours to write
		l := Lesson{plain(words), []string{}}
		stands := slices.IndexFunc(standing, func(s Lesson) bool { return s.Text == words || s.Text == l.Text })
		if stands >= 0 {
			l = standing[stands]
		}
		unknown := l.cite(proposed.Commits, given)
		switch {
		case slices.ContainsFunc(v.Lessons, func(kept Lesson) bool { return kept.Text == l.Text }):
		case stands >= 0:
			v.Lessons = append(v.Lessons, l)
		case l.Text == "" || utf8.RuneCountInString(words) > maxLength:
			return v, fmt.Errorf(`the "text" of lesson %d must have 1 to %d characters`, n+1, maxLength)
		case unknown != nil:
			v.Dropped = append(v.Dropped, Dropped{l.Text, "not among the commits given: " + text.Line(text.List(unknown), 200)})
		case len(l.Commits) < minCommits:
			v.Dropped = append(v.Dropped, Dropped{l.Text, "it cites " + text.Count(len(l.Commits), "commit") + ", and so does not recur"})
		default:
			v.Lessons = append(v.Lessons, l)
		}
	}
	return v, nil
}

// cite adds the ids that are among those given, and returns the others.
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
