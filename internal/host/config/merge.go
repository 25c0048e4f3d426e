package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Merge returns a config file with more settings. Lists are joined, and a value that is replaced stays as a comment.
// The lines of the top-level keys that the additions do not touch stay as they are.
func Merge(file, additions []byte) ([]byte, error) {
	old, err := parse(file)
	if err != nil {
		return nil, err
	}
	added, err := parse(additions)
	if err != nil {
		return nil, err
	}
	content, _ := text.Decode(file)
	merged := whiteSpace.Replace(content)
	if !hasPlainLines(old.value, merged) { // such as JSON, which becomes a comment above its YAML
		merged = commentOut(otherBreak().ReplaceAllString(merged, " ")) + encode(inBlockStyle(old.value))
		if old, err = parse([]byte(merged)); err != nil {
			return nil, err
		}
	}
	merged = mergeLines(merged, old.value, inBlockStyle(added.value))
	if strings.Contains(content, "\r\n") {
		merged = strings.ReplaceAll(merged, "\n", "\r\n")
	}
	return []byte(merged), nil
}

// otherBreak matches the other characters that end a line for YAML.
var otherBreak = lazy.Regexp(`[\x{85}\x{2028}\x{2029}]`)

// hasPlainLines reports whether each top-level key starts a line of the content.
func hasPlainLines(top *yaml.Node, content string) bool {
	isIndented := len(top.Content) > 0 && top.Content[0].Column > 1
	return top.Style&yaml.FlowStyle == 0 && !isIndented && !otherBreak.MatchString(content)
}

// mergeLines rewrites the entries of old, which was parsed from content, and appends the new ones.
func mergeLines(content string, old, added *yaml.Node) string {
	lines := slices.Collect(strings.Lines(strings.TrimSuffix(content, "\n") + "\n"))
	var appended strings.Builder
	for pair := range slices.Chunk(added.Content, 2) {
		at := indexOfKey(old, pair[0].Value)
		if at < 0 {
			appended.WriteString("\n" + encode(mappingOf(pair...)))
			continue
		}
		key := old.Content[at]
		start, end := key.Line-1, endOfEntry(lines, key.Line)
		merged := mappingOf(old.Content[at : at+2]...)
		dropOuterComments(merged)
		mergeMappings("", merged, mappingOf(pair...))
		clear(lines[start:end])
		lines[start] = encode(merged)
	}
	return strings.TrimLeft(strings.Join(lines, "")+appended.String(), "\n")
}

// endOfEntry returns the index of the line after a top-level entry whose further lines start at from. The comments and
// empty lines that follow the entry are not part of it.
func endOfEntry(lines []string, from int) int {
	end := from
	for i := from; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		switch {
		case line == "" || line[0] == '#':
		case strings.ContainsAny(lines[i][:1], " \t-]}"):
			end = i + 1
		default:
			return end
		}
	}
	return end
}

// dropOuterComments removes the comments above and below an entry, whose lines stay in the file.
func dropOuterComments(entry *yaml.Node) {
	entry.Content[0].HeadComment = ""
	for node := entry; len(node.Content) > 0; node = node.Content[len(node.Content)-1] {
		for _, last := range node.Content[max(len(node.Content)-2, 0):] {
			if node.Kind == yaml.MappingNode || last == node.Content[len(node.Content)-1] {
				last.FootComment = ""
			}
		}
	}
}

// mergeMappings adds to the mapping that stands under the key parent.
func mergeMappings(parent string, old, added *yaml.Node) {
	for pair := range slices.Chunk(added.Content, 2) {
		at := indexOfKey(old, pair[0].Value)
		if at < 0 {
			old.Content = append(old.Content, pair...)
			continue
		}
		key, value, addition := old.Content[at], old.Content[at+1], pair[1]
		if value.Kind != addition.Kind && !isNull(value) {
			value = inLongForm(parent, normalize(key.Value), value)
			addition = inLongForm(parent, normalize(key.Value), addition)
		}
		isCommand := normalize(key.Value) == "command" // a list of words, which is one value
		switch {
		case value.Kind == yaml.MappingNode && addition.Kind == yaml.MappingNode:
			value.Style = 0
			mergeMappings(normalize(key.Value), value, addition)
		case value.Kind == yaml.SequenceNode && addition.Kind == yaml.SequenceNode && !isCommand:
			for _, item := range addition.Content {
				if !slices.ContainsFunc(value.Content, func(had *yaml.Node) bool { return had.Value == item.Value }) {
					value.Content = append(value.Content, item)
				}
			}
		case encode(value) != encode(addition):
			if !isNull(value) {
				was := encode(mappingOf(scalarOf(key.Value), value))
				key.HeadComment = strings.TrimSpace(key.HeadComment + "\n" + commentOut(was))
			}
			value = addition
		}
		old.Content[at+1] = value
	}
}

// inLongForm returns a value that can be written in two ways in the one that has room for more.
func inLongForm(parent, key string, value *yaml.Node) *yaml.Node {
	switch {
	case value.Kind == yaml.MappingNode:
		return value
	case parent == "gates":
		return mappingOf(scalarOf("run"), value)
	case parent == "services":
		return mappingOf(scalarOf("image"), value)
	case key == "image":
		return mappingOf(scalarOf("ref"), value)
	case key != "env":
		return &yaml.Node{Kind: yaml.SequenceNode, Content: entry{value: value}.elements()}
	}
	variables := mappingOf()
	for _, item := range (entry{value: value}).elements() {
		name, given, hasValue := strings.Cut(item.Value, "=")
		node := scalarOf(given)
		if !hasValue {
			node.Tag = "!!null"
		}
		node.LineComment = item.LineComment
		variables.Content = append(variables.Content, scalarOf(name), node)
	}
	return variables
}

func scalarOf(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

// indexOfKey returns the place of a key in a mapping's content, or -1.
func indexOfKey(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key || normalize(mapping.Content[i].Value) == key {
			return i
		}
	}
	return -1
}

func mappingOf(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: slices.Clone(content)}
}

func inBlockStyle(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.MappingNode {
		node.Style = 0
		for _, child := range node.Content {
			inBlockStyle(child)
		}
	}
	return node
}

func encode(node *yaml.Node) string {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_ = encoder.Encode(node) // what was parsed can be encoded
	return out.String()
}

func commentOut(lines string) string { return text.Indent(strings.TrimSpace(lines), "# ") + "\n" }
