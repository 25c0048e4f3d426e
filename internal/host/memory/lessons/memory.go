package lessons

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/state"
)

// maxRecords is how many of the memory's records of one kind are looked at.
const maxRecords = 100

// readMemory returns what the git log does not say: why iterations failed, and what agents and people have noted.
func readMemory(project state.Project, since time.Time) (string, error) {
	if _, err := os.Stat(project.Memory()); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	db, err := memory.Open(project.Memory())
	if err != nil {
		return "", err
	}
	defer db.Close()
	iterations, err := db.Iterations(maxRecords)
	if err != nil {
		return "", err
	}
	failed := boundedList{room: memoryBudget / 2}
	for _, it := range iterations {
		if !it.Accepted && !it.Time.Before(since) {
			cause := text.Head(it.Cause, entryBudget/3)
			failed.add("failed:", fmt.Sprintf("feature %s: %s: %s", it.Feature, cause, it.Failures))
		}
	}
	all := []string{failed.text}
	for _, kind := range []memory.Type{memory.Discovery, memory.Decision, memory.Bugfix} {
		found, err := db.Search(memory.Query{Type: kind, Limit: maxRecords})
		if err != nil {
			return "", err
		}
		noted := boundedList{room: memoryBudget / 6}
		for _, o := range found {
			if o.Tool == "" && !o.Time.Before(since) {
				noted.add(string(kind)+":", o.Title+" "+o.Text)
			}
		}
		all = append(all, noted.text)
	}
	return strings.Join(all, ""), nil
}
