package memory

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// These are the names of the agents' tools, in lower case and without underscores.
var (
	editTools   = strings.Fields("edit multiedit notebookedit replace strreplace patch applypatch")
	writeTools  = strings.Fields("write writefile")
	shellTools  = strings.Fields("bash shell runshellcommand runterminalcmd")
	lookupTools = strings.Fields("webfetch websearch googlewebsearch")
)

// concepts tag a command or a path. The first that matches counts.
var concepts = []struct {
	name    string
	pattern lazy.Pattern
}{
	{"dependencies", lazy.Regexp(
		`\b(npm|pnpm|yarn|bun|pip3?|uv|poetry|cargo|go|apt|apt-get) (install|i|add|remove|get|mod)\b|` +
			`(package\.json|go\.mod|Cargo\.toml|pyproject\.toml|requirements\.txt)$`)},
	{"git", lazy.Regexp(`^git `)},
	{"testing", lazy.Regexp(`(\b|_)(tests?|spec|pytest|jest|vitest)(\b|_)`)},
	{"lint", lazy.Regexp(`lint\b|\b(ruff|clippy|vet|tsc|mypy|prettier|gofmt)\b`)},
	{"build", lazy.Regexp(`\b(build|make|Makefile|Dockerfile)\b`)},
	{"docs", lazy.Regexp(`\.(md|rst)$`)},
}

// FromTool makes an observation of a tool call, given the tool's name and its subject: the command, path or query. It
// returns false for a call that only reads or plans.
func FromTool(tool, subject string) (Observation, bool) {
	name := strings.ToLower(strings.ReplaceAll(tool, "_", ""))
	subject = strings.TrimSpace(cleanText(subject, maxToolText))
	o := Observation{Type: Change, Source: Agent, Tool: tool}
	var verb string
	switch {
	case slices.Contains(editTools, name):
		verb = "Edited"
	case slices.Contains(writeTools, name):
		verb = "Wrote"
	case name == "delete":
		verb = "Deleted"
	}
	switch {
	case strings.HasPrefix(tool, "mcp__") || name == "mcp":
		o.Type = Discovery
		verb = "Called"
		subject = strings.TrimSpace(tool + " " + subject)
	case subject == "":
		return Observation{}, false
	case verb != "":
		subject = strings.TrimPrefix(path.Clean(subject), "/workspace/")
		o.Files = []string{subject}
	case slices.Contains(lookupTools, name):
		o.Type = Discovery
		verb = "Looked up"
	case slices.Contains(shellTools, name) && !onlyReads(unwrapShell(subject)):
		verb = "Ran"
		subject = strings.TrimPrefix(unwrapShell(subject), "cd /workspace && ")
		subject = strings.ReplaceAll(subject, " /workspace/", " ")
	default:
		return Observation{}, false
	}
	for _, concept := range concepts {
		if o.Type == Change && concept.pattern.MatchString(subject) {
			o.Concepts = []string{concept.name}
			break
		}
	}
	if verb == "Ran" && (slices.Contains(o.Concepts, "testing") || slices.Contains(o.Concepts, "lint")) {
		o.Type = Discovery
	}
	o.Title = cleanLine(verb+" "+subject, maxTitle)
	return o, true
}

// shellWrapper matches a command as Codex shows it, within `bash -lc '...'`.
var shellWrapper = lazy.Regexp(`(?s)^(?:\S*/)?(?:ba|z)?sh -l?c (?:'(.*?)'?|"(.*?)"?|(\S+))$`)

func unwrapShell(command string) string {
	if match := shellWrapper.FindStringSubmatch(command); match != nil {
		return match[1] + match[2] + match[3]
	}
	return command
}

var (
	// readingCommand matches the commands that usually change nothing.
	readingCommand = lazy.Regexp(`^(ls|cat|head|tail|less|nl|wc|pwd|cd|echo|printf|true|test|\[|which|type|file|` +
		`stat|du|df|tree|date|env|printenv|sleep|find|fd|[ef]?grep|rg|sed|awk|jq|cut|tr|sort|uniq|diff|` +
		`ralph-box memory|git( --no-pager)? (status|diff|log|show|blame|grep|ls-files|rev-parse))( |$)`)
	// writingUse matches the uses of those commands that may change something.
	writingUse = lazy.Regexp(`^(sed( .*)? (-[a-zA-Z]*i|--in-place)|find .* -(delete|exec)|env \S)`)

	writingRedirects = []syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll}
)

func isReadingCall(call string) bool {
	return readingCommand.MatchString(call) && !writingUse.MatchString(call)
}

// onlyReads reports whether a command line leaves everything as it was.
func onlyReads(command string) bool {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil { // The command was cut short, so only its start can be judged.
		return isReadingCall(command) && !strings.Contains(command, ">")
	}
	for node := range syntax.Preorder(script) {
		switch node := node.(type) {
		case *syntax.Redirect:
			if slices.Contains(writingRedirects, node.Op) && node.Word.Lit() != "/dev/null" {
				return false
			}
		case *syntax.CallExpr:
			var words []string
			for _, word := range node.Args {
				words = append(words, word.Lit())
			}
			if len(words) > 0 && !isReadingCall(strings.Join(words, " ")) {
				return false
			}
		}
	}
	return true
}
