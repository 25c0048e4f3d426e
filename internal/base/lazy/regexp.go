// Package lazy provides regular expressions that are compiled when they are first used. A program with hundreds of them
// then starts quickly, and pays only for those that it needs.
package lazy

import (
	"regexp"
	"sync"
	"testing"
)

// A Pattern returns its compiled expression. It has the most used methods of regexp.Regexp; call it to reach the
// others.
type Pattern func() *regexp.Regexp

// Regexp is a lazy regexp.MustCompile. In a test binary it compiles at once, so that any test finds a bad expression.
func Regexp(source string) Pattern {
	p := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
	if testing.Testing() {
		p()
	}
	return p
}

func (p Pattern) String() string                         { return p().String() }
func (p Pattern) Match(b []byte) bool                    { return p().Match(b) }
func (p Pattern) MatchString(s string) bool              { return p().MatchString(s) }
func (p Pattern) FindString(s string) string             { return p().FindString(s) }
func (p Pattern) FindStringIndex(s string) []int         { return p().FindStringIndex(s) }
func (p Pattern) FindStringSubmatch(s string) []string   { return p().FindStringSubmatch(s) }
func (p Pattern) FindStringSubmatchIndex(s string) []int { return p().FindStringSubmatchIndex(s) }
func (p Pattern) FindAllString(s string, n int) []string { return p().FindAllString(s, n) }
func (p Pattern) ReplaceAllString(s, with string) string { return p().ReplaceAllString(s, with) }

func (p Pattern) FindAllStringSubmatch(s string, n int) [][]string {
	return p().FindAllStringSubmatch(s, n)
}

func (p Pattern) ReplaceAllStringFunc(s string, with func(string) string) string {
	return p().ReplaceAllStringFunc(s, with)
}
