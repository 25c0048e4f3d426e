package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/ship"
)

func (a *app) prCommand() *cobra.Command {
	var request ship.Request
	cmd := &cobra.Command{
		Use:   "pr",
		Short: "Commit if the gates pass, push, and open or update the pull request",
		Long: `Pr runs the gates, commits any changes as commit does, pushes the branch, and opens or
updates its GitHub pull request or GitLab merge request. It never pushes by force, nor
a protected branch. If your checkout lacks the plan's work, it proposes the branch that
has it. It needs GITHUB_TOKEN or GH_TOKEN, or GITLAB_TOKEN.

Exit codes: 0 the request is up to date or there is nothing to propose, 3 a gate fails
or the push or the token is refused, and the others as for run.`,
		Example: `  ralph-box pr
  ralph-box pr -m 'feat: Add the export' --base develop --draft`,
	}
	a.setGatesAction(cmd, func(ctx context.Context, o command.Options) error {
		request.Message = strings.TrimSpace(request.Message)
		request.Title = strings.TrimSpace(request.Title)
		return ship.PullRequest(ctx, o, request)
	})
	addCommitFlags(cmd, &request.Message)
	cmd.Flags().StringVar(&request.Title, "title", "", "the request's `title`; by default its first commit's subject")
	cmd.Flags().StringVar(&request.Base, "base", "", "the `branch` to merge into; by default the repository's own")
	cmd.Flags().BoolVar(&request.Draft, "draft", false, "make it a draft, even if the plan has no work left")
	return cmd
}
