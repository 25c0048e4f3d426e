package config

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// schemaKey tells editors where the schema is, and is no setting.
const schemaKey = "$schema"

// groupKeys have settings below them, as image has image.base.
var groupKeys = []string{"image", "verify"}

var separators = strings.NewReplacer("_", "", "-", "", ".", "", " ", "")

// normalize makes max_iterations, maxIterations and MAX-ITERATIONS the same.
func normalize(key string) string { return separators.Replace(strings.ToLower(key)) }

// spellingOf returns the known name that a key is a spelling of, or "".
func spellingOf(key string, known []string) string {
	key = normalize(key)
	if i := slices.IndexFunc(known, func(name string) bool { return normalize(name) == key }); i >= 0 {
		return known[i]
	}
	return ""
}

// nearest returns the known name that a key may be a typo for.
func nearest(key string, known []string) (name string, isNear bool) {
	key = normalize(text.Head(key, 200))
	distance := func(name string) int { return levenshtein.ComputeDistance(key, normalize(name)) }
	name = slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	return name, distance(name) <= max(2, len(key)/3)
}

// fileKeys returns the keys that a file may have, those below a group with a dot.
func fileKeys() []string {
	keys := slices.Clone(groupKeys)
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

// canonicalKey returns the key that an entry means. A variable's name stands for its key.
func (e entry) canonicalKey() (string, error) {
	known := fileKeys()
	if key := spellingOf(e.key, known); key != "" {
		return key, nil
	}
	notInFile := problem.Usage("line %d: %s cannot be set in a file", e.line, e.key)
	for _, s := range settings {
		switch variable := spellingOf(e.key, s.env); {
		case variable != "" && s.key != "":
			return s.key, nil
		case variable != "":
			return "", notInFile.WithFix("set %s in the environment", variable)
		case s.key == "" && s.flag != "" && normalize(s.flag) == normalize(e.key):
			return "", notInFile.WithFix("pass --%s", s.flag)
		}
	}
	return "", e.unknown(known)
}

// unknown returns the error for a key that is none of the known ones, with the nearest as its fix.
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
		parent = ""
		siblings = known
	}
	if name, ok := nearest(e.key[len(parent):], siblings); ok {
		return unknown.WithFix("did you mean %q?", parent+name)
	}
	return unknown.WithFix("remove it; the keys are %s", strings.Join(slices.Sorted(slices.Values(siblings)), ", "))
}

// keysBelow returns the dotted keys of a parent's fields.
func keysBelow(parent string, fields ...string) []string {
	keys := make([]string, len(fields))
	for i, field := range fields {
		keys[i] = parent + "." + field
	}
	return keys
}
