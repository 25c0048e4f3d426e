package run

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/ralph-box/ralph-box/internal/host/net/proxy"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/internal/shared/registry"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// Preview says what a run's box would see and reach. It needs no engine, and
// starts nothing.
func Preview(ctx context.Context, o Options) (p terminal.Preview, err error) {
	r := newRun(ctx, o)
	defer r.close()
	if err := inTurn(r.policy().Check, r.surveyCheckout, r.openGateway); err != nil {
		return p, err
	}
	if _, err := r.findShown(); err != nil {
		return p, err
	}
	c := r.Config
	p = terminal.Preview{
		Sealed: r.isSealed(), Image: cmp.Or(c.Image.Ref, "built on "+c.Image.Base), Models: r.modelHosts(), Exposed: r.exposed(),
		Network: string(c.Network), Hidden: r.hidden(), Shown: r.extras.shownNames,
	}
	project := toolchains.In(worktree.TreeOnDisk(r.Repo.Dir, r.survey.Tracked), c.Gates, c.Install)
	for _, step := range project.Installs {
		p.Commands = append(p.Commands, "install: "+step.Command)
	}
	for _, command := range c.Setup {
		p.Commands = append(p.Commands, "setup: "+command)
	}
	for _, g := range project.Gates {
		p.Commands = append(p.Commands, g.Name+": "+g.Shown())
	}
	if !p.Sealed {
		return p, nil
	}

	view, err := r.policy().Lasting("1", "preview")
	for _, m := range view.Mounts {
		p.Mounts = append(p.Mounts, terminal.Mount{Source: m.Source, Target: m.Target, ReadOnly: m.ReadOnly, Kept: m.Kept})
	}
	for _, entry := range c.Env {
		name, _, _ := strings.Cut(entry, "=")
		p.Variables = append(p.Variables, name)
	}
	if c.Network != proxy.None {
		for _, own := range registry.OnHost(ctx, os.Environ(), registry.Ecosystems()) {
			p.Hosts = append(p.Hosts, own.URL)
		}
		p.Hosts = append(p.Hosts, c.AllowHosts...)
	}
	for _, service := range c.Services {
		p.Services = append(p.Services, service.Name+": "+service.Image)
	}
	for _, port := range c.Publish {
		p.Published = append(p.Published, fmt.Sprintf("127.0.0.1:%d to %d", port.Host, port.Box))
	}
	return p, err
}
