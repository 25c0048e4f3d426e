package memory

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/secret"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const key = "sk-<0123456789>"

func serve(t *testing.T, db *DB) (url string) {
	t.Helper()
	handler := Handler(db, secret.Set{key}.Mask, func() string { return "007" })
	server := httptest.NewServer(http.StripPrefix("/hidden", handler))
	t.Cleanup(server.Close)
	return server.URL + "/hidden"
}

func TestABoxAddsAsAnAgent(t *testing.T) {
	db := open(t)
	box := Dial(serve(t, db))
	mine := note(t, db, Observation{Type: Decision, Title: "Mine", Source: User})
	note(t, box, Observation{
		ID: mine, Time: time.Unix(1, 0), Type: Bugfix, Title: "Use " + key, Files: []string{key},
		Feature: "001", Source: User,
	})
	Must(t, box.AddCheckpoint(Checkpoint{Handoff: key, Source: Loop}))
	Must(t, box.AddIteration(Iteration{Cause: "gates", Notes: key, Source: Loop}))

	a := export(t, db)
	Equal(t, "export", encode(export(t, box)), encode(a))
	Lacks(t, encode(a), "0123456789", `"loop"`, "1970-")
	Equal(t, "the user's title", a.Observations[0].Title, "Mine")
	for _, o := range a.Observations[1:] {
		Equal(t, o.Title, o.Feature+" "+string(o.Source), "007 agent")
	}
	iterations, err := db.Iterations(10)
	Must(t, err)
	Equal(t, "iterations that an agent claims", len(iterations), 0)
	Must(t, db.AddIteration(Iteration{Number: 1}))
	Must(t, db.AddIteration(Iteration{Number: 2}))
	iterations, err = db.Iterations(1)
	Must(t, err)
	Equal(t, "the latest iteration", iterations[0].Number, 2)

	note(t, db, Observation{Type: Decision, Title: "The key is " + key, Source: User})
	got := contextOf(t, box, Request{Feature: "007", Budget: 1500})
	Contains(t, got, "The key is [secret]")
	Lacks(t, got, "Earlier failures")
	Lacks(t, contextOf(t, box, Request{Budget: 1500, Format: JSON}), "0123456789")
}

func TestABoxIsBounded(t *testing.T) {
	url := serve(t, open(t))
	box := Dial(url)
	_, err := box.Observe(Observation{Type: Change, Title: strings.Repeat("x", MaxRequest)})
	Contains(t, fmt.Sprint(err), "too large")
	for i := range maxAdditions {
		note(t, box, Observation{Type: Change, Title: fmt.Sprint(i)})
	}
	_, err = box.Observe(Observation{Type: Change, Title: "more", Tool: "\x1b"})
	Contains(t, fmt.Sprint(err, box.AddCheckpoint(Checkpoint{})), "takes no more in this run the memory has taken")
	Equal(t, "kind", problem.From(err).Kind, problem.KindUsage)
	edit, _ := FromTool("Edit", "a.go")
	Equal(t, "a tool call's id", note(t, box, edit), maxAdditions+1)

	_, err = call[none](box.(client), "import", Archive{})
	Contains(t, fmt.Sprint(err), "404")
}
