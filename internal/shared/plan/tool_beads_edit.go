package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
)

// edit also sets updated_at, since beads takes an issue from the file only if that is newer than its own.
func (b *beadsFile) edit(index int, c stateChange) ([]byte, error) {
	issue := b.tasks[index]
	f := b.feature(issue.node)
	e := b.writer().begin(issue)
	set := func(key, value string) { e.setOrAdd(nil, key, quote(value)) }
	notes, oldReason := splitBlockedNote(issue.member("notes").textOrEmpty())
	now := time.Now().UTC().Format(time.RFC3339)
	switch {
	case c.action == markDone && !f.Done, c.action == skip:
		set("status", "closed")
		set("closed_at", now)
		set("close_reason", map[action]string{markDone: "Done", skip: "Skipped"}[c.action])
	case c.action == reopen && !f.IsOpen():
		set("status", "open")
		e.remove("closedat", "closereason") // beads refuses an issue that has these and is not closed
	case c.action == block:
		set("status", "blocked")
		set("notes", strings.Join(nonEmpty(notes, "Blocked: "+c.reason), "\n\n"))
	case c.action == unblock && f.BlockedReason != "":
		set("status", "open")
		if notes == "" {
			e.remove("notes")
		} else if oldReason != "" {
			set("notes", notes)
		}
	default:
		return b.with(nil), nil
	}
	set("updated_at", now)
	return b.with(e.finish()), nil
}

// remove deletes members from a task that is a JSON object. None may be its first.
func (e *taskEdit) remove(keys ...string) {
	for i, m := range e.task.children {
		if i > 0 && slices.Contains(keys, normalize(m.key)) {
			e.splices = appendDeletions(e.splices, span{e.task.children[i-1].end, m.end})
		}
	}
}

// A newIssue is a line as beads writes it.
type newIssue struct {
	ID           string      `json:"id"`
	Title        string      `json:"title"`
	Description  string      `json:"description,omitempty"`
	Criteria     string      `json:"acceptance_criteria,omitempty"`
	Status       string      `json:"status"`
	Priority     json.Number `json:"priority"`
	Type         string      `json:"issue_type"`
	CreatedAt    string      `json:"created_at"`
	UpdatedAt    string      `json:"updated_at"`
	Labels       []string    `json:"labels,omitempty"`
	Dependencies []newEdge   `json:"dependencies,omitempty"`
}

type newEdge struct {
	Issue     string `json:"issue_id"`
	DependsOn string `json:"depends_on_id"`
	Type      string `json:"type"`
	CreatedAt string `json:"created_at"`
}

func (b *beadsFile) add(features []Feature) ([]byte, error) {
	now := time.Now().UTC().Format(time.RFC3339)
	var lines []string
	for _, f := range features {
		issue := newIssue{
			ID:          f.ID,
			Title:       f.Description,
			Description: detailsWithSteps(f),
			Criteria:    strings.Join(f.Criteria, "\n"),
			Status:      "open",
			Priority:    json.Number(f.Priority),
			Type:        "task",
			CreatedAt:   now,
			UpdatedAt:   now,
		}
		if given := f.givenType(); slices.Contains([]string{"feature", "bug", "chore"}, given) {
			issue.Type = given
		} else if given != "" {
			issue.Labels = []string{typeLabel + given}
		}
		for _, id := range f.DependsOn {
			issue.Dependencies = append(issue.Dependencies, newEdge{f.ID, id, "blocks", now})
		}
		line, err := json.Marshal(issue)
		if err != nil {
			return nil, err
		}
		lines = append(lines, string(line))
	}
	end := len(strings.TrimRight(b.source, " \t\r\n"))
	eol := newline(b.source)
	return b.with([]splice{insert(end, eol+strings.Join(lines, eol))}), nil
}

// detailsWithSteps is for a tool that has no field for steps.
func detailsWithSteps(f Feature) string {
	var list []string
	for _, step := range f.Steps {
		list = append(list, "- "+oneLine(step))
	}
	return strings.Join(nonEmpty(f.Details, strings.Join(list, "\n")), "\n\n")
}

// newID returns the project's prefix and a short hash, as beads makes its ids.
func (b *beadsFile) newID(n int) string {
	prefix := cmp.Or(b.lastID[:strings.LastIndex(b.lastID, "-")+1], "bd-")
	sum := sha256.Sum256([]byte(b.source + strconv.Itoa(n)))
	return prefix + strconv.FormatUint(binary.BigEndian.Uint64(sum[:]), 36)[1:7]
}

// nearestPriority returns a number from 0 to 4. Beads gives a new issue 2.
func (*beadsFile) nearestPriority(priority string) string {
	if priority == "" {
		return "2"
	}
	return strconv.Itoa(int(min(max(rank(priority), 0), 4)))
}
