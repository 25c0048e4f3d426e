package agent

import (
	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// A parser reads one agent's output for one turn, and translates it into the turn's own terms.
type parser interface {
	// outcome fills in what the output says of the turn as a whole.
	outcome(*Outcome)
}

// An eventParser is the parser of an agent that prints one JSON event on each line.
type eventParser interface {
	read(e gjson.Result)
}

// parsers has a parser for each entry in the table of agents that runs a program, by the agent's name.
var parsers = map[string]func(*turn) parser{
	"claude":         func(t *turn) parser { return &claude{turn: t} },
	"codex":          func(t *turn) parser { return codex{t} },
	"gemini":         func(t *turn) parser { return gemini{t} },
	"opencode":       func(t *turn) parser { return opencode{t} },
	"copilot":        func(t *turn) parser { return copilot{t} },
	"cursor":         func(t *turn) parser { return cursor{t} },
	link.AgentCustom: func(t *turn) parser { return custom{t} },
}
