package config

import (
	"fmt"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestWhoReviews(t *testing.T) {
	for name, c := range map[string]struct {
		builder, fallback string
		review            Review
		want              string
	}{
		"the builder":            {"claude", "", Review{}, "[claude big]"},
		"or its fallback":        {"claude", "codex", Review{}, "[claude big codex]"},
		"but no custom one":      {"claude", "custom", Review{}, "[claude big]"},
		"nobody for custom":      {"custom", "", Review{}, "[]"},
		"nobody for manual":      {"manual", "", Review{}, "[]"},
		"unless it is on":        {"custom", "", Review{Switch: ReviewOn}, "[custom big]"},
		"or a reviewer is named": {"manual", "", Review{Agent: "codex"}, "[codex]"},
		"a named one alone":      {"claude", "codex", Review{Agent: "gemini", Model: "pro"}, "[gemini pro]"},
		"the builder by name":    {"claude", "codex", Review{Agent: "claude"}, "[claude big]"},
		"another model":          {"claude", "codex", Review{Model: "small"}, "[claude small codex]"},
		"off outranks a name":    {"claude", "", Review{Switch: ReviewOff, Agent: "codex"}, "[]"},
	} {
		config := Config{Agent: c.builder, Model: "big", FallbackAgent: c.fallback, Review: c.review, RunGates: true}
		Equal(t, name, fmt.Sprint(config.Reviewers()), c.want)
		config.RunGates = false
		Equal(t, name+", without gates", config.Reviewer(), "")
	}
}
