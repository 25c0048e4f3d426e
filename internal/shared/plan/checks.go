package plan

import (
	"encoding/json"
	"slices"
	"strings"
)

// A checkList gathers a task's structured checks, each as JSON.
type checkList []string

// sift takes the checks out of a value, and returns the rest in words.
func (c *checkList) sift(n *node) (prose []string) {
	items := []*node{n}
	if n.kind == list {
		items = n.children
	}
	for _, item := range items {
		if item.isCheck(fold(n.key) == "checks") {
			*c = append(*c, item.json())
		} else {
			prose = append(prose, lines(item)...)
		}
	}
	return prose
}

func (c checkList) json() json.RawMessage {
	if c == nil {
		return nil
	}
	return json.RawMessage("[" + strings.Join(c, ",") + "]")
}

// isCheck asks less of what is listed under "checks", so that a slip there is
// reported and not taken for prose.
func (n *node) isCheck(isListed bool) bool {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(n.children, func(m *node) bool { return slices.Contains(keys, fold(m.key)) })
	}
	acts := has("run", "open", "path", "url", "steps")
	if isListed {
		return n.kind == object && (acts || has("type", "expect", "variants", "perturbed"))
	}
	return has("variants", "perturbed") || (acts || has("command")) && slices.Contains([]string{"cli", "api", "ui"}, fold(n.get(typeField)))
}

func (n *node) json() string {
	var parts []string
	switch n.kind {
	case null:
		return "null"
	case list:
		for _, item := range n.children {
			parts = append(parts, item.json())
		}
		return "[" + strings.Join(parts, ",") + "]"
	case object:
		seen := map[string]bool{"<<": true}
		for _, member := range slices.Backward(n.children) { // of repeated keys the last counts
			if !seen[member.key] {
				seen[member.key], parts = true, append(parts, jsonString(member.key)+":"+member.json())
			}
		}
		slices.Reverse(parts)
		return "{" + strings.Join(parts, ",") + "}"
	case boolean, number:
		if plain := strings.ToLower(n.text); json.Valid([]byte(plain)) { // as YAML's 007 is not
			return plain
		}
	}
	return jsonString(n.exact)
}

func jsonString(s string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return strings.TrimSpace(quoted.String())
}

// ReadChecks returns the checks in a piece of JSON or YAML, as a Feature holds
// them, and the criteria in words that are listed among them.
func ReadChecks(source string, format Format) (checks json.RawMessage, prose []string, err error) {
	parse := parseJSON
	if format == YAML {
		parse = parseYAML
	}
	root, err := parse(source)
	if err != nil {
		return nil, nil, err
	}
	var found checkList
	for _, holder := range append(root.all(criteriaField), root) {
		for _, member := range holder.children {
			if fold(member.key) == "checks" {
				prose = append(prose, found.sift(member)...)
			}
		}
	}
	if found == nil && prose == nil {
		found.sift(root)
	}
	return found.json(), prose, nil
}
