package config

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/agents"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// TestReferenceOfAgents checks the schema's lists of agents, and writes them under scripts/docs. This file's name
// sorts first because the manual's table of settings is then written from the schema.
func TestReferenceOfAgents(t *testing.T) {
	got, err := os.ReadFile(schemaFile)
	Must(t, err)
	want := got
	for key, names := range map[string][]string{
		"agent":          agents.Names(),
		"fallback_agent": agents.Names(),
		"observer":       agents.VerifierNames(),
		"judge":          agents.VerifierNames(),
	} {
		enum := regexp.MustCompile(`("` + key + `": \{[^}]*"enum": \[)[^]]*`)
		Equal(t, key+" has a list of values", enum.Match(want), true)
		want = enum.ReplaceAll(want, []byte(`${1}"`+strings.Join(names, `", "`)+`"`))
	}
	switch {
	case string(got) == string(want):
	case os.Getenv("RALPH_WRITE_DOCS") == "":
		t.Errorf("the agents in %s are stale; run scripts/docs", schemaFile)
	default:
		Must(t, os.WriteFile(schemaFile, want, 0o644))
	}
}
