package agents

import (
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// custom is any shell command that reads a prompt on standard input.
var custom = &Agent{
	Name:    link.AgentCustom,
	Title:   "the custom agent",
	Program: "sh",
	Command: customCommand,
	Vendors: []model.Vendor{model.Anthropic, model.OpenAI, model.Google},
}

func customCommand(t Turn) (args, env []string) {
	if t.Model != "" {
		env = []string{"RALPH_MODEL=" + t.Model}
	}
	return append([]string{"-c", t.Command, "sh"}, t.Args...), env
}

// manual is a person, who does the work on the host.
var manual = &Agent{Name: link.AgentManual, Title: "the manual agent"}
