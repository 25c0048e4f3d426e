package registry

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

var cargoEcosystem = ecosystem{
	name:     Cargo,
	onHost:   cargoOnHost,
	defaults: []finder{cargoDefault},
	files:    cargoFiles,
}

func cargoOnHost(_ context.Context, s settings) []Registry { return s.cargo() }

func cargoDefault(ctx context.Context, s settings) []Registry {
	const manifest = `package = { name = "question", version = "0.0.0" }
lib = { path = "lib.rs" }
dependencies = { ralph-box = "1" }
`
	call := toolCall{command: "cargo generate-lockfile", files: map[string]string{"Cargo.toml": manifest}}
	return append(s.contactedBy(ctx, Cargo, call), s.cargo()...)
}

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
	config := s.readCargoFile("config")
	logins := s.readCargoFile("credentials")

	var found []Registry
	add := func(name, index string, role Role) {
		variable := "CARGO_REGISTRIES_" + variableName(name)
		index = cmp.Or(index, s.get(variable+"_INDEX"), config.Registries[name].Index)
		if address, ok := strings.CutPrefix(index, "sparse+"); ok {
			token := cmp.Or(s.get(variable+"_TOKEN"), logins.Registries[name].Token, config.Registries[name].Token)
			found = append(found, Registry{Ecosystem: Cargo, URL: address, Role: role, Name: name}.WithToken(token))
		}
	}
	mirror := defaultSource
	for range config.Source { // a bounded loop, since the replacements may form a ring
		mirror = cmp.Or(config.Source[mirror].ReplaceWith, mirror)
	}
	if mirror != defaultSource {
		add(mirror, config.Source[mirror].Registry, Main)
	}
	for _, name := range s.cargoRegistryNames(config) {
		add(name, "", Extra)
	}
	return found
}

// readCargoFile reads a file of cargo's home, whose name may or may not end in .toml.
func (s settings) readCargoFile(name string) cargoConfig {
	path := filepath.Join(cmp.Or(s.get("CARGO_HOME"), s.home(".cargo")), name)
	var file cargoConfig
	_ = toml.Unmarshal([]byte(cmp.Or(s.read(path), s.read(path+".toml"))), &file)
	return file
}

// cargoRegistryNames returns the registries that the config names, and then those that only a variable does.
func (s settings) cargoRegistryNames(config cargoConfig) []string {
	names := slices.Sorted(maps.Keys(config.Registries))
	for _, entry := range s.env {
		variable, _, _ := strings.Cut(entry, "=")
		variable, prefixed := strings.CutPrefix(variable, "CARGO_REGISTRIES_")
		variable, suffixed := strings.CutSuffix(variable, "_INDEX")
		isNamed := slices.ContainsFunc(names, func(name string) bool { return variableName(name) == variable })
		if prefixed && suffixed && !isNamed {
			names = append(names, strings.ToLower(strings.ReplaceAll(variable, "_", "-")))
		}
	}
	return names
}

func cargoFiles(rs []Registry, _ Way) []File {
	config := cargoConfig{Registries: map[string]cargoRegistry{}}
	for _, r := range slices.Concat(filter(rs, Cargo, Main), filter(rs, Cargo, Extra)) {
		name := cmp.Or(r.Name, "mirror")
		config.Registries[name] = cargoRegistry{
			Index:    "sparse+" + strings.TrimSuffix(r.URL, "/") + "/",
			Token:    Placeholder,
			Provider: "cargo:token",
		}
		if r.Role == Main {
			config.Source = map[string]cargoSource{defaultSource: {ReplaceWith: name}}
		}
	}
	if len(config.Registries) == 0 {
		return nil
	}
	content, _ := toml.Marshal(config) // strings always encode
	return []File{{Name: ".cargo/config.toml", Data: content, InCache: true}}
}
