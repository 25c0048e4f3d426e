package text

import "strings"

// Series joins items as a sentence does, with a conjunction before the last: "a, b or c".
func Series(items []string, conjunction string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}
