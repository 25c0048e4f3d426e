package event

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestDescribeKeepsToItsBudgetAndNamesEachGate(t *testing.T) {
	Property(t, func(t *rapid.T) {
		var failed Results
		for i := range rapid.IntRange(1, 12).Draw(t, "gates") {
			output := "first failure\n" + strings.Repeat("é and more\n", rapid.IntRange(0, 3000).Draw(t, "lines"))
			result := GateFinished{Gate: fmt.Sprint("g", i), Command: "run", Cause: "exit 1", Output: output}
			failed = append(failed, result)
		}
		got := failed.Describe(7000)
		if len(got) > 7000 || strings.Count(got, "): exit 1\n    first failure") != len(failed) {
			t.Fatalf("%d bytes for %d gates:\n%s", len(got), len(failed), got)
		}
	})
}
