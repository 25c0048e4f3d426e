package registry

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Placeholder is the token in a box's cargo settings. Without one, cargo does
// not even try a registry that asks for a login.
const Placeholder = "ralph-box-placeholder"

// defaultSource is cargo's name for its own registry.
const defaultSource = "crates-io"

type cargoConfig struct {
	Source     map[string]cargoSource   `toml:"source,omitempty"`
	Registries map[string]cargoRegistry `toml:"registries,omitempty"`
}

type cargoSource struct {
	ReplaceWith string `toml:"replace-with,omitempty"`
	Registry    string `toml:"registry,omitempty"`
}

type cargoRegistry struct {
	Index    string `toml:"index,omitempty"`
	Token    string `toml:"token,omitempty"`
	Provider any    `toml:"credential-provider,omitempty"`
}

// cargo finds sparse indexes only. The other kind is a git repository.
func (s settings) cargo() []Registry {
	read := func(name string) (file cargoConfig) {
		path := filepath.Join(cmp.Or(s.get("CARGO_HOME"), s.home(".cargo")), name)
		_ = toml.Unmarshal([]byte(cmp.Or(s.read(path), s.read(path+".toml"))), &file)
		return file
	}
	config, logins := read("config"), read("credentials")

	var found []Registry
	add := func(name, index string, role Role) {
		variable := "CARGO_REGISTRIES_" + variableName(name)
		if address, ok := strings.CutPrefix(cmp.Or(index, s.get(variable+"_INDEX"), config.Registries[name].Index), "sparse+"); ok {
			token := cmp.Or(s.get(variable+"_TOKEN"), logins.Registries[name].Token, config.Registries[name].Token)
			found = append(found, Registry{Ecosystem: Cargo, URL: address, Role: role, Name: name}.WithToken(token))
		}
	}
	mirror := defaultSource
	for range config.Source { // not for ever, if the replacements form a ring
		mirror = cmp.Or(config.Source[mirror].ReplaceWith, mirror)
	}
	if mirror != defaultSource {
		add(mirror, config.Source[mirror].Registry, Main)
	}

	names := slices.Sorted(maps.Keys(config.Registries))
	for _, entry := range s.env {
		variable, _, _ := strings.Cut(entry, "=")
		variable, prefixed := strings.CutPrefix(variable, "CARGO_REGISTRIES_")
		variable, suffixed := strings.CutSuffix(variable, "_INDEX")
		if prefixed && suffixed && !slices.ContainsFunc(names, func(name string) bool { return variableName(name) == variable }) {
			names = append(names, strings.ToLower(strings.ReplaceAll(variable, "_", "-")))
		}
	}
	for _, name := range names {
		add(name, "", Extra)
	}
	return found
}

func cargoFiles(rs []Registry, files map[string][]byte) {
	config := cargoConfig{Registries: map[string]cargoRegistry{}}
	for _, r := range slices.Concat(choose(rs, Cargo, Main), choose(rs, Cargo, Extra)) {
		name := cmp.Or(r.Name, "mirror")
		config.Registries[name] = cargoRegistry{Index: "sparse+" + strings.TrimSuffix(r.URL, "/") + "/", Token: Placeholder, Provider: "cargo:token"}
		if r.Role == Main {
			config.Source = map[string]cargoSource{defaultSource: {ReplaceWith: name}}
		}
	}
	if len(config.Registries) > 0 {
		files[CargoFile], _ = toml.Marshal(config)
	}
}
