package host

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/ralph-box/ralph-box/internal/detect"
	"github.com/ralph-box/ralph-box/internal/egress"
	"github.com/ralph-box/ralph-box/internal/registry"
	"github.com/ralph-box/ralph-box/internal/ui"
	"github.com/ralph-box/ralph-box/internal/worktree"
	"github.com/ralph-box/ralph-box/mounts"
)

// Preview says what a run's box would see and reach. It needs no engine, and
// starts nothing.
func Preview(ctx context.Context, o Options) (p ui.Preview, err error) {
	r := newRun(ctx, o)
	defer r.close()
	unlock, err := r.lock()
	if err != nil {
		return p, err
	}
	defer unlock()
	if r.head, err = r.Repo.HeadIfAny(ctx); err != nil {
		return p, err
	}
	if r.survey, err = r.Repo.Survey(ctx, r.head, r.files.Reserved()); err != nil {
		return p, err
	}
	r.files.Copy = r.whyCopy() != ""
	if err := cmp.Or(r.openGateway(), r.standInForHistory(), r.sortIgnored()); err != nil {
		return p, err
	}

	c := r.Config
	p = ui.Preview{
		Sealed: r.files.Sealed, Image: cmp.Or(c.Image.Ref, "built on "+c.Image.Base), Models: r.modelHosts(), Exposed: r.exposed(),
		Network: string(c.Network), Hidden: r.ignored.hidden, Shown: r.ignored.shown,
	}
	project := detect.In(worktree.TreeOnDisk(r.Repo.Dir, r.survey.Tracked), c.Gates, c.Install)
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

	policy := r.policy()
	policy.History = r.State.History().Path("objects")
	policy.Private = r.State.Temp().Path("box") // the real one may hold what a crash left
	defer policy.Tidy()
	prepare := policy.Prepare
	if r.files.Copy {
		prepare = func() (mounts.View, error) { return policy.Copy("workspace") }
	}
	view, err := prepare()
	for _, m := range view.Mounts {
		p.Mounts = append(p.Mounts, ui.Mount{Source: m.Source, Target: m.Target, ReadOnly: m.ReadOnly, Kept: m.Kept})
	}
	for _, entry := range c.Env {
		name, _, _ := strings.Cut(entry, "=")
		p.Variables = append(p.Variables, name)
	}
	if c.Network != egress.None {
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
