package config

import (
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/model"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestPrices(t *testing.T) {
	c, err := sources{
		user:    "prices:\n  openai/Mine-1.5: {input: $2, output: 8.5, cache_read: 0}\n  both: {input: 9, output: 9}",
		project: "prices: {both: {Input: 0, output: 1, cache_write: 0.25}}",
	}.load(t)
	Must(t, err)
	mine, _ := c.Prices.Of("mine-1.5")
	Equal(t, "the user's", mine, model.Price{Input: 2, Output: 8.5, CacheWrite: 2})
	Equal(t, "the project's", c.Prices["both"], model.Price{Output: 1, CacheWrite: 0.25})
	Equal(t, "what needs trust", strings.Join(c.Requests, "; "),
		"prices.both: input 0, output 1, cache_read 0, cache_write 0.25")
}

func TestMistakenPrices(t *testing.T) {
	for project, want := range map[string]string{
		"prices: 3":                                `lines of "name: value"`,
		"prices: {m: 3}":                           "prices.m is not valid | it must be a model with its prices",
		"prices:\n  m:":                            "line 2: prices.m is not valid",
		"prices: {m: {input: 3}}":                  `given an "input" and an "output"`,
		"prices: {m: {input: 3, outputs: 1}}":      `did you mean "prices.m.output"?`,
		"prices: {m: {input: -1, output: 1}}":      "prices.m.input is not valid | it must be US dollars",
		"prices: {m: {input: NaN, output: 1}}":     "prices.m.input is not valid",
		"prices: {m: {input: 1, output: [1]}}":     "prices.m.output is not valid",
		"prices: {a b: {input: 1, output: 1}}":     "without spaces",
		`prices: {"": {input: 1, output: 1}}`:      "a model's name",
		"prices: {m: {input: 1, output: 1}, M: 1}": "twice",
	} {
		_, err := sources{project: project}.load(t)
		if err == nil {
			t.Errorf("%q was accepted", project)
			continue
		}
		Contains(t, err.Error()+" | "+problem.From(err).Fix, want)
	}
}
