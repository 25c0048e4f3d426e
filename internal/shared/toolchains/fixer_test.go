package toolchains

import (
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestFixers(t *testing.T) {
	for want, files := range map[string]Files{
		"eslint . --fix":     {"package.json": "{}", "eslint.config.js": ""},
		"eslint src --fix":   {"package.json": `{"scripts": {"lint": "eslint src"}}`, "eslint.config.js": ""},
		"npm run lint:fix":   {"package.json": `{"scripts": {"lint": "biome lint", "lint:fix": "biome lint --write"}}`},
		"":                   {"package.json": `{"scripts": {"lint": "eslint src && tsc"}}`},
		"make lint-fix":      {"Makefile": "lint:\n\tx\nlint-fix:\n\ty\n", "ruff.toml": ""},
		"ruff check --fix .": {"Makefile": "lint:\n\truff check\n", "ruff.toml": ""},

		"go tool golangci-lint run --fix":                               {"go.mod": "tool example.test/cmd/golangci-lint\n", "a.go": ""},
		"cargo clippy --all-targets --fix --allow-dirty --allow-staged": {"Cargo.toml": "", "clippy.toml": "", "src/lib.rs": ""},
	} {
		var got []string
		for _, g := range In(gate.TreeOf(files), nil, "").Gates {
			if g.Kind() == gate.Lint {
				got = append(got, g.Fixer)
			}
		}
		if len(got) != 1 || got[0] != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
