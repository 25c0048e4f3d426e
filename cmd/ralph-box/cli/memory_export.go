package cli

import (
	"encoding/json"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
)

func (m *memoryApp) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "export [FILE]",
		Short:   "Write all of the memory as JSON, to a file or to standard output",
		Example: "  ralph-box memory export memory.json\n  ralph-box memory export | jq .sessions",
		Args:    cobra.MaximumNArgs(1),
		RunE: m.withStore(func(args []string) error {
			archive, err := m.store.Export()
			if err != nil {
				return err
			}
			data, err := json.MarshalIndent(archive, "", "  ")
			if err != nil {
				return err
			}
			data = append(data, '\n')
			if len(args) == 0 || args[0] == "-" {
				_, err = m.stdout.Write(data)
				return err
			}
			if err := os.WriteFile(args[0], data, 0o600); err != nil {
				return problem.Usage("the export cannot be written: %v", err).
					WithFix("name a file in a folder that you can write")
			}
			counts := archive.Counts()
			words := "Wrote " + terminal.MemoryCounts(counts) + " to " + text.Clean(args[0]) + ".\n"
			return printResult(m.app, m.asJSON, counts, words)
		}),
	}
}

func (m *memoryApp) importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE",
		Short: "Add what an export has and this memory lacks",
		Long:  "Import adds all of it or, if the file is faulty, nothing. With - it reads standard input.",
		Example: `  ralph-box memory import memory.json
  (cd ../old && ralph-box memory export) | ralph-box memory import -`,
		Args: cobra.ExactArgs(1),
		RunE: m.withStore(func(args []string) (err error) {
			if m.db == nil {
				return problem.Usage("a box may add to the memory and read it, but not import").
					WithFix("use `ralph-box memory observe`, or import on the host")
			}
			var data []byte
			if args[0] == "-" {
				data, err = io.ReadAll(m.stdin)
			} else {
				data, err = os.ReadFile(args[0])
			}
			if err != nil {
				return problem.Usage("the export cannot be read: %v", err).
					WithFix("give a file that `ralph-box memory export` wrote")
			}
			archive, err := memory.ParseArchive(data)
			if err != nil {
				return err
			}
			added, err := m.db.Import(archive)
			if err != nil {
				return err
			}
			return printResult(m.app, m.asJSON, added, "Added "+terminal.MemoryCounts(added)+".\n")
		}),
	}
}
