// Package lazy has regular expressions that are compiled when first used. The program
// has hundreds, and a hook that needs three should not wait for them all.
package lazy

import (
	"regexp"
	"sync"
	"testing"
)

// A Pattern has the most used of its methods. Call it for the others.
type Pattern func() *regexp.Regexp

// Regexp is regexp.MustCompile, which a test binary calls at once to find any mistake.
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
