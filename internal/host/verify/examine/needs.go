package examine

import "github.com/ralph-box/ralph-box/internal/host/verify/criterion"

func needsOf(c criterion.Case) Needs {
	kind := c.Kind()
	return Needs{
		Server:   kind != criterion.CLI,
		Commands: kind == criterion.CLI || kind == criterion.Unknown,
		Browser:  kind == criterion.UI || kind == criterion.Unknown,
		Models:   c.IsProse() || c.Visit != nil && c.Visit.Question != "",
	}
}

func (n Needs) union(more Needs) Needs {
	return Needs{
		Server:   n.Server || more.Server,
		Commands: n.Commands || more.Commands,
		Browser:  n.Browser || more.Browser,
		Models:   n.Models || more.Models,
	}
}

// whyNotRunnable says why a case cannot be tried in this environment, or returns "" if it can.
func (e *Examiner) whyNotRunnable(c criterion.Case) string {
	const noCommand = "an observer has no command that it may run: " +
		"quote one in the criterion, or list it in verify.commands"
	needs := needsOf(c)
	kind := c.Kind()
	canRun := e.has.Commands && (!c.IsProse() || len(e.commandsFor(c.Text)) > 0)
	switch {
	case needs.Models && !e.has.Models:
		return "it needs a model, and there is none"
	case kind == criterion.Unknown && canRun:
	case kind == criterion.CLI && !e.has.Commands:
		return "a command cannot be run against a deployed product"
	case kind == criterion.CLI && !canRun:
		return noCommand
	case kind == criterion.Unknown && !e.has.Server:
		return "neither verify.serve nor verify.url is set, and " + noCommand
	case needs.Server && !e.has.Server:
		return "there is no product to reach: set verify.serve or verify.url"
	case kind == criterion.UI && !e.has.Browser:
		return "it needs a browser, and there is none"
	}
	return ""
}
