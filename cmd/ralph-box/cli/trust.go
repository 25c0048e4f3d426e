package cli

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/moby/term"
	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/project"
)

const trustUsage = "allow what the project's config and .ralph/Dockerfile ask for, and remember that"

func (a *app) trustCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "trust",
		Short: "Allow the project's settings that reach beyond the box",
		Long: `A project's .ralph/config.yaml may freely set what acts inside the sealed box. Its other
settings, .ralph/Dockerfile, and the packages and services of its CI workflow take effect
only once you trust them. Trust shows them and records that you do, until they change.`,
		Example: "  ralph-box trust",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, err := a.openProject(cmd)
			if err != nil {
				return err
			}
			project.ReadWorkflow(&o)
			asked := project.AllRequests(o)
			if len(asked) == 0 {
				fmt.Fprintln(a.stdout, "This project asks for nothing that needs trust.")
				return nil
			}
			if err := o.State.Trust(asked); err != nil {
				return err
			}
			fmt.Fprintf(a.stdout, "Trusted until it changes:\n%s\n", describeRequests(asked))
			return nil
		},
	}
}

func describeRequests(requests []string) string {
	return text.Indent(text.Clean(strings.Join(requests, "\n")), "  ")
}

// ensureTrust returns an error unless the user trusts the project. granted is --trust. Without that, it asks the user
// if there is a terminal.
func (a *app) ensureTrust(o command.Options, granted bool) error {
	requests := project.AllRequests(o)
	if project.IsTrusted(o) && (!granted || o.State.Trusts(requests)) {
		return nil
	}
	return project.RequireTrust(o, a.approves(requests, granted))
}

// approves shows requests to a user who has passed --trust or can be asked, and reports whether they allow them.
func (a *app) approves(requests []string, granted bool) bool {
	_, canAnswer := term.GetFdInfo(a.stdin)
	_, canSee := term.GetFdInfo(a.stderr)
	if !granted && (!canAnswer || !canSee) {
		return false
	}
	fmt.Fprintf(a.stderr, "This project asks for settings that reach beyond the box:\n%s\n", describeRequests(requests))
	return granted || a.confirm("Trust them?")
}

func (a *app) confirm(question string) bool {
	fmt.Fprintf(a.stderr, "%s [y/N] ", question)
	answer, _ := bufio.NewReader(a.stdin).ReadString('\n')
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
