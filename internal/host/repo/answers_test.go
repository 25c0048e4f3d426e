package repo

import (
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestCommitsOfAFeatureWhosePositionShifts(t *testing.T) {
	r, head := openAt(t, NewRepo(t, nil))
	tip := head.Commit
	commit := func(message string) string {
		id, err := r.Commit(t.Context(), tip+"^{tree}", tip, message)
		Must(t, err)
		tip = id
		return id
	}
	at := func(id, description string) plan.Feature {
		return plan.Feature{ID: id, Unnamed: true, Type: "feature", Description: description}
	}
	built := func(f plan.Feature) string { return Message(f, event.Checks{}, event.Account{}) }
	commitsOf := func(f plan.Feature) string {
		found, err := r.CommitsOf(t.Context(), tip, f)
		Must(t, err)
		var ids []string
		for _, c := range found {
			ids = append(ids, c.Commit)
		}
		return strings.Join(ids, " ")
	}

	long := strings.Repeat("word ", 20)
	cats, dogs := long+"cats", long+"dogs"
	forCats := commit(built(at("1", cats)))
	forDogs := commit(built(at("2", dogs)))
	Equal(t, "in the place of one with the same subject", commitsOf(at("2", cats)), forCats)

	redone := commit(AsRedo(built(at("3", dogs)), "3", []string{"louder"}))
	Equal(t, "redone in another place", commitsOf(at("2", dogs)), forDogs+" "+redone)

	commit(DropMessage(at("3", dogs), []string{forDogs, redone}, event.Checks{}))
	Equal(t, "dropped in another place", commitsOf(at("2", dogs)), "")
	Equal(t, "beside a dropped one", commitsOf(at("3", cats)), forCats)

	first := commit(built(at("4", "Tidy up")))
	commit(built(at("5", "Tidy up")))
	Equal(t, "one of two with the same words", commitsOf(at("4", "Tidy up")), first)
}

func TestDropNamesTheGatesThatStillFail(t *testing.T) {
	message := DropMessage(plan.Feature{ID: "1", Description: "Add"}, nil, event.Checks{Tolerated: []string{"lint"}})
	Contains(t, message, "Gates that failed, being optional or red before: lint.")
	Lacks(t, message, "Gates passed")
}
