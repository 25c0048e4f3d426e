package toolchains

import (
	_ "embed" // for the install script
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

//go:embed ruby.sh
var rubyScript string

var rubyInputs = []string{"Gemfile", "Gemfile.lock", "*.gemspec"}

var ruby = &Toolchain{
	Name:          "ruby",
	title:         "Ruby",
	manifests:     []string{"Gemfile"},
	inputs:        rubyInputs,
	needsManifest: true,
	detect:        detectRuby,
	image: &imageInstall{
		markers: []string{"Gemfile"},
		onlyFor: ".rb",
		tools:   []*tool{rubyTool},
		script:  rubyScript,
	},
	caches: []Cache{{Variable: "BUNDLE_PATH", Folder: ".cache/bundle"}},
	tests:  testFiles{extensions: []string{".rb"}, inSpecFolder: true},
	runners: []testRunner{
		{
			start:     lazy.Regexp(`^(rspec)( |$)`),
			switches:  lazy.Regexp(`^(-[wb]|--(color|warnings|backtrace|fail-fast))$`),
			dropped:   lazy.Regexp(`^--fail-fast$`),
			goingOn:   "--no-fail-fast",
			variable:  "SPEC_OPTS",
			namingEnv: "--format progress --format json --out " + ReportFolder + "/rspec.json",
			target:    fileEndingIn("_spec.rb"),
		},
		{start: lazy.Regexp(`^(rails test)( |$)`), naming: "--verbose"},
		{start: lazy.Regexp(`^(rake)( |$)`), variable: "TESTOPTS", namingEnv: "--verbose"},
	},
	checkers: []*Checker{
		{Name: "rspec", Kind: gate.Test, Settings: []string{".rspec"}},
		{Name: "rake", Kind: gate.Test, Settings: []string{"Rakefile"}},
		{Name: "rubocop", Kind: gate.Lint, Settings: []string{".rubocop{,_todo}.yml"}},
	},
}

var rakeTestTask = lazy.Regexp(`TestTask\.(new|create)\b\s*(\(?\s*:test\b|do\b|\{|\n)|task\(? *:?test\b`)

func detectRuby(d directory) *detection {
	if !d.has("Gemfile") || isForOtherSource(d.tree.Names, ".rb") {
		return nil
	}
	found := &detection{file: "Gemfile", standalone: true}
	found.install = &Install{Command: "bundle install", Inputs: d.below(rubyInputs...), Locks: d.paths("Gemfile.lock")}
	if d.has("Gemfile.lock") {
		found.install.Frozen = "BUNDLE_FROZEN=true bundle install"
	}
	if d.has(".rubocop.yml") && d.mentions("rubocop", rubyInputs...) {
		found.tools = []gate.Gate{lintGate("bundle exec rubocop", "bundle exec rubocop --autocorrect")}
	}
	if command := rubyTestCommand(d); command != "" {
		found.tools = append(found.tools, newGate(gate.Test, "bundle exec "+command))
	}
	return found
}

// rubyTestCommand returns "" until there is a test.
func rubyTestCommand(d directory) string {
	switch {
	case len(d.below("*_spec.rb")) > 0 && d.mentions("rspec", rubyInputs...):
		return "rspec"
	case len(d.below("*_test.rb", "test_*.rb", "*_spec.rb")) == 0:
		return ""
	case d.first("bin/rails") != "":
		return "rails test"
	case rakeTestTask.MatchString(d.read("Rakefile")):
		return "rake test"
	default:
		const requireAll = `Dir["{test,spec}/**/{*_test,test_*,*_spec}.rb"].sort.each { require "./#{_1}" }`
		return "ruby -Ilib:test:spec -e " + gate.Quote(requireAll) + " -- --verbose"
	}
}

var rubyTool = &tool{
	name:         "ruby",
	title:        "Ruby",
	packages:     []string{"ruby"},
	series:       []string{"3.4", "3.3", "3.2", "4.0"},
	pinned:       inFiles(firstLine, ".ruby-version"),
	required:     inFiles(rubyInManifest, "Gemfile", "*.gemspec"),
	setupInputs:  []string{"ruby/setup-ruby#ruby-version"},
	baseVariable: "RUBY_VERSION",
	translate:    func(asked string) string { return strings.TrimPrefix(asked, "ruby-") },
}

var rubyRange = lazy.Regexp(`(?m)(?:^ruby|\.required_ruby_version\s*=[^"'\n]*)\s*((?:["'][^"']+["'](?:,\s*)?)+)`)

func rubyInManifest(content string) string {
	return strings.Trim(strings.NewReplacer(`"`, "", "'", "").Replace(firstGroup(rubyRange)(content)), ", ")
}
