package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/memory"
)

const (
	featureUsage = "the feature's `id`; in a box it is always the current one"
	filesUsage   = "a `path` that it concerns; repeat it, or use commas"
)

// remembered is the result of an addition.
type remembered struct {
	ID   int64       `json:"id,omitempty"`
	Type memory.Type `json:"type"`
}

func (m *memoryApp) observeCommand() *cobra.Command {
	o := memory.Observation{Source: memory.User}
	var kind string
	cmd := &cobra.Command{
		Use:   "observe [TYPE] TITLE [TEXT]",
		Short: "Remember something for later iterations",
		Long: "Observe stores a title and a text, which - reads from standard input. The types are:\n" +
			memory.TypeNames() + ".",
		Example: `  ralph-box memory observe bugfix "The cache ignored the locale" "Its key needs both" --file cache.go
  ralph-box memory observe --type decision --title "Dates are UTC" --concepts time,api`,
		RunE: m.withStore(func(args []string) (err error) {
			if kind == "" && startsWithType(args, o.Title != "") {
				kind, args = args[0], args[1:]
			}
			for _, field := range []*string{&o.Title, &o.Text} {
				if *field == "" && len(args) > 0 {
					*field, args = args[0], args[1:]
				}
			}
			o.Type = cmp.Or(typeNamed(kind), memory.Discovery)
			if len(args) > 0 {
				return problem.Usage("there is more than a type, a title and a text").
					WithFix("put the title and the text in quotes")
			}
			o.Text, err = m.textOrStdin(o.Text)
			if err != nil {
				return err
			}
			id, err := m.store.Observe(o)
			if err != nil {
				return err
			}
			return printResult(m.app, m.asJSON, remembered{id, o.Type}, fmt.Sprintf("Remembered as #%d.\n", id))
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&kind, "type", "", "the `type` (default discovery)")
	flags.StringVar(&o.Title, "title", "", "what to remember, in a line")
	flags.StringVar(&o.Text, "text", "", "the details; also --content")
	flags.StringSliceVar(&o.Concepts, "concept", nil, "a `tag`; repeat it, or use commas")
	flags.StringSliceVar(&o.Files, "file", nil, filesUsage)
	flags.StringVar(&o.Feature, "feature", "", featureUsage)
	flags.StringVar(&o.Session, "session", "", "the agent session's `id`")
	return cmd
}

// startsWithType reports whether the first of observe's arguments is a type. One word before a title is taken for a
// type even if it is misspelt, so that the mistake is reported.
func startsWithType(args []string, hasTitleFlag bool) bool {
	if len(args) == 0 || strings.Contains(args[0], " ") {
		return false
	}
	return len(args) > 1 || hasTitleFlag || typeNamed(args[0]).Check() == nil
}

func typeNamed(name string) memory.Type {
	return memory.Type(strings.ReplaceAll(strings.ToLower(name), "-", "_"))
}

func (m *memoryApp) checkpointCommand() *cobra.Command {
	c := memory.Checkpoint{Source: memory.User}
	cmd := &cobra.Command{
		Use:   "checkpoint [HANDOFF]",
		Short: "Record a checkpoint and its handoff",
		Long: "Checkpoint only records one; a run saves the work and records its own. With - it reads the\n" +
			"handoff from standard input.",
		Example: `  ralph-box memory checkpoint --feature 003 --level 2 --percent 86` +
			` "The parser is done; the tests are next"`,
		RunE: m.withStore(func(args []string) (err error) {
			if c.Level < 0 || c.Level > 3 || c.Percent < 0 || c.Percent > 100 {
				return problem.Usage("there is no checkpoint of level %d at %d%%", c.Level, c.Percent).
					WithFix("give --level 0 to 3, and --percent 0 to 100")
			}
			c.Handoff, err = m.textOrStdin(strings.TrimSpace(c.Handoff + " " + strings.Join(args, " ")))
			if err != nil {
				return err
			}
			if err := m.store.AddCheckpoint(c); err != nil {
				return err
			}
			return printResult(m.app, m.asJSON, remembered{Type: memory.CheckpointType}, "Remembered the checkpoint.\n")
		}),
	}
	flags := cmd.Flags()
	flags.IntVar(&c.Level, "level", 0, "the context's level, up to 3")
	flags.IntVar(&c.Percent, "percent", 0, "how full the context was")
	flags.StringVar(&c.Ref, "ref", "", "the git `ref` under which the work is saved")
	flags.StringVar(&c.Handoff, "handoff", "", "the `text` for whoever takes over")
	flags.StringSliceVar(&c.Files, "file", nil, filesUsage)
	flags.StringVar(&c.Feature, "feature", "", featureUsage)
	flags.StringVar(&c.Session, "session", "", "the agent session's `id`")
	return cmd
}

func (m *memoryApp) iterationCommand() *cobra.Command {
	i := memory.Iteration{Source: memory.User}
	cmd := &cobra.Command{
		Use:   "ralph-iteration [DESCRIPTION]",
		Short: "Record an iteration that no run has recorded",
		Long:  "An iteration counts as accepted unless it has a --cause or --failures, or --accepted=false.",
		Example: `  ralph-box memory ralph-iteration --number 4 --feature 003 --commit 1a2b3c4` +
			` --notes "Run make gen first"
  make test 2>&1 | ralph-box memory ralph-iteration --feature 003 --cause gates --failures -`,
	}
	flags := cmd.Flags()
	cmd.RunE = m.withStore(func(args []string) (err error) {
		i.Description = strings.TrimSpace(i.Description + " " + strings.Join(args, " "))
		isEmpty := i.Feature+i.Description+i.Cause+i.Failures+i.Notes+i.Commit == "" && !flags.Changed("number")
		if i.Number < 1 || isEmpty {
			return problem.Usage("there is no iteration to record").
				WithFix("give a description or --feature, and a --number from 1 up")
		}
		if !flags.Changed("accepted") {
			i.Accepted = i.Cause+i.Failures == ""
		}
		for _, field := range []*string{&i.Failures, &i.Notes} {
			*field, err = m.textOrStdin(*field)
			if err != nil {
				return err
			}
		}
		if err := m.store.AddIteration(i); err != nil {
			return err
		}
		words := fmt.Sprintf("Remembered iteration %d.\n", i.Number)
		return printResult(m.app, m.asJSON, remembered{Type: memory.RalphIteration}, words)
	})
	flags.IntVar(&i.Number, "number", 1, "its number; also --iteration")
	flags.StringVar(&i.Run, "run", "", "the run's `id`")
	flags.StringVar(&i.Feature, "feature", "", featureUsage)
	flags.StringVar(&i.Description, "description", "", "what the feature is")
	flags.BoolVar(&i.Accepted, "accepted", false, "whether it was accepted")
	flags.StringVar(&i.Commit, "commit", "", "the commit that it made")
	flags.StringVar(&i.Cause, "cause", "", "why it was rolled back")
	flags.StringVar(&i.Failures, "failures", "", "what failed, or - for standard input")
	flags.StringVar(&i.Notes, "notes", "", "lessons for those who follow, or - for standard input")
	flags.StringSliceVar(&i.Files, "file", nil, filesUsage)
	return cmd
}

// textOrStdin returns value, or standard input if value is "-". It keeps far more than the memory will, so that a
// secret is masked before the text is cut.
func (m *memoryApp) textOrStdin(value string) (string, error) {
	if value != "-" {
		return value, nil
	}
	excerpt := text.NewExcerpt(memory.MaxRequest / 8)
	_, err := io.Copy(excerpt, m.stdin)
	return excerpt.String(), err
}
