package doctor

import (
	"errors"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestCheckIsSkippedForTheFailuresBehindIt(t *testing.T) {
	fails := func(why string) func() (string, error) {
		return func() (string, error) { return "", errors.New(why) }
	}
	passes := func() (string, error) { return "fine", nil }
	warns := func() (string, error) { return "", warning("odd", "look") }

	r := results{causes: map[string][]string{}}
	var lines []string
	for _, c := range []check{
		{"git", nil, fails("no git")},
		{"repository", []string{"git"}, passes},
		{"engine", nil, fails("no engine")},
		{"config", nil, warns},
		{"trust", []string{"config"}, passes},
		{"image", []string{"repository", "git", "trust", "engine"}, passes},
	} {
		lines = append(lines, r.try(c).Detail)
	}
	want := "no git; git failed; no engine; odd; fine; engine and git failed"
	Equal(t, "details", strings.Join(lines, "; "), want)
	Equal(t, "the first failure", r.firstFailure.Message, "no git")
}
