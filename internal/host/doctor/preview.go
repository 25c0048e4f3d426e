package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/net/proxy"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/run"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/host/userfiles"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/internal/shared/registry"
)

// Preview says what a run's box would see and reach. It needs no engine and no login, and starts nothing.
func Preview(ctx context.Context, o command.Options) (p terminal.Preview, err error) {
	cmd := command.New(ctx, o)
	defer cmd.Close()
	c := cmd.Config
	source := box.NewSource(cmd, branch.NewPosition(cmd))
	if err := command.InOrder(box.MountPolicy(cmd).Check, source.SurveyCheckout); err != nil {
		return p, err
	}
	team, err := turn.OpenForRun(cmd)
	if err != nil {
		return p, err
	}
	if err := team.CheckSettings(); err != nil {
		return p, err
	}
	feature, err := describeNamedFeature(cmd)
	if err != nil {
		return p, err
	}
	shown, err := source.Shown()
	if err != nil {
		return p, err
	}
	p = terminal.Preview{
		Feature:  feature,
		Sealed:   cmd.IsSealed(),
		Image:    cmp.Or(c.Image.Ref, "built on "+c.Image.Base),
		Models:   team.ModelHosts(),
		Exposed:  team.Exposed(),
		Reviewer: c.Reviewer(),
		Network:  string(c.Network),
		Hidden:   source.Hidden(),
		Shown:    shown,
		Stop:     source.NoTestGate(),
		Commands: source.Detect().WithSetup(c.Setup).Commands(),
	}
	for _, found := range userfiles.Shared(cmd) {
		p.AgentFiles = append(p.AgentFiles, found.Sources()...)
		p.AgentFilesLeftOut = append(p.AgentFilesLeftOut, found.LeftOut...)
	}
	if !p.Sealed {
		return p, nil
	}

	view, err := box.MountPolicy(cmd).Lasting("1", "preview")
	for _, m := range view.Mounts {
		mount := terminal.Mount{Source: m.Source, Target: m.Target, ReadOnly: m.ReadOnly, Kept: m.Kept}
		p.Mounts = append(p.Mounts, mount)
	}
	for _, entry := range c.Env {
		name, _, _ := strings.Cut(entry, "=")
		p.Variables = append(p.Variables, name)
	}
	if c.Network != proxy.None {
		for _, users := range registry.OnHost(ctx, os.Environ(), registry.Ecosystems()) {
			p.Hosts = append(p.Hosts, users.URL)
		}
		p.Hosts = slices.Concat(p.Hosts, c.AllowHosts, team.DirectHosts())
	}
	for _, service := range c.Services {
		p.Services = append(p.Services, service.Name+": "+service.Image)
	}
	for _, port := range c.Publish {
		p.Published = append(p.Published, fmt.Sprintf("127.0.0.1:%d to %d", port.Host, port.Box))
	}
	return p, err
}

// describeNamedFeature says which feature --feature names, if any. It refuses one that a run would refuse.
func describeNamedFeature(cmd *command.Command) (string, error) {
	if cmd.Feature == "" {
		return "", nil
	}
	if cmd.Config.Storage == config.StorageSanity { // which may be asked only with the user's trust
		return cmd.Feature + ", if the plan in Sanity has it ready", nil
	}
	project := planstore.ProjectOf(cmd)
	files := cmd.Files
	err := ledger.WithExisting(cmd.State.Ledger(), func(l *ledger.Ledger) (err error) {
		project.Ledger = l
		files, _, err = project.Files(cmd.Ctx)
		return err
	})
	if err != nil {
		return "", err
	}
	p, err := files.ReadPlan()
	if err != nil {
		return "", err
	}
	f, err := run.NamedFeature(cmd, p)
	if err != nil {
		return "", err
	}
	return f.ID + ": " + text.Line(f.Description, 100), nil
}
