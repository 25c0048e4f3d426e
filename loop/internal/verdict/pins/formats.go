package pins

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/modfile"
)

// A format reads a file into nodes and writes them back.
type format struct {
	read  func(source string) *node // nil if the source is malformed
	write func(*node) string        // nil if the file can only be pinned whole
}

func formatOf(name string) format {
	switch base, ext := path.Base(name), path.Ext(name); {
	case jsFile.MatchString(name):
		return format{parseJS, (*node).source}
	case ext == ".toml" || strings.HasSuffix(name, ".cargo/config"):
		return format{decoder(toml.Unmarshal), writeTOML}
	case ext == ".yaml" || ext == ".yml":
		return format{decoder(yaml.Unmarshal), (*node).source} // JSON is YAML
	case strings.HasSuffix(base, "ignore"):
		return format{read: readIgnore}
	case base == "go.work":
		return format{read: readWork}
	case base == ".yarnrc":
		return format{read: func(s string) *node { return readINI(strings.ReplaceAll(s, " ", "=")) }}
	case iniFile.MatchString(base):
		return format{readINI, writeINI}
	}
	return format{readJSONOrYAML, (*node).source}
}

func readJSONOrYAML(source string) *node {
	if n := parseJSON(source); n != nil {
		return n
	}
	return decoder(yaml.Unmarshal)(source)
}

// nodeOf goes by way of JSON, so that one parser builds every node.
func nodeOf[T any](value T) *node {
	data, err := json.Marshal(value)
	if err != nil {
		return nil
	}
	return parseJSON(string(data))
}

func decoder(unmarshal func([]byte, any) error) func(string) *node {
	return func(source string) *node {
		document := map[string]any{}
		if unmarshal([]byte(source), &document) != nil {
			return nil
		}
		return nodeOf(document)
	}
}

func writeTOML(n *node) string {
	var document map[string]any
	in := json.NewDecoder(strings.NewReader(n.source()))
	in.UseNumber()
	var out strings.Builder
	// Neither can fail: every node came from TOML.
	_ = in.Decode(&document)
	_ = toml.NewEncoder(&out).SetMarshalJSONNumbers(true).Encode(document)
	return out.String()
}

// meaningful returns the lines that are neither blank nor a # comment.
func meaningful(source string) []string {
	var lines []string
	for line := range strings.Lines(source) {
		if trimmed := strings.TrimSpace(line); trimmed != "" && trimmed[0] != '#' {
			lines = append(lines, strings.TrimRight(line, " \t\r\n"))
		}
	}
	return lines
}

func readIgnore(source string) *node {
	return nodeOf(map[string][]string{"ignores": append([]string{}, meaningful(source)...)})
}

func readWork(source string) *node {
	work, err := modfile.ParseWork("go.work", []byte(source), nil)
	if err != nil {
		return nil
	}
	keys := map[string][]string{}
	for _, use := range work.Use {
		keys["use"] = append(keys["use"], use.Path)
	}
	for _, r := range work.Replace {
		keys["replace"] = append(keys["replace"], r.Old.String()+" "+r.New.String())
	}
	return nodeOf(keys)
}

// readINI reads Python's dialect, where an indented line continues a value.
// Keys before any section go in one named "-".
func readINI(source string) *node {
	sections := map[string]map[string]string{"-": {}}
	section, key := sections["-"], ""
	for _, line := range meaningful(source) {
		trimmed := strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(trimmed, ";"):
		case line != trimmed && key != "":
			section[key] += "\n" + trimmed
		case strings.HasPrefix(trimmed, "["):
			name, _, _ := strings.Cut(trimmed[1:], "]")
			if sections[name] == nil {
				sections[name] = map[string]string{}
			}
			section = sections[name]
			key = ""
		default:
			name, value, found := strings.Cut(trimmed, "=")
			if !found {
				name, value, _ = strings.Cut(trimmed, ":")
			}
			key = strings.TrimSpace(name)
			section[key] = strings.TrimSpace(section[key] + "\n" + strings.TrimSpace(value))
		}
	}
	maps.DeleteFunc(sections, func(name string, keys map[string]string) bool { return name == "-" && len(keys) == 0 })
	return nodeOf(sections)
}

func writeINI(n *node) string {
	var parts []string
	for _, section := range n.kids {
		var keys strings.Builder
		for _, kid := range section.kids {
			fmt.Fprintf(&keys, "%s = %s\n", kid.key, strings.ReplaceAll(kid.text, "\n", "\n    "))
		}
		if section.key == "-" {
			parts = slices.Insert(parts, 0, keys.String())
		} else {
			parts = append(parts, "["+section.key+"]\n"+keys.String())
		}
	}
	return strings.Join(parts, "\n")
}
