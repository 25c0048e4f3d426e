package toolchains

import (
	"cmp"
	_ "embed" // for the install script

	"github.com/pelletier/go-toml/v2"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

//go:embed rust.sh
var rustScript string

var rustTool = &tool{
	name:  "rust",
	title: "Rust",
	// It would bring a C compiler of its own, of 300 MB. rust.sh adds the standard library.
	packages:     []string{"rust"},
	alone:        true,
	isElsewhere:  func(s *survey) bool { return rustupChannel.MatchString(rustChannel(s).asked) },
	pinned:       rustChannel,
	required:     inFiles(minimum(rustVersionField), "Cargo.toml"),
	setupInputs:  []string{"dtolnay/rust-toolchain#toolchain", "actions-rust-lang/setup-rust-toolchain#toolchain"},
	baseVariable: "RUST_VERSION",
	translate:    func(asked string) string { return rustHost.ReplaceAllString(asked, "$1") },
}

var (
	rustToolchainFiles = []string{"rust-toolchain", "rust-toolchain.toml"}
	rustVersionField   = lazy.Regexp(`(?m)^\s*(?:package\.)?rust-version\s*=\s*["']([\d.]+)`)
	// rustHost matches a channel that is followed by a platform.
	rustHost = lazy.Regexp(`^(stable|[\d.]+)-.*`)
	// rustupChannel matches the channels that are no release, and that only rustup has.
	rustupChannel = lazy.Regexp(`^(nightly|beta)(-\d{4}-\d\d-\d\d)?$`)
	// rustupName matches a component or a target.
	rustupName = lazy.Regexp(`^[a-z0-9][a-z0-9._-]*$`)
)

type rustToolchain struct {
	Channel             string
	Components, Targets []string
}

func parseRustToolchain(content string) rustToolchain {
	var file struct{ Toolchain rustToolchain }
	if toml.Unmarshal([]byte(content), &file) != nil {
		return rustToolchain{Channel: firstLine(content)} // the older form of the file is only the channel
	}
	return file.Toolchain
}

func rustChannel(s *survey) request {
	inFile := func(content string) string { return parseRustToolchain(content).Channel }
	byName := tool{name: "rust"}
	return cmp.Or(byName.chosen(s), byName.declared(s), s.first(inFile, rustToolchainFiles...))
}

// rustArguments returns the channel if it is one of rustup's own, and then rustup's options for the components and
// targets.
func rustArguments(s *survey) []string {
	args := []string{""}
	if channel := rustChannel(s).asked; rustupChannel.MatchString(channel) {
		args[0] = channel
	}
	files := s.find(rustToolchainFiles...)
	if len(files) == 0 {
		return args
	}
	toolchain := parseRustToolchain(s.read(files[0]))
	args = append(args, rustupOptions("-c", toolchain.Components)...)
	return append(args, rustupOptions("-t", toolchain.Targets)...)
}

// rustupOptions puts the option before each of the names that is valid.
func rustupOptions(option string, names []string) []string {
	var args []string
	for _, name := range names {
		if rustupName.MatchString(name) {
			args = append(args, option, name)
		}
	}
	return args
}
