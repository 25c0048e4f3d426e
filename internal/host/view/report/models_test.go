package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/model"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func replyOf(name string, tokens int64, cost float64) event.ModelReplied {
	return event.ModelReplied{Model: name, Usage: model.Usage{Input: tokens}, CostUSD: cost}
}

// modelRows has a line for each model in the report's JSON.
func (fx *fixture) modelRows() string {
	var read struct {
		Models []struct {
			Model, Agent               string
			Tokens, Accepted, Rejected int
			Cost                       float64 `json:"cost_usd"`
			SetBack                    int     `json:"set_back"`
		}
	}
	Must(fx, json.Unmarshal([]byte(fx.render(JSON)), &read))
	var rows []string
	for _, m := range read.Models {
		rows = append(rows, fmt.Sprintf("%s%s: %d tokens, $%g, %d accepted, %d rejected, %d set back",
			m.Model, m.Agent, m.Tokens, m.Cost, m.Accepted, m.Rejected, m.SetBack))
	}
	return strings.Join(rows, "\n")
}

func TestIterationGoesToTheModelThatBuiltIt(t *testing.T) {
	f := plan.Feature{ID: "1", Description: "Sums"}
	fx := newFixture(t, []plan.Feature{f}, nil)
	subagent := replyOf("claude-haiku-4-5", 9000, 0.5)
	subagent.ByHelper = true
	review := replyOf("claude-opus-9", 9000, 2)
	review.ByReviewer = true
	review.Unpriced = true

	fx.record(event.RunStarted{Plan: "prd.json", Agent: "claude", AgentSetup: event.AgentSetup{Model: "sonnet"}})
	fx.iterate(f, replyOf("claude-sonnet-4-5-20250929", 100, 1), subagent, review, event.IterationRejected{})
	fx.iterate(f, replyOf("anthropic/claude-sonnet-4.5", 10, 0.25), replyOf("claude-opus-5-6", 200, 4), review,
		event.IterationAccepted{Commit: fx.head()})
	fx.iterate(f, replyOf("claude-opus-5-6", 300, 4))
	Equal(t, "models", fx.modelRows(), `claude-opus-5-6: 500 tokens, $8, 1 accepted, 0 rejected, 0 set back
claude-opus-9: 18000 tokens, $4, 0 accepted, 0 rejected, 0 set back
claude-sonnet-4-5: 110 tokens, $1.25, 0 accepted, 1 rejected, 0 set back
claude-haiku-4-5: 9000 tokens, $0.5, 0 accepted, 0 rejected, 0 set back`)
	Contains(t, fx.render(Markdown), "| `claude-sonnet-4-5` | 0 | 1 | $1.25 for 110 tokens |")

	dir := t.TempDir()
	Files{"report.html": fx.render(HTML)}.Write(t, dir)
	shown := strings.Join(strings.Fields(textOf(browse(t, "file://"+dir+"/report.html"))), " ")
	Contains(t, shown, "claude-sonnet-4-5 0 1 110 $1.25", "claude-opus-9 at its vendor's highest price")
}

func TestIterationWithoutRepliesGoesToTheModelThatWasNamed(t *testing.T) {
	f := plan.Feature{ID: "1", Description: "Sums"}
	fx := newFixture(t, []plan.Feature{f}, nil)
	turn := event.AgentFinished{}
	toCursor := event.AgentSwitched{Agent: "cursor"}
	fx.record(event.RunStarted{Plan: "prd.json", Agent: "custom", AgentSetup: event.AgentSetup{Model: "first"}})
	fx.iterate(f, turn, toCursor, event.ReviewStarted{}, turn, event.ReviewFinished{}, event.IterationRejected{})
	fx.iterate(f, turn, event.IterationRejected{})
	fx.iterate(f, event.AgentSwitched{Agent: "custom", Model: "first"}, turn,
		event.IterationAccepted{Commit: fx.head()})
	fx.at.Iteration++
	fx.record(event.IterationStarted{Description: f.Description, Model: "escalated"}, turn, event.IterationRejected{})
	Equal(t, "models", fx.modelRows(), `escalated: 0 tokens, $0, 0 accepted, 1 rejected, 0 set back
first: 0 tokens, $0, 1 accepted, 1 rejected, 0 set back
cursor: 0 tokens, $0, 0 accepted, 1 rejected, 0 set back`)

	fx.record(event.BranchSetBack{Commits: []event.SetBackCommit{{Commit: fx.head()}}})
	Contains(t, fx.modelRows(), "first: 0 tokens, $0, 0 accepted, 1 rejected, 1 set back")
}
