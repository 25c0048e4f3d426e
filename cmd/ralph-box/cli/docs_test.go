package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const docsDir = "../../../docs/"

func newRoot() *cobra.Command { return (&app{}).rootCommand() }

func TestReferenceOfCommands(t *testing.T) {
	root := newRoot()
	var index, sections strings.Builder
	var commands []*cobra.Command
	for _, group := range append(root.Groups(), &cobra.Group{Title: "For other programs:"}) {
		var links []string
		for _, top := range root.Commands() {
			if top.GroupID != group.ID || !top.IsAvailableCommand() {
				continue
			}
			links = append(links, fmt.Sprintf("[`%s`](#%[1]s)", top.Name()))
			walk(top, func(cmd *cobra.Command) {
				if cmd.Parent().Name() != "completion" {
					commands = append(commands, cmd)
				}
			})
		}
		fmt.Fprintf(&index, "- **%s** %s\n", group.Title, strings.Join(links, ", "))
	}
	shared := sharedFlags(commands)
	for _, cmd := range commands {
		sections.WriteString(commandSection(cmd, shared))
	}
	page := index.String() + "\n" + sharedFlagsSection(shared) + "\n" + sections.String()
	Generated(t, docsDir+"reference/commands.md", page)
}

// A sharedFlag is listed once, with the commands that take it.
type sharedFlag struct {
	flag     *pflag.Flag
	commands []string
}

func isSetting(f *pflag.Flag) bool {
	_, found := f.Annotations["setting"]
	return found
}

func commandName(cmd *cobra.Command) string {
	return strings.TrimPrefix(cmd.CommandPath(), "ralph-box ")
}

// flagItem returns a flag and its meaning as an item of a Markdown list.
func flagItem(f *pflag.Flag) string {
	value, usage := pflag.UnquoteUsage(f)
	names := strings.TrimSpace("--" + f.Name + " " + strings.ToUpper(value))
	if f.Shorthand != "" {
		names = "-" + f.Shorthand + "`, `" + names
	}
	if !slices.Contains([]string{"", "0", "false", "[]"}, f.DefValue) {
		usage += " (default " + f.DefValue + ")"
	}
	return fmt.Sprintf("- `%s`: %s", names, usage)
}

// sharedFlags returns the settings' flags, and any other that more than four commands have with one meaning.
func sharedFlags(commands []*cobra.Command) []*sharedFlag {
	var all []*sharedFlag
	for _, cmd := range commands {
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if f.Hidden {
				return
			}
			shared := findFlag(all, f)
			if shared == nil {
				shared = &sharedFlag{flag: f}
				all = append(all, shared)
			}
			shared.commands = append(shared.commands, "`"+commandName(cmd)+"`")
		})
	}
	return slices.DeleteFunc(all, func(s *sharedFlag) bool { return !isSetting(s.flag) && len(s.commands) <= 4 })
}

func findFlag(all []*sharedFlag, f *pflag.Flag) *sharedFlag {
	for _, shared := range all {
		if flagItem(shared.flag) == flagItem(f) {
			return shared
		}
	}
	return nil
}

// sharedFlagsSection only names the flags that are settings, because the configuration page explains those.
func sharedFlagsSection(shared []*sharedFlag) string {
	var section strings.Builder
	section.WriteString("## Shared flags\n\nA subcommand also takes these flags where its parent does.\n\n")
	settingsOf := map[string][]string{}
	for _, s := range shared {
		commands := strings.Join(s.commands, ", ")
		if isSetting(s.flag) {
			settingsOf[commands] = append(settingsOf[commands], "`--"+s.flag.Name+"`")
		} else {
			fmt.Fprintf(&section, "%s (%s)\n", flagItem(s.flag), commands)
		}
	}
	section.WriteString("\nThe following flags are [settings](configuration.md#settings), and are explained there.\n\n")
	section.WriteString("| Flags | Commands |\n|---|---|\n")
	for _, commands := range slices.Sorted(maps.Keys(settingsOf)) {
		fmt.Fprintf(&section, "| %s | %s |\n", strings.Join(settingsOf[commands], ", "), commands)
	}
	return section.String()
}

// commandSection returns a command's help text, one example and the flags that are not shared.
func commandSection(cmd *cobra.Command, shared []*sharedFlag) string {
	name := commandName(cmd)
	heading := strings.Repeat("#", 2+strings.Count(name, " ")) + " " + name
	description := cmp.Or(strings.TrimSpace(cmd.Long), cmd.Short+".")
	parts := []string{heading, description}
	if _, arguments, found := strings.Cut(cmd.Use, " "); found {
		parts = append(parts, "Arguments: `"+arguments+"`")
	}
	parts = append(parts, "```sh\n"+exampleOf(cmd)+"\n```")

	var flags []string
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden && findFlag(shared, f) == nil {
			flags = append(flags, flagItem(f))
		}
	})
	if len(flags) > 0 {
		parts = append(parts, strings.Join(flags, "\n"))
	}
	return strings.Join(parts, "\n\n") + "\n\n"
}

// exampleOf returns a command's first example that says more than its name, if it has one.
func exampleOf(cmd *cobra.Command) string {
	for line := range strings.Lines(cmd.Example) {
		if example := strings.TrimSpace(line); example != cmd.CommandPath() {
			return example
		}
	}
	return cmd.CommandPath()
}

// checkCalls fails for each call of ralph-box in a script that names no real command or flag.
func checkCalls(t *testing.T, place, script string) (calls int) {
	t.Helper()
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), place)
	if err != nil {
		t.Error(err)
		return 0
	}
	syntax.Walk(parsed, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall || len(call.Args) == 0 || call.Args[0].Lit() != "ralph-box" {
			return true
		}
		var args []string
		for _, word := range call.Args[1:] {
			arg, _ := expand.Literal(nil, word)
			args = append(args, arg)
		}
		cmd, rest, err := newRoot().Find(withCommand(args))
		calls++
		if err == nil {
			cmd.InitDefaultVersionFlag()
			cmd.InitDefaultHelpFlag()
			if err = cmd.ParseFlags(rest); err == nil {
				err = cmd.ValidateArgs(cmd.Flags().Args())
			}
		}
		if err != nil {
			t.Errorf("%s: ralph-box %q: %v", place, args, err)
		}
		return true
	})
	return calls
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	walk(newRoot(), func(cmd *cobra.Command) {
		if !cmd.Hidden && checkCalls(t, cmd.CommandPath(), cmd.Example) == 0 {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
	})
}

func TestTheManualsCommandsAreReal(t *testing.T) {
	top, err := filepath.Glob(docsDir + "../*.md")
	Must(t, err)
	pages, err := filepath.Glob(docsDir + "*/*.md")
	Must(t, err)
	shellBlock := regexp.MustCompile("(?s)```sh\n(.*?)```")
	for _, name := range append(top, pages...) {
		page, err := os.ReadFile(name)
		Must(t, err)
		for _, block := range shellBlock.FindAllStringSubmatch(string(page), -1) {
			checkCalls(t, name, block[1])
		}
	}
}

func TestShellsCompleteCommandsAndValues(t *testing.T) {
	completions := map[string]string{
		"rep":              "report\t",
		"run --agent ":     "codex\n",
		"run --work":       "--workspace\t",
		"verify --engine ": "kubernetes\n",
	}
	for typed, want := range completions {
		var out strings.Builder
		Program{Stdout: &out, Stderr: &out}.Run(strings.Split("__complete "+typed, " "))
		Contains(t, out.String(), want)
	}
}
