package plan

import (
	"reflect"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// Render writes features as a new file. JSON and YAML follow the standard schema, and Markdown is a checklist.
func Render(features []Feature, format Format) ([]byte, error) {
	p, err := render(features, format)
	if err != nil {
		return nil, err
	}
	return p.Bytes(), nil
}

// newFileLayouts holds, by format, the punctuation of a new file, of a task in it, and of a list in a task.
var newFileLayouts = map[Format]struct{ file, task, list layout }{
	JSON: {
		file: layout{"{\n  \"schema_version\": \"2.0\",\n  \"features\": [\n    ", ",\n    ", "\n  ]\n}\n"},
		task: layout{"{\n      ", ",\n      ", "\n    }"},
		list: layout{"[\n        ", ",\n        ", "\n      ]"},
	},
	YAML: {
		file: layout{"schema_version: \"2.0\"\nfeatures:\n  - ", "\n  - ", "\n"},
		task: layout{"", "\n    ", ""},
		list: layout{"\n      - ", "\n      - ", ""},
	},
	Markdown: {
		file: layout{"# Plan\n\n", "\n", "\n"},
		task: layout{"", "\n", ""},
	},
}

// isStandardField reports whether a new file has a field in every task, even when it is empty.
func isStandardField(f field) bool {
	return slices.Contains([]field{stepsField, dependsField, iterationsField, reasonField}, f)
}

// render writes features as a new file, and parses that.
func render(features []Feature, format Format) (*Plan, error) {
	if len(features) == 0 {
		return nil, ErrNoTasks
	}
	layouts, ok := newFileLayouts[format]
	if !ok {
		return nil, problem.Usage("%q is not a format of plans", format).
			WithFix("choose %s, %s or %s", JSON, YAML, Markdown)
	}
	w := (&tree{format: format}).writer()
	style := taskStyle{list: layouts.list, alwaysWrites: isStandardField}
	entries := make([]string, len(features))
	for i, f := range features {
		if format == Markdown {
			entries[i] = layouts.task.join(formatItem(f, "- ", "  "))
		} else {
			entries[i] = layouts.task.join(w.formatFeature(f, style))
		}
	}
	source := layouts.file.join(entries)
	return Reading{}.parse("", []byte(source), format)
}

// LostFields returns the JSON names of the fields of Feature that a format cannot hold for these features. It returns
// nil if Render fails.
func LostFields(features []Feature, format Format) []string {
	p, err := render(features, format)
	if err != nil {
		return nil
	}
	var lost []string
	for field := range reflect.TypeFor[Feature]().Fields() {
		survives := func(given, read Feature) bool {
			before := reflect.ValueOf(given).FieldByIndex(field.Index)
			after := reflect.ValueOf(read).FieldByIndex(field.Index)
			return before.IsZero() || reflect.DeepEqual(before.Interface(), after.Interface())
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "position" && !slices.EqualFunc(features, p.Features, survives) {
			lost = append(lost, name)
		}
	}
	return lost
}
