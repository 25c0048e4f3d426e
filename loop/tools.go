package loop

import (
	"cmp"
	"errors"
	"os"
	"path"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/registry"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

// toolVariables keep package managers and compilers working under a new HOME.
func (l *loop) toolVariables(env []string) []string {
	variables := toolchains.Env()
	for _, cache := range toolchains.Caches() {
		if l.usesCache(cache, env) {
			variables = append(variables, cache.Variable+"="+path.Join(l.Cache, cache.Folder))
		}
	}
	return variables
}

// usesCache reports whether a tool is to be pointed at the shared cache. Without a box, the user's setting stays.
func (l *loop) usesCache(cache toolchains.Cache, env []string) bool {
	if cache.Program != "" {
		_, err := l.supervisor.LookPath(cache.Program)
		return err == nil && l.Sealed
	}
	return l.Cache != "" && (l.Sealed || proc.Getenv(env, cache.Variable) == "")
}

// connect opens the way to the package registries, through the host's proxy at
// address. It is called before anything of the project's has run.
func (l *loop) connect(env []string, address string) (variables []string, err error) {
	var defaults []registry.Registry
	if l.AskTools {
		defaults = registry.Defaults(l.linked, env)
	}
	if l.network, err = link.Connect.Do(l.host, defaults); err != nil {
		return nil, err
	}
	// The relays last as long as the box.
	if _, err := registry.RelayLoopback(l.network.Registries, address); err != nil {
		return nil, err
	}
	own, _ := os.ReadFile(cmp.Or(proc.Getenv(env, "SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt"))
	l.bundle = folder.File{Name: "ca-certificates.crt", Data: slices.Concat(own, []byte("\n"), l.network.Certificates)}
	bundlePath := path.Join(l.Cache, l.bundle.Name)
	return slices.Concat(registry.ProxyVariables("http://"+address, bundlePath), registry.Variables(l.network.Registries)), nil
}

// furnish gives a home the settings for the user's registries, and puts right
// the shared files that an agent may have removed or rewritten.
func (l *loop) furnish(home folder.Dir) error {
	if !l.Sealed {
		return nil
	}
	cache := folder.Dir(l.Cache)
	err := os.MkdirAll(l.Cache, 0o755)
	for _, c := range toolchains.Caches() {
		for _, name := range c.Untrusted {
			err = errors.Join(err, cache.Delete(path.Join(c.Folder, name)))
		}
	}
	for name, data := range registry.Files(l.network.Registries) {
		dir := home
		if name == registry.CargoFile {
			dir = cache
		}
		err = errors.Join(err, dir.Restore(folder.File{Name: name, Data: data}))
	}
	return errors.Join(err, cache.Restore(l.bundle))
}

// seedCache fills an empty cache with what the image has built already.
func (l *loop) seedCache() {
	if _, err := os.Lstat(path.Join(l.Cache, ".cache")); err != nil && l.Sealed {
		_ = os.CopyFS(l.Cache, os.DirFS("/opt/ralph-box/seed")) // most images have none
	}
}

// distrustDependencies is for after a clean box has failed where this one passed.
// Without a container the caches are the user's, and stay.
func (l *loop) distrustDependencies() (err error) {
	if l.Sealed {
		err = folder.Dir(l.Cache).Empty()
	}
	tree, treeErr := l.workspace.Tree(l.linked, l.base)
	if l.Checks.Install != gate.Off {
		for _, name := range toolchains.DependencyFolders(tree) {
			err = errors.Join(err, l.workspace.Dir.Delete(name))
		}
	}
	l.seedCache()
	l.judge.ForgetInstalls()
	return errors.Join(err, treeErr)
}

// path is the PATH with every program that the install steps brought.
func (l *loop) path() string {
	project := l.judge.Project()
	bin := slices.Clone(project.Bin)
	for _, g := range project.Gates {
		bin = append(bin, slices.DeleteFunc(slices.Clone(g.Bin), func(dir string) bool { return slices.Contains(bin, dir) })...)
	}
	return gaterun.PathWith(l.env, folder.Dir(l.Dir), bin)
}
