package plan

import (
	"reflect"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Render writes features as a new file: JSON and YAML in the kit's schema,
// Markdown as a checklist.
func Render(features []Feature, format Format) ([]byte, error) {
	if len(features) == 0 {
		return nil, ErrNoTasks
	}
	var file layout
	s := shape{has: func(f field) bool {
		return slices.Contains([]field{typeField, stepsField, dependsField, iterationsField, reasonField}, f)
	}}
	w := (&tree{format: format}).writer()
	write := func(f Feature) string { return s.object.join(w.members(f, s)) }
	switch format {
	case JSON:
		file = layout{"{\n  \"schema_version\": \"2.0\",\n  \"features\": [\n    ", ",\n    ", "\n  ]\n}\n"}
		s.object, s.list = layout{"{\n      ", ",\n      ", "\n    }"}, layout{"[\n        ", ",\n        ", "\n      ]"}
	case YAML:
		file = layout{"schema_version: \"2.0\"\nfeatures:\n  - ", "\n  - ", "\n"}
		s.object, s.list = layout{between: "\n    "}, layout{"\n      - ", "\n      - ", ""}
	case Markdown:
		file = layout{"# Plan\n\n", "\n", "\n"}
		write = func(f Feature) string { return strings.Join(writeItem(f, "- ", "  "), "\n") }
	default:
		return nil, problem.Usage("%q is not a format of plans", format).WithFix("choose %s, %s or %s", JSON, YAML, Markdown)
	}
	entries := make([]string, len(features))
	for i, f := range features {
		entries[i] = write(f)
	}
	source := file.join(entries)
	if len(source) > maxBytes {
		return nil, errTooLarge
	}
	if _, err := parse(source, text.Encoding{}, format); err != nil {
		return nil, err
	}
	return []byte(source), nil
}

// Lost names the fields, as a Feature's JSON does, that would not read back
// the same from a rendering. It is empty where Render fails.
func Lost(features []Feature, format Format) []string {
	data, err := Render(features, format)
	if err != nil {
		return nil
	}
	p, _ := parse(string(data), text.Encoding{}, format) // as Render has
	var lost []string
	for field := range reflect.TypeFor[Feature]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "position" && !slices.EqualFunc(features, p.Features, func(given, read Feature) bool {
			a, b := reflect.ValueOf(given).FieldByIndex(field.Index), reflect.ValueOf(read).FieldByIndex(field.Index)
			return a.IsZero() || reflect.DeepEqual(a.Interface(), b.Interface())
		}) {
			lost = append(lost, name)
		}
	}
	return lost
}
