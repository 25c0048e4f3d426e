package cli

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/moby/term"
	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
)

const trustUsage = "allow what the project's config and .ralph/Dockerfile ask for, and remember that"

func (a *app) trustCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "trust",
		Short: "Allow the project's settings that reach beyond the box",
		Long: `A project's .ralph/config.yaml may freely set what acts inside the sealed box. Its other
settings, and .ralph/Dockerfile, take effect only once you trust them. Trust shows them
and records that you do, until they change.`,
		Example: "  ralph-box trust",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, err := a.openProject(cmd)
			if err != nil {
				return err
			}
			asked := requests(o)
			if len(asked) == 0 {
				fmt.Fprintln(a.stdout, "This project asks for nothing that needs trust.")
				return nil
			}
			if err := o.State.Trust(asked); err != nil {
				return err
			}
			fmt.Fprintf(a.stdout, "Trusted until it changes:\n%s\n", describe(asked))
			return nil
		},
	}
}

// requests lists all that the project asks for beyond the box.
func requests(o command.Options) []string {
	asked := slices.Clone(o.Config.Requests)
	for _, name := range slices.Sorted(maps.Keys(o.Dockerfile)) {
		content := o.Dockerfile[name]
		if name == "Dockerfile" {
			asked = append(asked, ".ralph/Dockerfile:\n"+text.Indent(string(content), "  "))
		} else {
			asked = append(asked, fmt.Sprintf(".ralph/%s: in the build's context, with SHA-256 %x", name, sha256.Sum256(content)))
		}
	}
	return asked
}

func describe(asked []string) string { return text.Indent(text.Clean(strings.Join(asked, "\n")), "  ") }

func (a *app) ensureTrust(o command.Options, granted bool) error {
	asked := requests(o)
	if o.State.Trusts(asked) {
		return nil
	}
	_, canAnswer := term.GetFdInfo(a.stdin)
	_, canSee := term.GetFdInfo(a.stderr)
	if granted || canAnswer && canSee {
		fmt.Fprintf(a.stderr, "This project asks for settings that reach beyond the box:\n%s\n", describe(asked))
		if granted || a.confirm("Trust them?") {
			return o.State.Trust(asked)
		}
	}
	names := make([]string, len(asked))
	for i, request := range asked {
		names[i], _, _ = strings.Cut(request, ":")
	}
	return problem.Usage("this project asks for settings that reach beyond the box, and is not trusted: %s", text.List(names)).
		WithFix("read them in .ralph/, then run `ralph-box trust` or pass --trust")
}

func (a *app) confirm(question string) bool {
	fmt.Fprintf(a.stderr, "%s [y/N] ", question)
	answer, _ := bufio.NewReader(a.stdin).ReadString('\n')
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
