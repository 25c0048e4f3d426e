package config

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/jsonc"
	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A config file has the same limits as a plan.
const (
	maxBytes = 16 << 20
	maxDepth = 64
)

var (
	errTooDeep = problem.Usage("the file is nested more than %d levels deep", maxDepth).WithFix("flatten it")

	// No-break spaces come with text that is copied from a web page.
	whiteSpace   = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")
	startOfJSON  = lazy.Regexp(`^\s*(//|/\*|\{\s*["/])`)
	stringInJSON = lazy.Regexp(`"(?:[^"\\]|\\.)*"`)
	// The YAML library refuses control characters without saying where they are.
	control = lazy.Regexp(`[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f]`)
)

// parse reads YAML, or JSON with comments. It returns the file's top value, which is null if the file is empty.
func parse(data []byte) (entry, error) {
	if len(data) > maxBytes {
		return entry{}, problem.Usage("the file is larger than %d MB", maxBytes>>20).WithFix("keep only settings in it")
	}
	source, _ := text.Decode(data)
	source = whiteSpace.Replace(text.ToUTF8(source))
	if at := control.FindStringIndex(source); at != nil {
		return entry{}, problem.Usage("line %d: there is a control character", lineAt(source, at[0])).
			WithFix("remove it, and save the file as UTF-8 text")
	}
	if strings.HasPrefix(strings.TrimSpace(source), "```") {
		line := lineAt(source, strings.Index(source, "```"))
		return entry{}, problem.Usage("line %d: the settings are in a Markdown fence", line).
			WithFix("remove the ``` lines")
	}
	if startOfJSON.MatchString(source) {
		return parseJSON(source)
	}
	return parseYAML(source)
}

// parseJSON reads a file that starts like JSON. It may still turn out to be YAML in flow style.
func parseJSON(source string) (entry, error) {
	plain := jsonc.ToJSON([]byte(source)) // blanks out comments, so that every value keeps its place
	syntax, isBroken := errors.AsType[*json.SyntaxError](json.Unmarshal(plain, new(json.RawMessage)))
	if !isBroken {
		return parseYAML(jsonToYAML(string(plain)))
	}
	hasOnlyPlainSyntax := string(plain) == source
	if top, err := parseYAML(source); errors.Is(err, errTooDeep) || err == nil && hasOnlyPlainSyntax {
		return top, err
	}
	line := lineAt(source, int(syntax.Offset)-1)
	return entry{}, problem.Usage("line %d: %v", line, syntax).WithFix("correct the JSON there")
}

// jsonToYAML rewrites the two things in JSON that are not YAML: its tabs and some of its escapes.
func jsonToYAML(source string) string {
	requote := func(quoted string) string { return strconv.Quote(gjson.Parse(quoted).Str) }
	return stringInJSON.ReplaceAllStringFunc(strings.ReplaceAll(source, "\t", " "), requote)
}

func lineAt(source string, offset int) int {
	return 1 + strings.Count(source[:min(max(offset, 0), len(source))], "\n")
}

func parseYAML(source string) (entry, error) {
	var document, more yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(source))
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return entry{value: &yaml.Node{}}, nil
	case err != nil:
		return entry{}, yamlMistake(source, strings.TrimPrefix(err.Error(), "yaml: "))
	case isDeeperThan(&document, maxDepth):
		return entry{}, errTooDeep
	}
	if err := decoder.Decode(&more); !errors.Is(err, io.EOF) && (err != nil || !isNull(more.Content[0])) {
		return entry{}, problem.Usage("there is more than one YAML document").
			WithFix("remove the --- line between them")
	}
	return entry{line: 1, value: document.Content[0]}, nil
}

// yamlMistake makes the user's error from the text of the library's, which has no other form. The library gives no
// line for a mistake on the first line or for an unknown alias, so this adds it.
func yamlMistake(source, cause string) error {
	if strings.Contains(cause, "exceeded max depth") {
		return errTooDeep
	}
	if !strings.HasPrefix(cause, "line ") {
		at := 0
		if rest, ok := strings.CutPrefix(cause, "unknown anchor '"); ok {
			at = strings.Index(source, "*"+strings.TrimSuffix(rest, "' referenced"))
		}
		cause = "line " + strconv.Itoa(lineAt(source, at)) + ": " + cause
	}
	return problem.Usage("%s", text.Line(cause, 200)).
		WithFix("correct the YAML there: indent with spaces, " +
			"and quote a value that has a colon or starts with punctuation")
}

func isDeeperThan(node *yaml.Node, levels int) bool {
	return slices.ContainsFunc(node.Content, func(child *yaml.Node) bool {
		return len(child.Content) > 0 && (levels == 0 || isDeeperThan(child, levels-1))
	})
}
