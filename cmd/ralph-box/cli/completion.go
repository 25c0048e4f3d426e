package cli

import (
	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/config"
)

// completeHelp adds an example to each of cobra's own commands, and lets shells complete the values of flags.
func completeHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	examples := map[string]string{
		"help":       "  ralph-box help plan add",
		"completion": "  ralph-box completion bash",
		"bash":       "  source <(ralph-box completion bash)",
		"zsh":        "  source <(ralph-box completion zsh)",
		"fish":       "  ralph-box completion fish | source",
		"powershell": "  ralph-box completion powershell | Out-String | Invoke-Expression",
	}
	choices := config.Choices()
	walk(root, func(cmd *cobra.Command) {
		if cmd.Example == "" {
			cmd.Example = examples[cmd.Name()]
		}
		for flag, values := range choices {
			if cmd.Flags().Lookup(flag) != nil {
				complete := cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
				_ = cmd.RegisterFlagCompletionFunc(flag, complete)
			}
		}
	})
}

func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, below := range cmd.Commands() {
		walk(below, visit)
	}
}
