package cli

import (
	"fmt"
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

func newRoot() *cobra.Command { return (&app{}).rootCommand() }

func TestReferenceOfCommands(t *testing.T) {
	var index, pages strings.Builder
	root := newRoot()
	for _, group := range append(root.Groups(), &cobra.Group{Title: "For other programs:"}) {
		fmt.Fprintf(&index, "| %s | |\n|---|---|\n", strings.TrimSuffix(group.Title, ":"))
		for _, top := range root.Commands() {
			if top.GroupID != group.ID || !top.IsAvailableCommand() {
				continue
			}
			fmt.Fprintf(&index, "| [`%s`](#%[1]s) | %s |\n", top.Name(), top.Short)
			walk(top, func(cmd *cobra.Command) {
				if cmd.Parent().Name() != "completion" {
					pages.WriteString(pageOf(cmd))
				}
			})
		}
		index.WriteString("\n")
	}
	Generated(t, "../../../docs/commands.md", index.String()+pages.String())
}

// pageOf only names the flags that are settings, since those have a table of their own.
func pageOf(cmd *cobra.Command) string {
	path := strings.TrimPrefix(cmd.CommandPath(), "ralph-box ")
	var own, settings []string
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		if _, isSetting := f.Annotations["setting"]; isSetting {
			settings = append(settings, "`--"+f.Name+"`")
		} else if !f.Hidden {
			own = append(own, fmt.Sprintf("| `%s` | %s |", strings.TrimSpace("--"+f.Name+" "+strings.ToUpper(value)), usage))
		}
	})
	parts := []string{
		strings.Repeat("#", 2+strings.Count(path, " ")) + " " + path, strings.TrimSpace(cmd.Long),
		"```sh\n" + strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n")[1:] + "\n```",
	}
	if cmd.Long == "" {
		parts[1] = cmd.Short + "."
	}
	if len(own) > 0 {
		parts = append(parts, "| Flag | |\n|---|---|\n"+strings.Join(own, "\n"))
	}
	if len(settings) > 0 {
		parts = append(parts, "[Settings](configuration.md#settings): "+strings.Join(settings, ", "))
	}
	return strings.Join(parts, "\n\n") + "\n\n"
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
		if calls++; err == nil {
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

func TestManualsLinksAndCommandsAreReal(t *testing.T) {
	top, _ := filepath.Glob("../../../*.md")
	below, _ := filepath.Glob("../../../docs/*.md")
	read := func(name string) string {
		data, _ := os.ReadFile(name)
		return string(data)
	}
	for _, name := range append(top, below...) {
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(read(name), -1) {
			checkCalls(t, name, block[1])
		}
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(read(name), -1) {
			target := name
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(name), link[1])
			}
			if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchors(read(target)), link[2]) {
				t.Errorf("%s: %s leads nowhere", name, link[0])
			}
		}
	}
}

func anchors(page string) (all []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(strings.ToLower(page), -1) {
		all = append(all, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(heading[1], ""), " ", "-"))
	}
	return all
}

func TestShellsCompleteCommandsAndValues(t *testing.T) {
	for typed, want := range map[string]string{"rep": "report\t", "run --agent ": "codex\n", "run --work": "--workspace\t", "verify --engine ": "kubernetes\n"} {
		var out strings.Builder
		Program{Stdout: &out, Stderr: &out}.Run(strings.Split("__complete "+typed, " "))
		Contains(t, out.String(), want)
	}
}
