package memory

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestSearch(t *testing.T) {
	db := open(t)
	edit, _ := FromTool("Edit", "cache.go")
	note(t, db, Observation{
		Type: Bugfix, Title: "The cache ignored locales", Text: "Use a && b", Concepts: []string{"i18n"},
	})
	note(t, db, Observation{
		Type: Decision, Title: "Café opening", Text: "データベースの接続を閉じる, NOT the cache", Files: []string{"src/db.go"},
	})
	note(t, db, edit)
	for query, want := range map[string]string{
		"":                         "3 2 1",
		"\x00":                     "3 2 1",
		"cache":                    "1 2 3",
		"CACHE locale":             "1",
		"locale zebra":             "1",
		"ignor":                    "1",
		"i18":                      "1",
		"cafe":                     "2",
		"接続":                       "2",
		"続接":                       "",
		"src/db.go":                "2",
		"&&":                       "1",
		"NOT":                      "2",
		`"locale`:                  "1",
		"title:(locale* NEAR":      "1",
		"locale\x00\xff":           "1",
		`"`:                        "",
		"*":                        "",
		"\u0301":                   "",
		"'; DROP TABLE words; --":  "",
		strings.Repeat("x", 1<<20): "",
	} {
		found, err := db.Search(Query{Text: query})
		Must(t, err)
		Equal(t, fmt.Sprintf("search for %.30q", query), idsOf(found), want)
	}
	found, err := db.Search(Query{Text: "cache", Type: Decision})
	Must(t, err)
	Equal(t, "decisions", idsOf(found), "2")
}

func TestTimeline(t *testing.T) {
	db := open(t)
	for i := range 6 {
		note(t, db, Observation{Type: Change, Title: fmt.Sprint(i)})
	}
	for span, want := range map[Span]string{
		{Anchor: 3, Before: 1, After: 2}:   "2 3 4 5",
		{Anchor: 1, Before: 5, After: 0}:   "1",
		{Anchor: 0, Before: 2, After: 2}:   "4 5 6",
		{Anchor: 3, Before: -1, After: -1}: "3",
	} {
		found, err := db.Timeline(span)
		Must(t, err)
		Equal(t, fmt.Sprint(span), idsOf(found), want)
	}
	_, err := db.Timeline(Span{Anchor: 7})
	Contains(t, fmt.Sprint(err), "no observation 7")
}

func TestSessions(t *testing.T) {
	db := open(t)
	Must(t, db.EndSession("s", "done", 86))
	Must(t, db.BeginSession(Session{ID: "s", Agent: "codex"}))
	Must(t, db.EndSession("s", "", 10))
	all := export(t, db).Sessions
	Equal(t, "sessions", len(all), 1)
	Equal(t, "session", fmt.Sprintln(all[0].Agent, all[0].Summary, all[0].PeakPercent), "codex done 86\n")
}

func TestExportAndImport(t *testing.T) {
	load := func(db *DB, data string) (Counts, error) {
		a, err := ParseArchive([]byte(data))
		if err != nil {
			return Counts{}, err
		}
		return db.Import(a)
	}
	first := export(t, filled(t, "apple"))
	second := export(t, filled(t, "pear"))
	db := open(t)
	for _, want := range []Counts{{6, 1, 1, 1, 1}, {}} {
		added, err := load(db, encode(first))
		Must(t, err)
		Equal(t, "added", added, want)
		Equal(t, "export", encode(export(t, db)), encode(first))
	}

	good := encode(second)
	for _, bad := range []string{
		"", "{}", "[]", "null", good[:len(good)/2], good + good,
		strings.Replace(good, `_memory":1`, `_memory":2`, 1),
		strings.Replace(good, `"handoff","title"`, `"other","title"`, 1),
		strings.Replace(good, `"iterations":[`, `"iterations":[{},`, 1),
		strings.Replace(good, `"cause"`, `"reason"`, 1),
	} {
		if _, err := load(db, bad); err == nil || problem.From(err).Kind != problem.KindUsage {
			t.Errorf("importing %.60q gave %v", bad, err)
		}
		Equal(t, "export", encode(export(t, db)), encode(first))
	}

	for range 2 {
		_, err := load(db, good)
		Must(t, err)
		Equal(t, "merged", export(t, db).Counts(), Counts{12, 2, 2, 2, 2})
	}
	found, err := db.Search(Query{Text: "mind pear"})
	Must(t, err)
	Equal(t, "found", idsOf(found), "12")
}

func TestGrowthIsBounded(t *testing.T) {
	db := open(t)
	note(t, db, Observation{Type: Decision, Title: "old word", Source: User})
	note(t, db, Observation{Type: Decision, Title: "old word", Text: strings.Repeat("x", 1<<20)})
	if size := len(export(t, db).Observations[1].Text); size > maxText {
		t.Errorf("a text of %d bytes was kept", size)
	}
	for i := range keptPrompts + 5 {
		call, _ := FromTool("Bash", fmt.Sprint("make word ", i%5))
		note(t, db, call)
		Must(t, db.AddPrompt("s", fmt.Sprint(i)))
	}
	a := export(t, db)
	Equal(t, "counts", a.Counts(), Counts{Observations: 7, Prompts: keptPrompts})
	Equal(t, "oldest prompt", a.Prompts[0].Text, "5")
	Equal(t, "repeats", a.Observations[6].Repeats, 60)

	Must(t, db.write(func(tx *sql.Tx) error { return prune(tx, 2, 2) }))
	Equal(t, "kept", idsOf(export(t, db).Observations), "1 6 7")
	indexed, err := read[int](db.db, "SELECT count(*) FROM words WHERE words MATCH 'word'")
	Must(t, err)
	Equal(t, "indexed", indexed[0], 3)
}

func TestOpenRefuses(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a ?#%.db")
	db, err := Open(path)
	Must(t, err)
	_, err = db.db.Exec("PRAGMA user_version = 99")
	Must(t, err, db.Close())
	_, err = Open(path)
	Contains(t, fmt.Sprint(err), "a newer ralph-box", "format 99")

	Must(t, os.WriteFile(path, []byte(strings.Repeat("damaged ", 100)), 0o600))
	_, err = Open(path)
	Contains(t, problem.From(err).Fix, "move it away")
}

// The test starts itself eight times, and the writers set off when their input closes.
func TestEightWritersFromNothing(t *testing.T) {
	const variable, writers, each = "RALPH_TEST_MEMORY", 8, 15
	if path := os.Getenv(variable); path != "" {
		_, _ = os.Stdin.Read(make([]byte, 1))
		call, _ := FromTool("Bash", "make")
		for i := range each {
			db, err := Open(path)
			Must(t, err)
			note(t, db, Observation{Type: Change, Title: fmt.Sprint(os.Getpid(), i)})
			note(t, db, call)
			Must(t, db.Close())
		}
		return
	}
	path := filepath.Join(t.TempDir(), "new", "memory.db")
	wait, start, err := os.Pipe()
	Must(t, err)
	defer wait.Close()
	var all []*exec.Cmd
	for range writers {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), variable+"="+path)
		cmd.Stdin = wait
		cmd.Stdout = new(strings.Builder)
		Must(t, cmd.Start())
		all = append(all, cmd)
	}
	start.Close()
	for _, cmd := range all {
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v: %s", err, cmd.Stdout)
		}
	}
	db, err := Open(path)
	Must(t, err)
	defer db.Close()
	stored := 0
	for _, o := range export(t, db).Observations {
		stored += 1 + o.Repeats
	}
	Equal(t, "stored", stored, 2*writers*each)
}
