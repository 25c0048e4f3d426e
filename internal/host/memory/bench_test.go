package memory

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// largeMemory makes a memory whose words are as unevenly spread as a language's: w0 is in nearly every observation.
func largeMemory(b *testing.B, size int) (path string) {
	path = filepath.Join(b.TempDir(), "memory.db")
	db, err := Open(path)
	Must(b, err)
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 1, 20_000)
	words := func(n int) (s string) {
		for range n {
			s += fmt.Sprintf("w%d ", zipf.Uint64())
		}
		return s
	}
	Must(b, db.write(func(tx *sql.Tx) error {
		for i := range size {
			o := Observation{Type: Discovery, Title: words(8), Text: words(40), Feature: fmt.Sprint(i / 100)}
			switch i % 20 {
			case 0:
				o.Tool = "Bash"
				o.Text = ""
			case 1, 2:
				o.Type = RalphIteration
				o.Concepts = []string{rollbackConcept}
			case 3, 4:
				o.Type = RalphIteration
			}
			Must(b, o.normalize())
			_, err := insert(tx, o)
			Must(b, err)
		}
		return nil
	}))
	Must(b, db.Close())
	return path
}

// Each round opens and closes the memory, as a command does.
func BenchmarkMemory(b *testing.B) {
	var common []string
	for i := range maxTerms {
		common = append(common, fmt.Sprint("w", i))
	}
	context := func(about string) func(*DB) {
		return func(db *DB) {
			Contains(b, contextOf(b, db, Request{Feature: "7", About: about, Budget: 1500}), "Lessons")
		}
	}
	for _, size := range []int{10_000, 100_000} {
		path := largeMemory(b, size)
		run := func(name string, use func(*DB)) {
			b.Run(fmt.Sprint(size, "/", name), func(b *testing.B) {
				for b.Loop() {
					db, err := Open(path)
					Must(b, err)
					use(db)
					Must(b, db.Close())
				}
			})
		}
		run("context", context("w0 w3 w10 w30 w100 w300 w1000 w3000"))
		run("context-common", context(strings.Join(common, " ")))
		run("search-common", func(db *DB) {
			found, err := db.Search(Query{Text: "w0 w1"})
			Must(b, err)
			Equal(b, "found", len(found), DefaultLimit)
		})
		run("observe", func(db *DB) {
			note(b, db, Observation{Type: Bugfix, Title: "w0 w1 w500", Text: strings.Join(common, " ")})
		})
	}
}
