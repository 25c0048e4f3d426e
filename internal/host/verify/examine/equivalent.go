package examine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// freeText matches the label of an input that takes any text. A word is swapped only if it has such a
// label, or is a name given to a command. Elsewhere it may be a subcommand, or a choice that has a
// default.
const freeText = `(?i:\b(?:(?:first|last|full)[_ ]?)?` +
	`(?:name|who|title|text|message|msg|note|comment|word|greet|hello|echo|say))`

var (
	labelled  = lazy.Regexp(freeText + `(?:=|": ?"| ['"]?|/)([A-Za-z]{3,})(?:$|[\s&"'])`)
	givenName = lazy.Regexp(`(?:^|\s)[^-\s]\S* ['"]?([A-Z][a-z]{2,})['"]?$`)
	lineName  = lazy.Regexp(`^([A-Z][a-z]{2,})\n?$`)
	freeLabel = lazy.Regexp(freeText + `\W*$`)
	firstWord = lazy.Regexp(`^([A-Za-z]{3,})(?:$| )`)
)

// unknownWordFor returns a word that no product knows, capitalised like the one that it replaces.
func unknownWordFor(word string) string {
	if word == strings.ToLower(word) {
		return "quillon"
	}
	return "Quillon"
}

// swapEcho replaces a word of the input that the expectation repeats, and returns
// that word. The expectation stays: the case passes if the old answer still comes.
func swapEcho(c criterion.Case) (swapped criterion.Case, word string) {
	swap := func(input *string, expected []string, patterns ...lazy.Pattern) {
		for _, pattern := range patterns {
			for _, at := range pattern().FindAllStringSubmatchIndex(*input, -1) {
				candidate := (*input)[at[2]:at[3]]
				whole := regexp.MustCompile(`\b` + candidate + `\b`)
				// A word that the input has twice would rightly still be echoed.
				if word == "" && slices.ContainsFunc(expected, whole.MatchString) && countInInput(c, whole) == 1 {
					word = candidate
					*input = (*input)[:at[2]] + unknownWordFor(candidate) + (*input)[at[3]:]
				}
			}
		}
	}
	switch {
	case c.Command != nil && c.Command.ExitCode == 0:
		command := *c.Command
		swap(&command.Run, command.Expect, labelled, givenName)
		swap(&command.Stdin, command.Expect, lineName)
		swapped.Command = &command
	case c.Call != nil && c.Call.Status[0] == '2':
		call := *c.Call
		expected := expectedOf(call)
		swap(&call.Request.Path, expected, labelled)
		swap(&call.Request.Body, expected, labelled)
		swapped.Call = &call
	case c.Visit != nil:
		steps := slices.Clone(c.Visit.Steps)
		for i := range steps {
			swap(&steps[i].Open, steps[len(steps)-1].Expect, labelled)
			if freeLabel.MatchString(steps[i].Fill) {
				swap(&steps[i].Value, steps[len(steps)-1].Expect, firstWord)
			}
		}
		swapped.Visit = &criterion.Visit{Steps: steps}
	}
	return swapped, word
}

func expectedOf(call criterion.Call) []string {
	expected := slices.Clone(call.Expect)
	for _, value := range call.JSON {
		expected = append(expected, string(value))
	}
	return expected
}

func countInInput(c criterion.Case, word *regexp.Regexp) int {
	var inputs []string
	switch {
	case c.Command != nil:
		inputs = []string{c.Command.Run, c.Command.Stdin}
	case c.Call != nil:
		inputs = []string{c.Call.Request.Path, c.Call.Request.Body}
	default:
		for _, step := range c.Visit.Steps {
			inputs = append(inputs, criterion.Action(step.Step))
		}
	}
	return len(word.FindAllString(strings.Join(inputs, "\n"), -1))
}

// echoes reports whether the product's answers contain a word, in upper or lower case.
func echoes(items []evidence.Item, word string) bool {
	return slices.ContainsFunc(items, func(item evidence.Item) bool {
		var answer string
		switch {
		case item.Page != nil:
			answer = item.Page.Text
		case item.Exchange != nil:
			answer = item.Exchange.Body
		default:
			answer = item.Run.Stdout + item.Run.Stderr
		}
		return strings.Contains(strings.ToLower(answer), strings.ToLower(word))
	})
}

// isOrdered matches the requests in which the order of parameters may matter.
var isOrdered = lazy.Regexp(`(?i)\bsig|signature|hmac|digest|hash|checksum|sort|order`)

// reorder reverses a request's query parameters, or its JSON keys. It reports false if the result might
// not be an equivalent request.
func reorder(c criterion.Case) (criterion.Case, bool) {
	if c.Call == nil || c.Call.Status == "201" || isOrdered.MatchString(fmt.Sprint(c.Call.Request)) {
		return c, false
	}
	call := *c.Call
	var names, parts []string
	path, query, _ := strings.Cut(call.Request.Path, "?")
	if body := gjson.Parse(call.Request.Body); body.IsObject() && gjson.Valid(call.Request.Body) {
		for key, value := range body.ForEach {
			names = append(names, key.Str)
			parts = slices.Insert(parts, 0, key.Raw+":"+value.Raw)
		}
		call.Request.Body = "{" + strings.Join(parts, ",") + "}"
	} else {
		for part := range strings.SplitSeq(query, "&") {
			name, _, _ := strings.Cut(part, "=")
			names = append(names, name)
			parts = slices.Insert(parts, 0, part)
		}
		call.Request.Path = path + "?" + strings.Join(parts, "&")
	}
	// An answer may repeat the request in the order in which it came.
	repeatsRequest := slices.ContainsFunc(expectedOf(call), func(want string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			return strings.Contains(want, name+"=") ||
				strings.Contains(want, `"`+name+`"`) ||
				strings.Contains(want, `\"`+name+`\"`)
		})
	})
	slices.Sort(names)
	areDistinct := len(slices.Compact(names)) == len(parts)
	return criterion.Case{Call: &call}, len(parts) > 1 && areDistinct && !repeatsRequest
}
