package userfiles

import (
	"bytes"
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/secret"
)

// A kind says what an agent expects at a path, and so which files may go from there.
type kind int

const (
	instructions kind = iota // one Markdown file
	prompts                  // rules, subagents or commands
	skills                   // a folder above the skills
	skillParts               // all that is below a folder with a SKILL.md
)

// extensions lists the files that may go. JSON, YAML and the like are missing on purpose: no name tells a skill's data
// from its settings, its MCP servers or its login.
var extensions = map[kind][]string{
	instructions: {".md"},
	prompts:      {".md", ".toml"},
	skillParts: {
		".md", ".mdx", ".rst", ".txt",
		".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".rb", ".pl", ".go", ".rs", ".sql",
		".html", ".css", ".tmpl", ".j2", ".xsd", ".dot",
		".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".ttf",
	},
}

var (
	errKind        = errors.New("not a kind of file that is shared")
	errSecretName  = errors.New("named like a credential or a history")
	errSecretPlace = errors.New("in a folder for credentials")
	errSecret      = errors.New("it seems to hold a credential")
	errSettings    = errors.New("it sets MCP servers or variables")
)

var (
	secretPlace = lazy.Regexp(`(/\.(ssh|gnupg|aws|azure|kube|docker|password-store|git)|/\.config/(gh|gcloud)|` +
		`^/run/secrets|^/proc)(/|$)`)
	// secretText is for plain text, which may be a bare key with nothing in it to say so.
	secretText = lazy.Regexp(`(secret|token|credential|passw|auth|cookie|history|session).*\.txt$` +
		`|keys?([^a-z].*)?\.txt$`)
	// secretScript is for a script that is there to set variables.
	secretScript = lazy.Regexp(`^(env|secrets?|credentials?)\.(sh|bash|py|js)$`)

	privateKey = lazy.Regexp(`PRIVATE KEY( BLOCK)?-----\s+[\w+/]{16}`)
	// vendorKey matches the keys that begin with their vendor's prefix, and the password in an address.
	vendorKey = lazy.Regexp(`\b(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abp]-|AIza|AKIA|npm_|hf_|Bearer )` +
		`([\w-]{16,})|://[^\s/:@]+:([^\s/@]{12,})@`)
	keyCharacters = lazy.Regexp(`^[\w+/=-]+$`)

	frontMatter = lazy.Regexp(`(?s)^\s*---.*?\n\s*---`)
	// settingsKey matches the keys with which a subagent or a skill brings its own settings, in YAML or in TOML.
	settingsKey = lazy.Regexp(`(?im)(^|[{,])[\s\["']*` +
		`(mcp|mcp[_-]?servers|env|shell_environment_policy|model_providers)["']?[ \t]*[:=.\]]`)
)

// isPassedOver reports whether a file or a folder is so plainly not the user's writing that no list needs to name it.
// That goes for all that is hidden, such as .env, .mcp.json and .git.
func isPassedOver(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"node_modules", "__pycache__", "venv"}, name)
}

// checkPlace refuses a path, with no link in it, that lies where programs keep credentials.
func checkPlace(resolved string) error {
	if secretPlace.MatchString(resolved) {
		return errSecretPlace
	}
	return nil
}

// checkKind refuses a file that is not what an agent expects in its place.
func checkKind(k kind, name string, data []byte) error {
	name = strings.ToLower(name)
	isScript := k == skillParts && path.Ext(name) == "" && bytes.HasPrefix(data, []byte("#!"))
	switch {
	case isPassedOver(name), !isScript && !slices.Contains(extensions[k], path.Ext(name)):
		return errKind
	case path.Ext(name) == ".toml" && !promptKey.Match(data): // a program's settings may have that extension too
		return errKind
	case secretText.MatchString(name), secretScript.MatchString(name):
		return errSecretName
	default:
		return nil
	}
}

// promptKey matches the key that holds the text of a Gemini CLI command or of a Codex subagent.
var promptKey = lazy.Regexp(`(?m)^\s*(prompt|developer_instructions)\s*=`)

// checkContent refuses a file of the right kind into which the user has written a credential or settings.
func checkContent(file folder.File, secrets secret.Set) error {
	content, _ := text.Decode(file.Data)
	settings := frontMatter.FindString(content)
	if strings.EqualFold(path.Ext(file.Name), ".toml") {
		settings = content
	}
	if settingsKey.MatchString(settings) {
		return errSettings
	}

	values := slices.Concat(secret.In(file.Data), secret.InJSON(file.Data))
	for _, match := range vendorKey.FindAllStringSubmatch(content, -1) {
		values = append(values, match[1]+match[2])
	}
	isInFile := func(value string) bool { return strings.Contains(content, value) }
	if privateKey.MatchString(content) || slices.ContainsFunc(values, looksRandom) ||
		slices.ContainsFunc(secrets, isInFile) {
		return errSecret
	}
	return nil
}

// looksRandom tells a key from the code that fetches one, and from a blank such as "your-key-here".
func looksRandom(value string) bool {
	hasLetter := strings.ToLower(value) != strings.ToUpper(value)
	return keyCharacters.MatchString(value) && hasLetter && strings.ContainsAny(value, "0123456789")
}

// secretVariables returns the values of the host's variables that are named like credentials.
func secretVariables() (values []string) {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if secret.IsValue(name, value) && !strings.HasPrefix(value, "/") { // a path only leads to one
			values = append(values, value)
		}
	}
	return values
}
