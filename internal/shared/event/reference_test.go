package event

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestReferenceOfEvents(t *testing.T) {
	var table strings.Builder
	table.WriteString("| Type | Fields |\n|---|---|\n")
	for _, name := range slices.Sorted(maps.Keys(allTypes)) {
		e, err := Decode(fmt.Appendf(nil, `{"type": %q}`, name))
		Must(t, err)
		fmt.Fprintf(&table, "| `%s` | %s |\n", name, strings.Join(jsonFields(reflect.TypeOf(e.Payload)), ", "))
	}
	Generated(t, "../../../docs/reference/events.md", table.String())
}

// jsonFields returns a payload's JSON names as Markdown, with a question mark after those that may be absent.
func jsonFields(payload reflect.Type) []string {
	var fields []string
	for _, field := range reflect.VisibleFields(payload) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" || !field.IsExported() || (field.Anonymous && name == "") {
			continue
		}
		if name == "" {
			name = field.Name
		}
		text := "`" + name + "`"
		if strings.Contains(options, "omit") {
			text += "?"
		}
		fields = append(fields, text)
	}
	return fields
}
