package examine

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"mvdan.cc/sh/v3/shell"
)

// An allowedCommand is a command that an observer may run in the box that has the product's source.
type allowedCommand struct {
	line      string
	takesMore bool // the observer may add arguments
}

var (
	backticks = lazy.Regexp("`([^`]+)`")
	// These programs could read any file if the observer chose their arguments or input.
	interpreter = lazy.Regexp(`^((ba|da|z|k)?sh|python[\d.]*|node|deno|bun|ruby|perl|php|lua|java)$`)
	generalTool = lazy.Regexp(`^(cat|tac|nl|head|tail|less|more|[ef]?grep|rg|sed|awk|cut|sort|uniq|diff|cmp|` +
		`od|xxd|strings|base64|dd|cp|mv|tar|find|ls|jq|git|curl|wget|env|eval|exec|command|source|\.|` +
		`xargs|time|timeout|sudo|make|npm|npx|yarn|pnpm|uv|go|cargo|sqlite3)$`)
	plainArgument = lazy.Regexp(`^[\w@%+=:,./-]+$`)
)

func isInterpreter(program string) bool { return interpreter.MatchString(path.Base(program)) }

// commandsFor lists what an observer may run for a criterion. The commands in the settings are trusted,
// and take any arguments. One that the criterion quotes takes them only if it is a simple command and no
// general tool: the quote may be any word, or a pipeline whose last program would get the arguments.
func (e *Examiner) commandsFor(criterion string) []allowedCommand {
	var all []allowedCommand
	for _, line := range e.settings.Commands {
		all = append(all, allowedCommand{strings.TrimSpace(line), true})
	}
	for _, match := range backticks.FindAllStringSubmatch(criterion, -1) {
		line := strings.TrimPrefix(strings.TrimSpace(match[1]), "$ ")
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		hasOperand := slices.ContainsFunc(words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
		isGeneral := generalTool.MatchString(path.Base(words[0]))
		if !hasOperand && (isGeneral || isInterpreter(words[0])) {
			continue
		}
		usesShell := strings.ContainsAny(line, "|&;<>()#$\\") || strings.Contains(words[0], "=")
		isSimple := !usesShell && wordsOf(line) != nil
		all = append(all, allowedCommand{line, isSimple && !isGeneral})
	}
	return all
}

// commandLine returns the shell line for an observer's call, if it is allowed. The call may give the
// command as separate words or as one text.
func commandLine(allowed []allowedCommand, args []string) (string, error) {
	forms := [][]string{args}
	if len(args) == 1 {
		forms = append(forms, wordsOf(args[0]))
	}
	for _, c := range allowed {
		for _, form := range forms {
			for _, start := range [][]string{{c.line}, wordsOf(c.line)} {
				if len(start) == 0 || len(form) < len(start) || !slices.Equal(form[:len(start)], start) {
					continue
				}
				if more := form[len(start):]; c.takesMore || len(more) == 0 {
					return c.line + quoted(more), nil
				}
			}
		}
	}
	return "", errors.New("that is not one of the commands that you may run")
}

// wordsOf splits a line into words as a shell would, or returns nil if it is more than plain words.
// Nothing is run or looked up.
func wordsOf(line string) []string {
	words, err := shell.Fields(line, func(string) string { return "" })
	if err != nil {
		return nil
	}
	return words
}

// quoted returns arguments quoted for a shell, each after a space.
func quoted(args []string) string {
	var line strings.Builder
	for _, arg := range args {
		if !plainArgument.MatchString(arg) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		line.WriteString(" " + arg)
	}
	return line.String()
}
