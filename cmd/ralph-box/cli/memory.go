package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/project"
)

// memoryApp is what the memory's commands share.
type memoryApp struct {
	*app
	asJSON bool

	store memory.Store
	db    *memory.DB // nil in a box
	path  string
}

func (a *app) memoryCommand() *cobra.Command {
	m := &memoryApp{app: a}
	cmd := &cobra.Command{
		Use:   "memory",
		Short: "Search and add to what earlier iterations found",
		Long: `Runs fill the project's memory with tool calls, iterations, rollbacks and checkpoints, and
each prompt gets what bears on its feature. These commands work in any folder of the project,
and in a run's box, where they can add and read but not import.`,
		Example: `  ralph-box memory search flaky login
  ralph-box memory get 12
  ralph-box memory observe decision "Dates are UTC everywhere"`,
		Args: cobra.NoArgs,
		RunE: showHelp,
	}
	cmd.PersistentFlags().BoolVar(&m.asJSON, "json", false, jsonUsage)
	cmd.AddCommand(m.initCommand(), m.observeCommand(), m.searchCommand(), m.getCommand(), m.timelineCommand(),
		m.contextCommand(), m.checkpointCommand(), m.iterationCommand(), m.exportCommand(), m.importCommand())
	cmd.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(memoryFlagAliases[name], name))
	})
	return cmd
}

var memoryFlagAliases = map[string]string{
	"content":   "text",
	"concepts":  "concept",
	"files":     "file",
	"iteration": "number",
}

// withStore returns a RunE that calls run with the memory open. In a box, that is the host's memory, reached over HTTP.
func (m *memoryApp) withStore(run func(args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if url := os.Getenv(memory.EnvURL); url != "" {
			m.store = memory.Dial(url)
			return run(args)
		}
		here, err := project.Locate(cmd.Context())
		if err != nil {
			return err
		}
		m.path = here.State.Memory()
		m.db, err = memory.Open(m.path)
		if err != nil {
			return err
		}
		defer m.db.Close()
		m.store = m.db
		return run(args)
	}
}

func (m *memoryApp) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init",
		Short:   "Make the memory if there is none, and say where it is",
		Example: "  ralph-box memory init --json | jq -r .path",
		Args:    cobra.NoArgs,
		RunE: m.withStore(func([]string) error {
			if _, err := m.store.Get(); err != nil { // in a box, this checks that the host answers
				return err
			}
			ready := struct {
				Path string `json:"path,omitempty"`
			}{m.path}
			where := text.Clean(cmp.Or(m.path, "the host keeps it"))
			return printResult(m.app, m.asJSON, ready, "The memory is ready: "+where+"\n")
		}),
	}
}
