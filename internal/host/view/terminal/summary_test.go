package terminal

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestSummaryShortensItsListsToFitTheScreen(t *testing.T) {
	var s summary
	for i := range 9 {
		s.add(event.Event{Feature: fmt.Sprint(i + 1), Payload: event.FeatureBlocked{Reason: "no key"}})
	}
	for rows, want := range map[int]int{50: maxRows, 9: 4, 1: 1} {
		got := s.format(event.RunFinished{}, size{columns: 80, rows: rows})
		Equal(t, fmt.Sprint("features in ", rows, " rows"), strings.Count(got, "no key"), want)
		Contains(t, got, fmt.Sprintf("9: no key (and %d earlier)", 9-want))
	}
}
