package config

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// schemaKey is for editors.
const schemaKey = "$schema"

var separators = strings.NewReplacer("_", "", "-", "", ".", "", " ", "")

// squash makes max_iterations, maxIterations and MAX-ITERATIONS the same.
func squash(key string) string { return separators.Replace(strings.ToLower(key)) }

// spelled returns the known name that a key is a spelling of, or nothing.
func spelled(key string, known []string) string {
	key = squash(key)
	if i := slices.IndexFunc(known, func(name string) bool { return squash(name) == key }); i >= 0 {
		return known[i]
	}
	return ""
}

// nearest returns the known name that a key may be a slip for.
func nearest(key string, known []string) (name string, isNear bool) {
	key = squash(text.Head(key, 200))
	distance := func(name string) int { return levenshtein.ComputeDistance(key, squash(name)) }
	name = slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	return name, distance(name) <= max(2, len(key)/3)
}

// fileKeys returns those that the top of a file may have.
func fileKeys() []string {
	keys := []string{"image", "verify"}
	for _, s := range sections {
		keys = append(keys, s.key)
	}
	for _, s := range settings {
		if s.key != "" {
			keys = append(keys, s.key)
		}
	}
	return keys
}

// realKey returns the key that an entry means. A variable's name stands for its key.
func (e entry) realKey() (string, error) {
	known := fileKeys()
	if key := spelled(e.key, known); key != "" {
		return key, nil
	}
	for _, s := range settings {
		switch variable := spelled(e.key, s.env); {
		case variable != "" && s.key != "":
			return s.key, nil
		case variable != "":
			return "", problem.Usage("line %d: %s cannot be set in a file", e.line, e.key).WithFix("set %s in the environment", variable)
		case s.key == "" && s.flag != "" && squash(s.flag) == squash(e.key):
			return "", problem.Usage("line %d: %s cannot be set in a file", e.line, e.key).WithFix("pass --%s", s.flag)
		}
	}
	return "", e.unknown(known)
}

func (e entry) unknown(known []string) error {
	unknown := problem.Usage("line %d: unknown key %q", e.line, text.Line(e.key, 80))
	// Only the last part is compared, or a long parent would make any key seem near.
	parent := e.key[:strings.LastIndex(e.key, ".")+1]
	var siblings []string
	for _, key := range known {
		if rest, ok := strings.CutPrefix(key, parent); ok {
			siblings = append(siblings, rest)
		}
	}
	if siblings == nil {
		parent, siblings = "", known
	}
	if name, ok := nearest(e.key[len(parent):], siblings); ok {
		return unknown.WithFix("did you mean %q?", parent+name)
	}
	return unknown.WithFix("remove it; the keys are %s", strings.Join(slices.Sorted(slices.Values(siblings)), ", "))
}
