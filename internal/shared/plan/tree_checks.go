package plan

import (
	"encoding/json"
	"slices"
	"strings"
)

// structuredChecks collects the criteria of a task that the verifier can run without a model, each as JSON.
type structuredChecks []string

// extract adds the checks in a value to c, and returns the rest of the value as text.
func (c *structuredChecks) extract(n *node) (prose []string) {
	items := []*node{n}
	if n.kind == listKind {
		items = n.children
	}
	for _, item := range items {
		if item.isCheck(normalize(n.key) == "checks") {
			*c = append(*c, item.toJSON())
		} else {
			prose = append(prose, textLines(item)...)
		}
	}
	return prose
}

func (c structuredChecks) toJSON() json.RawMessage {
	if c == nil {
		return nil
	}
	return json.RawMessage("[" + strings.Join(c, ",") + "]")
}

// isCheck reports whether n is a structured check. The test is looser for what is listed under "checks", so that a
// mistake there is reported later and not taken for prose.
func (n *node) isCheck(isUnderChecks bool) bool {
	hasAction := n.hasAnyKey("run", "open", "path", "url", "steps")
	hasVariants := n.hasAnyKey("variants", "perturbed")
	if isUnderChecks {
		return n.kind == objectKind && (hasAction || hasVariants || n.hasAnyKey("type", "expect"))
	}
	hasCheckType := slices.Contains([]string{"cli", "api", "ui"}, normalize(n.textOf(typeField)))
	return hasVariants || hasCheckType && (hasAction || n.hasAnyKey("command"))
}

func (n *node) hasAnyKey(keys ...string) bool {
	return slices.ContainsFunc(n.children, func(m *node) bool { return slices.Contains(keys, normalize(m.key)) })
}

func (n *node) toJSON() string {
	var parts []string
	switch n.kind {
	case nullKind:
		return "null"
	case listKind:
		for _, item := range n.children {
			parts = append(parts, item.toJSON())
		}
		return "[" + strings.Join(parts, ",") + "]"
	case objectKind:
		seen := map[string]bool{"<<": true}
		for _, member := range slices.Backward(n.children) { // of repeated keys the last counts
			if !seen[member.key] {
				seen[member.key] = true
				parts = append(parts, jsonString(member.key)+":"+member.toJSON())
			}
		}
		slices.Reverse(parts)
		return "{" + strings.Join(parts, ",") + "}"
	case boolKind, numberKind:
		if plain := strings.ToLower(n.text); json.Valid([]byte(plain)) { // a YAML number such as 007 is not
			return plain
		}
	}
	return jsonString(n.untrimmed)
}

// jsonString quotes s without the escapes for HTML, which are hard to read.
func jsonString(s string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return strings.TrimSpace(quoted.String())
}

// ReadChecks returns the structured checks in a piece of JSON or YAML, in the form of Feature.Checks. It also returns
// the criteria in prose that are listed among them.
func ReadChecks(source string, format Format) (checks json.RawMessage, prose []string, err error) {
	root, err := parseTree(source, format)
	if err != nil {
		return nil, nil, err
	}
	var found structuredChecks
	for _, parent := range append(root.members(criteriaField), root) {
		for _, member := range parent.children {
			if normalize(member.key) == "checks" {
				prose = append(prose, found.extract(member)...)
			}
		}
	}
	if found == nil && prose == nil {
		found.extract(root)
	}
	return found.toJSON(), prose, nil
}
