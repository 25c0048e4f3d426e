package registry

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var gemsEcosystem = ecosystem{
	name:     Gems,
	onHost:   gemsOnHost,
	defaults: []finder{gemDefault, bundlerDefault},
	files:    gemsFiles,
}

var addressLine = lazy.Regexp(`(?m)^(https?://\S+)$`)

func gemDefault(ctx context.Context, s settings) []Registry {
	return s.printedBy(ctx, Gems, toolCall{command: "gem sources"}, addressLine)
}

// bundlerDefault finds the host on which Bundler reads the default source's index.
func bundlerDefault(ctx context.Context, s settings) []Registry {
	files := map[string]string{"Gemfile": "source Gem.default_sources.first\ngem 'ralph-box'\n"}
	return s.contactedBy(ctx, Gems, toolCall{command: "bundle install --retry 0", files: files})
}

const (
	bundlerPrefix = "BUNDLE_"
	mirrorPrefix  = "BUNDLE_MIRROR__"
)

// hostKey matches the key under which Bundler keeps the login for a host: its name, with "__" for each dot.
var hostKey = lazy.Regexp(`^BUNDLE_[A-Z0-9_]+__[A-Z]+$`)

func gemsOnHost(_ context.Context, s settings) []Registry {
	values := map[string]string{}
	_ = yaml.Unmarshal([]byte(s.read(cmp.Or(s.get("BUNDLE_USER_CONFIG"), s.home(".bundle/config")))), &values)
	for _, entry := range s.env {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, bundlerPrefix) {
			values[name] = value
		}
	}

	var found []Registry
	for _, key := range slices.Sorted(maps.Keys(values)) {
		switch {
		case strings.HasPrefix(key, mirrorPrefix):
			found = append(found, Registry{Ecosystem: Gems, URL: values[key], Name: key})
		case hostKey.MatchString(key) && !notAHost.MatchString(key):
			host := strings.NewReplacer("___", "-", "__", ".").Replace(strings.TrimPrefix(key, bundlerPrefix))
			found = append(found, Registry{Ecosystem: Gems, URL: "https://" + strings.ToLower(host), Role: Known})
		}
	}
	for i, r := range found {
		if address, ok := r.Address(); ok {
			key := strings.NewReplacer("-", "___", ".", "__").Replace(strings.ToUpper(address.Hostname()))
			user, password, _ := strings.Cut(values[bundlerPrefix+key], ":")
			found[i] = r.withPassword(user, password)
		}
	}
	return found
}

// notAHost matches Bundler's other keys that have a dot, and the logins for git, which is no registry.
var notAHost = lazy.Regexp(`^BUNDLE_(BUILD|GEM|LOCAL|PATH|GITHUB|GITLAB|BITBUCKET)__`)

func gemsFiles(rs []Registry, _ Way) []File {
	mirrors := map[string]string{}
	for _, r := range filter(rs, Gems, Main) {
		mirrors[r.Name] = r.URL
	}
	if len(mirrors) == 0 {
		return nil
	}
	content, _ := yaml.Marshal(mirrors) // strings always encode
	return []File{{Name: ".bundle/config", Data: append([]byte("---\n"), content...)}}
}
