package loop

import (
	"fmt"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/registry"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

// An environment is the variables and the tool settings that every command in the box starts from.
// It is complete before any code of the project's runs.
type environment struct {
	sealed    bool     // false under --engine none
	cache     string   // a home folder for the tools' caches
	inherited []string // the variables that the loop was started with

	variables []string            // of two with one name, the later counts
	network   link.RegistryAccess // how tools reach their registries
	toolFiles []registry.File     // their settings, and the certificates that they trust
}

func (e *environment) add(variables ...string) { e.variables = append(e.variables, variables...) }

func (e *environment) get(name string) string { return proc.Getenv(e.variables, name) }

// home returns the agent's home folder. Each gate gets another.
func (e *environment) home() folder.Dir { return folder.Dir(e.get("HOME")) }

// setBasics starts from the inherited variables, and sets up the home, the PATH and the like.
func (e *environment) setBasics(settings link.Settings) error {
	e.variables = git.WithoutRepositoryVariables(slices.Clone(e.inherited))
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if !e.sealed {
		return e.setUnsealed(self, settings.Dir, folder.Dir(settings.PersistentDir))
	}

	home := link.Home
	if os.MkdirAll(home, 0o755) != nil { // the image's /var/tmp is not open to all
		home = "/tmp/home"
	}
	if os.MkdirAll(home, 0o755) != nil || unix.Access("/tmp", unix.W_OK) != nil {
		return problem.Usage("the image has no /tmp that user %d may write", os.Getuid()).
			WithFix("add `RUN mkdir -p -m 1777 /tmp /var/tmp` to it")
	}
	name := link.UserName
	if account, err := user.LookupId(strconv.Itoa(os.Getuid())); err == nil {
		name = account.Username
	}
	e.add("HOME="+home, "USER="+name, "LOGNAME="+name, "PATH="+e.get("PATH")+":"+filepath.Dir(self))
	e.add(zoneVariables(settings.TimeZone)...)
	// A pod's volume belongs to root, and git refuses another user's repository.
	if owner, err := folder.Dir(settings.Dir).Owner(); err == nil && owner.UID != os.Getuid() {
		e.add("GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0="+settings.Dir)
	}
	return nil
}

// setUnsealed makes up for what a container would provide. It puts the program self on the PATH as
// ralph-box, by a script in the folder kept.
func (e *environment) setUnsealed(self, checkoutDir string, kept folder.Dir) error {
	e.add("PATH=" + kept.Path("bin") + ":" + e.get("PATH"))
	// If the agent removes .git, its git must not find a repository above the checkout.
	e.add("GIT_CEILING_DIRECTORIES=" + filepath.Dir(checkoutDir))
	// Gates get another HOME, and rustup finds its toolchains by that.
	rustup := filepath.Join(e.get("HOME"), ".rustup")
	if _, err := os.Stat(rustup); err == nil && e.get("RUSTUP_HOME") == "" {
		e.add("RUSTUP_HOME=" + rustup)
	}
	if err := os.MkdirAll(string(kept), 0o755); err != nil {
		return err
	}
	scripts := map[string]string{"ralph-box": "exec " + gate.Quote(self) + ` "$@"`}
	// An image has the version that a project's wrapper names, and this machine may have none.
	for program, wrapper := range toolchains.Wrappers() {
		scripts[program] = fmt.Sprintf(`[ ! -x %[1]s ] || exec ./%[1]s "$@"; PATH=%s exec %s "$@"`,
			wrapper, gate.Quote(proc.Getenv(e.inherited, "PATH")), program)
	}
	for name, script := range scripts {
		file := folder.File{Name: "bin/" + name, Data: []byte("#!/bin/sh\n" + script), Executable: true}
		if err := kept.Restore(file); err != nil {
			return err
		}
	}
	return nil
}

// zoneVariables give the box the host's time zone, even if the image has no zone files.
func zoneVariables(zone link.TimeZone) []string {
	if zone.Name == "" {
		return nil
	}
	variables := []string{"TZ=" + zone.Name}
	if _, err := os.Stat(path.Join("/usr/share/zoneinfo", zone.Name)); err == nil || zone.Data == nil {
		return variables
	}
	const dir = "/var/tmp/zoneinfo"
	file := folder.File{Name: path.Join(path.Base(dir), zone.Name), Data: zone.Data}
	if err := folder.Dir(path.Dir(dir)).Write(file); err != nil {
		return variables
	}
	return append(variables, "TZDIR="+dir, "ZONEINFO="+dir) // for the C library, and for Go
}
