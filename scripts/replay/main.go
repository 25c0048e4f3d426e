// Replay measures how often ralph-box refuses honest work. It gives consecutive commits of any repository to
// ralph-box, each as a task with no type, with the commit's change as the agent and with no reviewer.
//
//	go run ./scripts/replay [FLAGS] REPOSITORY LAST_COMMIT COUNT [-- ARGUMENTS FOR ralph-box run]
//
// Each commit starts from its real parent, in a scratch clone. The repository itself is only read. Replay exits 1 if a
// commit was refused or could not be judged.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/pflag"
)

const usage = "usage: replay [FLAGS] REPOSITORY LAST_COMMIT COUNT [-- ARGUMENTS FOR ralph-box run]"

type options struct {
	repository, last string
	count            int
	only             []string // the beginnings of commit ids
	binary, engine   string
	config           string
	runArguments     []string
	out, work        string
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "replay:", err)
		os.Exit(1)
	}
}

func run() error {
	o, err := parseOptions()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	if o.work == "" {
		if o.work, err = os.MkdirTemp("", "replay-"); err != nil {
			return err
		}
		defer os.RemoveAll(o.work)
	}
	project, err := openClone(ctx, o)
	if err != nil {
		return err
	}
	commits, err := project.commits(ctx)
	if err != nil {
		return err
	}
	if commits, err = pick(commits, o.only); err != nil {
		return err
	}

	sum := totals{}
	for _, c := range commits {
		r, err := project.replay(ctx, c)
		if err != nil {
			return fmt.Errorf("commit %s: %w", c.id, err)
		}
		fmt.Println(r.line(c.id))
		sum[r.outcome]++
	}
	fmt.Println(sum)
	if sum[refused]+sum[failed] > 0 {
		return errors.New("a commit was refused or could not be judged; its events are in " + o.out)
	}
	return nil
}

func parseOptions() (options, error) {
	var o options
	pflag.StringVar(&o.binary, "binary", "ralph-box", "the program to measure")
	pflag.StringVar(&o.engine, "engine", "docker", "the engine; with none, the project's code runs on this machine")
	pflag.StringVar(&o.config, "config", "", "a config file for the runs, such as one that names the gates")
	pflag.StringVar(&o.out, "out", "replay-events", "the folder for each run's events")
	pflag.StringVar(&o.work, "work", "", "keep the clone, the state and the dependencies in this folder for next time")
	pflag.StringSliceVar(&o.only, "only", nil, "replay only these commits of the range")
	pflag.Usage = func() { fmt.Fprintf(os.Stderr, "%s\n\n%s", usage, pflag.CommandLine.FlagUsages()) }
	pflag.Parse()

	arguments := pflag.Args()
	if dash := pflag.CommandLine.ArgsLenAtDash(); dash >= 0 {
		arguments, o.runArguments = arguments[:dash], arguments[dash:]
	}
	if len(arguments) != 3 {
		return o, errors.New(usage)
	}
	o.repository, o.last = arguments[0], arguments[1]
	count, err := strconv.Atoi(arguments[2])
	if err != nil || count < 1 {
		return o, fmt.Errorf("COUNT must be a number from 1 up, not %q", arguments[2])
	}
	o.count = count
	return o, nil
}

// pick returns the commits whose ids begin with one of the prefixes, or all of them if there is none.
func pick(commits []commit, prefixes []string) ([]commit, error) {
	if len(prefixes) == 0 {
		return commits, nil
	}
	var picked []commit
	for _, prefix := range prefixes {
		i := slices.IndexFunc(commits, func(c commit) bool { return strings.HasPrefix(c.id, prefix) })
		if i < 0 {
			return nil, fmt.Errorf("no commit of the range begins with %s", prefix)
		}
		picked = append(picked, commits[i])
	}
	return picked, nil
}
