package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/project"
	"github.com/ralph-box/ralph-box/internal/host/view/report"
)

type reportOptions struct {
	run, output, format string
	asJSON, serve       bool
	port                int
}

func (a *app) reportCommand() *cobra.Command {
	var o reportOptions
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Write a page with all the work that is not merged yet",
		Long: `Report writes one HTML file that needs no network, and prints its path. It starts with what
needs a person, and has every feature that is not merged yet, over all runs: its diff, its proof,
what the agent and the reviewer said, and the commands that answer it. If all is merged, it shows
the latest run.
Markdown and JSON are printed, unless --output names a file. It works during a run.`,
		Example: `  ralph-box report
  ralph-box report --output night.md
  ralph-box report --serve`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.writeReport(cmd, o) },
	}
	cmd.Flags().StringVar(&o.run, "run", "", "the `id` of the one run to show")
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "the `file` to write, or - to print it")
	cmd.Flags().StringVar(&o.format, "format", "",
		"the `format`: html, md or json (default by the file's name, or html)")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "the same as --format json")
	cmd.Flags().BoolVar(&o.serve, "serve", false, "show it live on this machine's loopback, until Ctrl-C")
	cmd.Flags().IntVar(&o.port, "port", 0, "the `port` for --serve (default a free one)")
	return cmd
}

func (o reportOptions) chooseFormat() (report.Format, error) {
	formats := map[string]report.Format{
		"html":     report.HTML,
		"md":       report.Markdown,
		"markdown": report.Markdown,
		"json":     report.JSON,
	}
	named, known := formats[strings.ToLower(o.format)]
	switch {
	case o.format != "" && !known:
		return "", problem.Usage("the format %q is not known", o.format).WithFix("choose html, md or json")
	case o.asJSON && cmp.Or(named, report.JSON) != report.JSON:
		return "", problem.Usage("--json and --format %s contradict each other", o.format).
			WithFix("leave out one of the two")
	case o.serve && (o.asJSON || o.format != "" || o.output != ""):
		return "", problem.Usage("--serve shows a page and writes no file").
			WithFix("leave out --output, --format and --json")
	case o.port != 0 && !o.serve:
		return "", problem.Usage("--port is for --serve").WithFix("add --serve")
	case o.asJSON:
		return report.JSON, nil
	default:
		extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(o.output), "."))
		return cmp.Or(named, formats[extension], report.HTML), nil
	}
}

func (a *app) writeReport(cmd *cobra.Command, o reportOptions) error {
	format, err := o.chooseFormat()
	if err != nil {
		return err
	}
	here, err := project.Locate(cmd.Context())
	if err != nil {
		return err
	}
	source := &report.Source{Repo: here.Repo, State: here.State, Run: o.run}
	if o.serve {
		ctx, _ := a.signals.watch()
		return source.Serve(ctx, o.port, func(url string) { fmt.Fprintln(a.stdout, url) })
	}
	found, err := source.Read(cmd.Context())
	if err != nil {
		return err
	}
	if o.output == "-" || o.output == "" && format != report.HTML {
		return found.Write(a.stdout, format)
	}
	var page bytes.Buffer
	if err := found.Write(&page, format); err != nil {
		return err
	}
	if o.output == "" {
		// The default is outside the project, where the file would be a change that holds up the next run.
		o.output = here.State.Path("report.html")
		err = here.State.Write(folder.File{Name: "report.html", Data: page.Bytes()})
	} else {
		err = os.WriteFile(o.output, page.Bytes(), 0o600)
	}
	if err != nil {
		return problem.Usage("the report cannot be written: %v", err).WithFix("name another file with --output")
	}
	_, err = fmt.Fprintln(a.stdout, o.output)
	return err
}
