package registry

import (
	"context"
	"slices"
	"sync"
)

// An ecosystem is all that this package knows of one kind of registry. Each has a file of its own. The proxy in
// internal/host/net/proxy must also know which of a registry's paths are packages.
type ecosystem struct {
	name Ecosystem
	// onHost reads the registries that the user has set up, with their credentials.
	onHost finder
	// defaults each ask some tools which registries they would use.
	defaults []finder
	// variables and files point a box's tools at the user's registries. Either may be nil.
	variables func([]Registry) []string
	files     func([]Registry, Way) []File
}

// A finder looks for registries in a user's or an image's settings.
type finder func(context.Context, settings) []Registry

var ecosystems = []ecosystem{
	npmEcosystem, pythonEcosystem, goEcosystem, cargoEcosystem,
	mavenEcosystem, nugetEcosystem, gemsEcosystem, composerEcosystem,
}

// Ecosystems returns every kind of registry.
func Ecosystems() []Ecosystem {
	var names []Ecosystem
	for _, e := range ecosystems {
		names = append(names, e.name)
	}
	return names
}

// OnHost returns the registries that the user has set up, with their
// credentials. A tool that is left at its default gives none.
//
// The project is the repository that holds the working directory. No file in
// it is read or run, even if PATH or another variable leads there.
func OnHost(ctx context.Context, env []string, wanted []Ecosystem) []Registry {
	s := settings{env: env, project: currentProject()}
	var found []Registry
	for _, name := range wanted {
		for _, e := range ecosystems {
			if e.name == name {
				found = append(found, e.onHost(ctx, s)...)
			}
		}
	}
	return clean(found)
}

// Defaults asks the tools on env's PATH which registries they would use. It is for a fresh box, before any of the
// project's code has run, and needs no network.
func Defaults(ctx context.Context, env []string) []Registry {
	var finders []finder
	for _, e := range ecosystems {
		finders = append(finders, e.defaults...)
	}
	found := make([][]Registry, len(finders))
	var running sync.WaitGroup
	for i, find := range finders {
		running.Go(func() { found[i] = find(ctx, settings{env: env}) })
	}
	running.Wait()
	return clean(slices.Concat(found...))
}

// Variables returns the NAME=value entries that point a box's tools at the user's mirrors. They hold no credential.
func Variables(fromHost []Registry) []string {
	rs := clean(fromHost)
	var env []string
	for _, e := range ecosystems {
		if e.variables != nil {
			env = append(env, e.variables(rs)...)
		}
	}
	for _, r := range rs {
		env = append(env, r.Settings...)
	}
	return env
}
