// Package account reads an agent's closing words as its account of a feature: what it did, and what it left open.
// The words are not trusted. What comes out is bounded, and has no secret, control character or tag of ralph-box's.
package account

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

const (
	maxAttempts = 5    // how many attempts' words are kept
	maxWords    = 3000 // bytes, shared by the attempts
	maxPoints   = 10   // how many points can be left open
	maxPoint    = 500  // bytes
)

var (
	// tag matches the tags with which an agent speaks to the loop. What <needs> holds says nothing to a reader.
	tag = lazy.Regexp(`(?i)<needs>.*?</needs>|</?(?:needs|fatal|handoff|no-change|question|untestable)>`)
	// leftOpen matches the mark that the rules ask for, also as an item, a heading or in bold.
	leftOpen = lazy.Regexp(`(?i)^[-*#_ ]*left open[*_]*(?::[*_]*|$)`)
	listMark = lazy.Regexp(`^(?:[-*•]|\d+[.)]) +`)
	// asksUser matches a request that counts as left open although it lacks the mark.
	asksUser    = lazy.Regexp(`(?i)\bplease (?:decide|choose|confirm|clarify|advise)\b`)
	saysNothing = lazy.Regexp(`(?i)^[\pP ]*(?:nothing|none|n/a)?[\pP ]*$`)
	blankLines  = lazy.Regexp(`\n{3,}`)
)

// Read makes one account of the last messages of a feature's attempts, the first attempt first. mask hides secrets.
func Read(messages []string, mask func(string) string) event.Account {
	if len(messages) > maxAttempts { // the first has built the feature, and the last has finished it
		messages = slices.Concat(messages[:1], messages[len(messages)-maxAttempts+1:])
	}
	var account event.Account
	var paragraphs []string
	for _, message := range messages {
		// Cleaning can join the parts of a secret, and cutting can leave a part of one, so masking comes between.
		words, points := split(mask(clean(message)))
		words = text.Head(words, maxWords/len(messages))
		if words != "" && !slices.Contains(paragraphs, words) {
			paragraphs = append(paragraphs, words)
		}
		for _, point := range points {
			point = text.Line(point, maxPoint)
			if !saysNothing.MatchString(point) && !slices.Contains(account.LeftOpen, point) {
				account.LeftOpen = append(account.LeftOpen, point)
			}
		}
	}
	if surplus := len(account.LeftOpen) - maxPoints; surplus > 0 {
		account.LeftOpen = append(account.LeftOpen[:maxPoints], fmt.Sprintf("and %d more", surplus))
	}
	account.ClosingWords = strings.Join(paragraphs, "\n\nIn a later attempt: ")
	return account
}

// clean removes tags, and the characters that do not show or that break or reorder a line.
func clean(message string) string {
	message = strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp) {
			return -1
		}
		return r
	}, text.Clean(message))
	return tag.ReplaceAllString(message, " ") // the space keeps the text around a tag from forming another
}

// split takes the points that are left open out of a message. A marked point goes on to the end of its paragraph, in
// which each item of a list is a point of its own.
func split(message string) (words string, points []string) {
	var rest []string
	inPoint := false
	for line := range strings.Lines(message) {
		trimmed := strings.TrimSpace(line)
		switch {
		case leftOpen.MatchString(trimmed):
			points = append(points, leftOpen.ReplaceAllString(trimmed, ""))
			inPoint = true
		case inPoint && trimmed == "":
			inPoint = points[len(points)-1] == "" // a heading's list may follow a blank line
			rest = append(rest, "")
		case inPoint && listMark.MatchString(trimmed):
			points = append(points, listMark.ReplaceAllString(trimmed, ""))
		case inPoint:
			points[len(points)-1] += " " + trimmed
		case asksUser.MatchString(trimmed):
			points = append(points, listMark.ReplaceAllString(trimmed, ""))
		default:
			rest = append(rest, strings.TrimRightFunc(line, unicode.IsSpace))
		}
	}
	return strings.TrimSpace(blankLines.ReplaceAllString(strings.Join(rest, "\n"), "\n\n")), points
}
