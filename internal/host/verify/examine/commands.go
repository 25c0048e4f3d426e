package examine

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"mvdan.cc/sh/v3/shell"
)

// A command is one that an observer may run where the source is.
type command struct {
	line      string
	takesMore bool // arguments
}

var (
	backticks = lazy.Regexp("`([^`]+)`")
	// With an argument or a stdin of the observer's, these would read any file.
	interpreter = lazy.Regexp(`^((ba|da|z|k)?sh|python[\d.]*|node|deno|bun|ruby|perl|php|lua|java)$`)
	generalTool = lazy.Regexp(`^(cat|tac|nl|head|tail|less|more|[ef]?grep|rg|sed|awk|cut|sort|uniq|diff|cmp|od|xxd|strings|base64|` +
		`dd|cp|mv|tar|find|ls|jq|git|curl|wget|env|eval|exec|command|source|\.|xargs|time|timeout|sudo|make|npm|npx|yarn|pnpm|uv|go|cargo|sqlite3)$`)
	plainArgument = lazy.Regexp(`^[\w@%+=:,./-]+$`)
)

func isInterpreter(program string) bool { return interpreter.MatchString(path.Base(program)) }

// commandsFor trusts the settings. What a criterion quotes may be any word, or a
// pipeline whose last program would get the arguments.
func (e *Examiner) commandsFor(criterion string) (all []command) {
	for _, line := range e.settings.Commands {
		all = append(all, command{strings.TrimSpace(line), true})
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
		isSimple := !strings.ContainsAny(line, "|&;<>()#$\\") && !strings.Contains(words[0], "=") && wordsOf(line) != nil
		all = append(all, command{line, isSimple && !isGeneral})
	}
	return all
}

// commandLine takes a command as words, or as one text.
func commandLine(allowed []command, args []string) (string, error) {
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

// wordsOf is nil for anything but plain words. Nothing is run or looked up.
func wordsOf(line string) []string {
	words, err := shell.Fields(line, func(string) string { return "" })
	if err != nil {
		return nil
	}
	return words
}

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
