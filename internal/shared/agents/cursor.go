package agents

import (
	_ "embed" // for the install script

	"github.com/ralph-box/ralph-box/internal/shared/model"
)

//go:embed cursor.sh
var cursorInstall string

var cursor = &Agent{
	Name:            "cursor",
	Title:           "Cursor",
	Program:         "cursor-agent",
	Install:         cursorInstall,
	Command:         cursorCommand,
	InstructionFile: "AGENTS.md",
	Vendors:         []model.Vendor{model.Cursor},
	Direct:          &Direct{Hosts: []string{"*.cursor.sh", "cursor.com", "*.cursor.com"}},
}

func cursorCommand(t Turn) (args, env []string) {
	if t.IsReview { // without --force it only proposes changes
		return t.arguments("-p", "--trust", "--output-format", "stream-json"), nil
	}
	return t.arguments("-p", "--force", "--trust", "--output-format", "stream-json"), nil
}
