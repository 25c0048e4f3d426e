package loop

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/registry"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

// setCaches keeps package managers and compilers working when a gate gets a new HOME.
func (e *environment) setCaches(supervisor *proc.Supervisor) {
	e.add(toolchains.Env()...)
	for _, cache := range toolchains.Caches() {
		if e.usesCache(cache, supervisor) {
			e.add(cache.Variable + "=" + path.Join(e.cache, cache.Folder))
		}
	}
	e.seedCache()
}

// usesCache reports whether a tool is to be pointed at the shared cache. Without a container, the
// user's own setting stays.
func (e *environment) usesCache(cache toolchains.Cache, supervisor *proc.Supervisor) bool {
	if cache.Program != "" {
		_, err := supervisor.LookPath(cache.Program)
		return err == nil && e.sealed
	}
	return e.cache != "" && (e.sealed || e.get(cache.Variable) == "")
}

// seedCache adds to the cache what the image has made for it. Most images have nothing.
func (e *environment) seedCache() {
	if !e.sealed {
		return
	}
	const seed = "/opt/ralph-box/seed"
	_ = fs.WalkDir(os.DirFS(seed), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if _, err := os.Lstat(path.Join(e.cache, name)); err == nil {
			return nil
		}
		_ = os.CopyFS(path.Join(e.cache, name), os.DirFS(path.Join(seed, name))) // or the tool makes it again
		return fs.SkipDir
	})
}

// resetCache throws away what the tools have cached. Without a container the caches are the user's,
// and stay.
func (e *environment) resetCache() error {
	if !e.sealed {
		return nil
	}
	err := folder.Dir(e.cache).Empty()
	e.seedCache()
	return err
}

// connect leads the tools to their package registries, through the host's proxy at address. With
// askTools it first asks the image's tools which registries they use, so it must be called before
// any code of the project's has run.
func (e *environment) connect(ctx context.Context, host *link.Client, address string, askTools bool) (err error) {
	var defaults []registry.Registry
	if askTools {
		defaults = registry.Defaults(ctx, e.variables)
	}
	if e.network, err = link.ReportRegistries.Do(host, defaults); err != nil {
		return err
	}
	// The relays last as long as the box.
	if _, err := registry.RelayLoopback(e.network.Registries, address); err != nil {
		return err
	}
	ofImage, _ := os.ReadFile(cmp.Or(e.get("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt"))
	way := registry.Way{
		Proxy:        "http://" + address,
		Cache:        e.cache,
		Certificates: slices.Concat(ofImage, []byte("\n"), e.network.Certificates),
	}
	e.toolFiles = way.Files(e.network.Ecosystems, e.network.Registries)
	e.add(way.Variables()...)
	e.add(registry.Variables(e.network.Registries)...)
	return nil
}

// prepareHome gives a home folder the settings for the user's registries, and restores the shared
// files that an agent may have removed or rewritten.
func (e *environment) prepareHome(home folder.Dir) error {
	if !e.sealed {
		return nil
	}
	cache := folder.Dir(e.cache)
	err := os.MkdirAll(e.cache, 0o755)
	for _, c := range toolchains.Caches() {
		for _, name := range c.Untrusted {
			err = errors.Join(err, cache.Delete(path.Join(c.Folder, name)))
		}
	}
	for _, file := range e.toolFiles {
		dir := home
		if file.InCache {
			dir = cache
		}
		err = errors.Join(err, dir.Restore(folder.File{Name: file.Name, Data: file.Data}))
	}
	return err
}
