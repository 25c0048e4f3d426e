package memory

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func open(t testing.TB) *DB {
	t.Helper()
	db, err := Open(filepath.Join(t.TempDir(), "new", "memory.db"))
	Must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func note(t testing.TB, s Store, o Observation) int64 {
	t.Helper()
	id, err := s.Observe(o)
	Must(t, err)
	return id
}

func export(t testing.TB, s Store) Archive {
	t.Helper()
	a, err := s.Export()
	Must(t, err)
	return a
}

func contextOf(t testing.TB, s Store, r Request) string {
	t.Helper()
	got, err := s.Context(r)
	Must(t, err)
	return got
}

func idsOf(found []Observation) string {
	var ids []string
	for _, o := range found {
		ids = append(ids, fmt.Sprint(o.ID))
	}
	return strings.Join(ids, " ")
}

// filled returns a memory with something in every table.
func filled(t testing.TB, word string) *DB {
	t.Helper()
	db := open(t)
	edit, _ := FromTool("Edit", "/workspace/"+word+".go")
	note(t, db, edit)
	note(t, db, edit)
	note(t, db, Observation{
		Type:     Decision,
		Title:    strings.Repeat(word+" 日本 ", 60),
		Text:     strings.Repeat("é\xff\x1b[1m\n", 9000),
		Concepts: []string{word},
		Source:   User,
	})
	Must(t, db.BeginSession(Session{ID: "s", Run: word, Feature: "001", Agent: "claude", Model: "m"}))
	Must(t, db.AddPrompt("s", word))
	Must(t, db.EndSession("s", word, 86))
	Must(t, db.AddCheckpoint(Checkpoint{
		Session: "s", Feature: "001", Level: 2, Percent: 86,
		Ref: "refs/ralph/x", Handoff: word, Files: []string{"a.go"},
	}))
	Must(t, db.AddIteration(Iteration{
		Run: word, Number: 1, Feature: "001", Description: word,
		Cause: "gates", Failures: "FAIL " + word, Notes: "mind the " + word,
	}))
	return db
}
