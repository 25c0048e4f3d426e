package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// issue writes a line of beads. Each edge is a type and an id.
func issue(id, kind, status string, edges ...string) string {
	var written []string
	for edge := range slices.Chunk(edges, 2) {
		written = append(written, fmt.Sprintf(`{"issue_id":%q,"depends_on_id":%q,"type":%q}`, id, edge[1], edge[0]))
	}
	return fmt.Sprintf(`{"id":%q,"title":"t","status":%q,"priority":2,"issue_type":%q,"dependencies":[%s]}`+"\n",
		id, status, kind, strings.Join(written, ","))
}

func TestBeads(t *testing.T) {
	for name, c := range map[string]struct{ source, want string }{
		"an epic is waited for through its children": {
			issue("e", "epic", "open") + issue("e.1", "task", "open") + issue("a", "bug", "open", "blocks", "e"),
			"e.1=t !2; a=t !2 <e.1",
		},
		"children wait for what their epic does": {
			issue("a", "task", "open") + issue("e", "epic", "open", "blocks", "a", "blocks", "c") +
				issue("c", "task", "hooked", "parent-child", "e", "blocks", "e"),
			"a=t !2; c=t !2 <a",
		},
		"another parent is work, after its children": {
			issue("f", "feature", "open") + issue("c", "task", "open", "parent-child", "f"), "f=t !2 <c; c=t !2",
		},
		"records that are no work": {
			issue("a", "task", "tombstone") + issue("b", "task", "pinned") + issue("c", "message", "open") +
				`{"_type":"memory","key":"k"}` + "\n" +
				issue("d", "task", "open", "blocks", "external:x", "related", "b"),
			"d=t !2",
		},
	} {
		Equal(t, name, summary(mustParse(t, c.source)), c.want)
	}
}

// packed returns a folder of Backlog.md's, from the front matter of each task.
func packed(frontMatters ...string) string {
	var files []folder.File
	for i, front := range frontMatters {
		files = append(files, folder.File{Name: fmt.Sprintf("%d.md", i), Data: []byte("---\n" + front + "\n---\n")})
	}
	return string(folder.Pack("", files).Data)
}

func TestBacklog(t *testing.T) {
	reading := Reading{Statuses: []string{"Ideas", "Doing", "Live"}, Closed: []string{"task-11"}}
	p, err := reading.Parse("tasks", []byte(packed(
		"id: task-10\ntitle: a\nstatus: Ideas\nassignee: @ann\ndependencies: [TASK-11, '2']",
		"id: task-002\ntitle: b\nstatus: Live",
		"id: task-3\ntitle: c\nstatus: Doing\npriority: high",
		"id: task-3.1\ntitle: d\nstatus: Doing\npriority: low\nordinal: 5\nparent_task_id: task-3",
	)))
	Must(t, err)
	Equal(t, "read", summary(p), "task-002=b done; task-3=c !high <task-3.1; task-3.1=d !low; task-10=a <task-002")
	Equal(t, "order", describe(p.BuildOrder()), "d c a")
	Equal(t, "warnings", len(p.Warnings()), 0)

	p, added, err := p.Add(Feature{Description: "Print: a/b", Priority: "critical"})
	Must(t, err)
	Equal(t, "the new id", added.ID, "task-12")
	Contains(t, string(p.Bytes()), `"task-12 - Print-a-b.md"`, "status: Ideas\n", "priority: high\n")
}

func TestAColumnAfterDoneMayBeOpen(t *testing.T) {
	reading := Reading{Statuses: []string{"To Do", "Done", "Archived", "Needs Rework"}}
	p, err := reading.Parse("tasks", []byte(packed(
		"id: t-1\ntitle: a\nstatus: Needs Rework",
		"id: t-2\ntitle: b\nstatus: Archived",
	)))
	Must(t, err)
	Equal(t, "read", summary(p), "t-1=a; t-2=b done")
}

func TestAStoryMayBeAboutARetrospective(t *testing.T) {
	p := mustParse(t, "development_status:\n  1-2-run-a-retrospective: backlog\n  1-retrospective: optional\n")
	Equal(t, "read", summary(p), "1-2=Run a retrospective")
}

func TestBMAD(t *testing.T) {
	p := mustParse(t, "story_location: {project-root}/stories\ndevelopment_status:\n  epic-1: in-progress\n"+
		"  1-1-a: backlog\n  1-2-b: drafted\n  1-2a-c: review\n  1-3-d: in-progress\n  tidy-up: backlog\n"+
		"  epic-1-retrospective: optional\n")
	Equal(t, "order", describe(p.BuildOrder()), "D! C! B! A! Tidy up!")
	Equal(t, "id", p.Features[2].ID, "1-2a")
}

func TestToolFilesThatAreNotUnderstoodAreRefused(t *testing.T) {
	for _, c := range []struct {
		name, source, want string
		reading            Reading
	}{
		{name: "p.jsonl", source: `{"text": "a", "done": true}`, want: "line 1, column 1: this is no issue of beads"},
		{name: "p.jsonl", source: issue("a", "task", "closed") + "<<<<<<< HEAD\n", want: "line 2, column 1"},
		{name: "p.yaml", source: "development_status:\n  1-1-a:\n    status: done", want: "only a status word"},
		{name: "docs", source: packed("layout: post"), want: "not one of Backlog.md's"},
		{name: "tasks", source: packed("id: a\ntitle: b: c"), want: "0.md: line 3"},
		{
			name: "p.json", source: `{"master": {"tasks": [{"title": "a", "status": "done"}]}}`,
			reading: Reading{Tag: "fees"}, want: `current tag is "fees"`,
		},
	} {
		_, err := c.reading.Parse(c.name, []byte(c.source))
		Contains(t, fmt.Sprint(err), c.want)
		Equal(t, c.want+" has a fix", problem.From(err).Fix != "", true)
	}
}

var writtenTime = regexp.MustCompile(`20[2-9]\d-\d\d-\d\d[T ][\d:]+Z?|\d\d-\d\d-20[2-9]\d \d\d:\d\d`)

// In these files «old|new» marks what the edit of the first feature changes. NOW stands for a time of today.
func TestEditsOfToolFiles(t *testing.T) {
	const bead = `{"id":"a","title":"t","issue_type":"bug","updated_at":"«2001-01-01T00:00:00Z|NOW»",`
	const sprint = "last_updated: «01-31-2001 09:00|NOW» # c\ndevelopment_status:\n  1-1-a: "
	for _, c := range []struct{ edit, file string }{
		{"done", bead + `"status":«"open"|"closed","closed_at":"NOW","close_reason":"Done"»}` + "\r\n"},
		{"reopen", bead + `"status":«"closed","closed_at":"x"|"open"»,"z":1«,"close_reason":"y"|»}`},
		{"block", bead + `"status":«"open"|"blocked"»,"notes":"n«|\n\nBlocked: no key»"}`},
		{"unblock", bead + `"status":«"blocked","notes":"Blocked: why"|"open"»}`},
		{"done", sprint + "«ready-for-dev|done» # c\n"},
		{"block", sprint + "review # c«| # BLOCKED: no key»\n"},
		{"skip", sprint + "backlog«| # SKIPPED»"},
		{"reopen", sprint + `«"done"|"ready-for-dev"»`},
		{
			"done",
			`{"master": {"tasks": [{"title": "a", "status": «"pending"|"done"», "subtasks": [` +
				`{"title": "s", "status": «"review"|"done"»}, {"title": "t", "status": "cancelled"}]}]}}`,
		},
		{
			"block",
			`{"master": {"tasks": [{"title": "a", "status": «"pending"|"deferred", "blocked_reason": "no key"»}]}}`,
		},
		{
			"done",
			"---\nid: t-1\ntitle: a\nstatus: «To Do|Done»\nupdated_date: '«2001-01-01 09:00|NOW»'\n---\n- [ ] idea\n" +
				"## Acceptance Criteria\n- [« |x»] #1 c\n",
		},
		{"block", "---\nid: t-1\ntitle: a\nstatus: To Do«|\nblocked_reason: \"no key\"»\n---\n"},
		{"unblock", "---\nid: t-1\ntitle: a\n«blocked_reason: why\n|»status: To Do\n---\n"},
	} {
		before, want := splitEdit(c.file)
		if strings.HasPrefix(before, "---") {
			before = string(folder.Pack("", []folder.File{{Name: "t.md", Data: []byte(before)}}).Data)
		}
		got, err := edits[c.edit](mustParse(t, before))
		Must(t, err)
		written := folder.File{Data: got.Bytes()}.Members()[0].Data
		Equal(t, c.edit, writtenTime.ReplaceAllString(string(written), "NOW"), want)
	}
}

// toolStyles write a plan in pieces. Each task is given its number and whether it is done.
var toolStyles = map[string]struct {
	head, tail string
	task       func(n int, isDone bool) string
}{
	"beads": {"", "", func(n int, isDone bool) string {
		return issue(fmt.Sprint("p-", n), "task", pick(isDone, "closed", "open"))
	}},
	"BMAD": {"# c\ndevelopment_status:\n  epic-1: backlog\n", "  epic-1-retrospective: optional\n",
		func(n int, isDone bool) string {
			return fmt.Sprintf("  1-%d-é: %s # c\n", n, pick(isDone, "done", "backlog"))
		}},
	"Task Master": {`{"a": {"tasks": []}, "master": {"tasks": [`, "]}}", func(n int, isDone bool) string {
		return fmt.Sprintf(`{"id": %d, "title": "t", "status": %q, "subtasks": [{"title": "s", "status": %[2]q}]},`,
			n, pick(isDone, "done", "pending"))
	}},
	"headings with steps": {"# Plan\n", "## Success criteria\n- [ ] c\n", func(n int, isDone bool) string {
		return fmt.Sprintf("## Task %d: é\n- [%s] s\n\n```\n- [ ] code\n```\n- [%[2]s] t\n\n",
			n, pick(isDone, "x", " "))
	}},
	"headings with a status": {"", "", func(n int, isDone bool) string {
		return fmt.Sprintf("### Stage %d: t\n**Status**: %s\n", n, pick(isDone, "Complete", "Not Started"))
	}},
	"bare headings": {"", "", func(n int, isDone bool) string {
		return fmt.Sprintf("### Task %d: t%s\nProse.\n", n, pick(isDone, " ✅", ""))
	}},
	"subtasks": {"- [ ] 1. Group\n", "", func(n int, isDone bool) string {
		return fmt.Sprintf("  - [%s] 1.%d Part\n    - s\n", pick(isDone, "x", " "), n)
	}},
}

func pick(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

// editAtRandom makes some edits of one feature. Each is refused unless it reads back as it should.
func editAtRandom(t *rapid.T, p *Plan, f Feature) *Plan {
	for _, name := range rapid.SliceOfN(rapid.SampledFrom([]action{markDone, reopen, block, unblock, skip}), 1, 4).
		Draw(t, "edits") {
		before := p
		var err error
		switch name {
		case markDone:
			if p, err = p.Reopen(f); err == nil {
				p, err = p.MarkDone(f, 1)
			}
		case reopen:
			p, err = p.Reopen(f)
		case block:
			p, err = p.Block(f, hostileText.Draw(t, "reason"), -1)
		case unblock:
			p, err = p.Unblock(f)
		case skip:
			p, err = p.Skip(f)
		}
		if err != nil {
			t.Fatalf("edit %d of %s: %v", name, before.Bytes(), err)
		}
	}
	return p
}

func TestEditsChangeOnlyThatTask(t *testing.T) {
	for name, style := range toolStyles {
		t.Run(name, func(t *testing.T) {
			Property(t, func(t *rapid.T) {
				pieces := []string{style.head}
				for n, isDone := range rapid.SliceOfN(rapid.Bool(), 2, 5).Draw(t, "done") {
					pieces = append(pieces, style.task(n+1, isDone))
				}
				pieces = append(pieces, style.tail)
				save := fileVariants[rapid.SampledFrom([]string{"clean", "CRLF"}).Draw(t, "variant")]
				p := mustParse(t, save(strings.Join(pieces, "")))
				i := rapid.IntRange(0, len(pieces)-3).Draw(t, "i")

				got := string(editAtRandom(t, p, p.Features[i]).Bytes())
				before, after := save(strings.Join(pieces[:i+1], "")), save(strings.Join(pieces[i+2:], ""))
				if !strings.HasPrefix(got, before) || !strings.HasSuffix(got, after) {
					t.Fatalf("bytes outside the task changed: %s", got)
				}
			})
		})
	}
}

func TestEditsChangeOnlyThatFileOfAFolder(t *testing.T) {
	const name = "backlog-md/backlog/tasks"
	Property(t, func(r *rapid.T) {
		variant := rapid.SampledFrom([]string{"clean", "CRLF", "BOM", "UTF-16LE"}).Draw(r, "variant")
		p := mustParse(r, sample(t, name, fileVariants[variant]))
		i := rapid.IntRange(0, len(p.Features)-1).Draw(r, "i")
		edited := folder.File{Data: editAtRandom(r, p, p.Features[i]).Bytes()}
		changed, removed := edited.ChangesSince(p.Bytes())
		for _, file := range changed {
			if !strings.HasPrefix(file.Name, strings.ToLower(p.Features[i].ID)+" ") {
				r.Fatalf("%s changed", file.Name)
			}
		}
		if removed != nil {
			r.Fatalf("%s is gone", removed)
		}
	})
}

func TestAnAgentsTextStaysTextInEveryStyle(t *testing.T) {
	for name, style := range toolStyles {
		if name == "BMAD" { // it takes no new story
			continue
		}
		t.Run(name, func(t *testing.T) {
			Property(t, func(t *rapid.T) {
				p := mustParse(t, style.head+style.task(1, true)+style.task(2, false)+style.tail)
				proposed := Feature{
					Description: "d" + hostileText.Draw(t, "description"),
					Details:     hostileText.Draw(t, "details"),
					Steps:       []string{hostileText.Draw(t, "step")},
				}
				edited, _, err := p.AddProposed([]Feature{proposed})
				if err != nil {
					t.Fatal(err)
				}
				if want := (Counts{Total: 3, Done: 1}); edited.Counts() != want {
					t.Fatalf("counts are %+v in %s", edited.Counts(), edited.Bytes())
				}
			})
		})
	}
}
